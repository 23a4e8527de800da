import { readFileSync, utimesSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { expect, it, onTestFinished, vi } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { gate, pluginsBehind, sleepingProvider, slowlyConfiguredProvider } from "./support/slow-providers.ts";
import { spansOf } from "./support/spans.ts";
import {
  initialisedConfiguration,
  isolatedEnv,
  requiredProviders,
  scratchDirectory,
  tfwalk,
} from "./support/workspace.ts";

const APPLY = ["apply", "-auto-approve", "-input=false", "-no-color"];
const patiently = { timeout: 120_000, interval: 100 };

function start(args, options) {
  const child = tfwalk(args, options);
  onTestFinished(async () => {
    child.kill();
    await child;
  });
  return child;
}

const wrap = (flags, command, options) => start(["run", ...flags, "--", program("terraform"), ...command], options);

const told = (receiver) => receiver.bodies().map(({ alert, status }) => `${alert} ${status}`);

function heard(receiver, matches = () => true) {
  return vi.waitUntil(() => receiver.requests.find((request) => matches(request.json)), patiently);
}

/** The names of the spans in a saved trace that carry this alert. */
const marked = (file, kind) =>
  spansOf(readFileSync(file, "utf8"))
    .filter((span) => span.events?.some((event) => event.name === `terraform.alert.${kind}`))
    .map((span) => span.name);

describeWith(["terraform", "providers"], "alerts in one process", () => {
  it("tells of a sleeping provider before it wakes, and once for all its launches", async () => {
    const { cwd, wake, launches } = await sleepingProvider();
    const receiver = await startReceiver();
    const flags = [
      "--slow-provider-init",
      "5m,null=1s",
      "--alert-webhook",
      `${receiver.url}/canary`,
      "--out",
      "trace.jsonl",
    ];
    const env = {
      TFWALK_TRACE_URL: "https://traces.example/{traceId}",
      GITHUB_ACTIONS: "true",
      GITHUB_WORKFLOW: "deploy",
      GITHUB_RUN_ID: "7",
    };
    const running = wrap(flags, APPLY, { cwd, env });

    const { json, atMs } = await heard(receiver);
    expect(launches()).toBe(1);
    expect(atMs - Date.parse(json.firedAt)).toBeLessThan(2000);
    expect(json).toMatchObject({
      provider: "null",
      phase: "launch",
      workspace: "default",
      host: expect.any(String),
      ciJob: "deploy #7",
      traceUrl: `https://traces.example/${json.traceId}`,
    });
    wake();

    const { exitCode, stdout, stderr } = await running;
    expect(exitCode).toBe(0);
    expect(told(receiver)).toEqual(["slow_provider_init firing", "slow_provider_init resolved"]);
    expect(launches()).toBeGreaterThan(2);
    expect(marked(path.join(cwd, "trace.jsonl"), "slow_provider_init")).toEqual(Array(launches()).fill("init null"));
    expect(stderr.match(/(ALERT|RESOLVED) slow provider init/g)).toHaveLength(2);
    expect(stdout).not.toContain("ALERT");
    expect(stderr).not.toContain("canary");
  });

  it("names the alias and the call of a slow configure before it is answered, then the throttling", async () => {
    const { cwd, wake } = await slowlyConfiguredProvider();
    const receiver = await startReceiver();
    const flags = ["--alert-webhook", receiver.url, "--throttled", "0.01%", "--throttled-min", "1ms"];
    const running = wrap(flags, ["plan", "-input=false"], { cwd });

    const { json } = await heard(receiver, (body) => body.alias === "far");
    expect(json).toMatchObject({
      status: "firing",
      provider: "aws",
      phase: "configure",
      call: "STS.GetCallerIdentity",
    });
    wake();

    expect((await running).exitCode).toBe(0);
    const statuses = (matches) => receiver.bodies().flatMap((body) => (matches(body) ? [body.status] : []));
    expect(statuses((body) => body.alertId === json.alertId)).toEqual(["firing", "resolved"]);
    expect(statuses((body) => body.alert === "throttled" && body.call === "SSM.GetParameter")).toEqual([
      "firing",
      "resolved",
    ]);
  });

  it("names the resource that hangs, not those queued or waiting behind it, as text in Slack", async () => {
    const { wait, open } = gate();
    const cwd = await initialisedConfiguration({
      "main.tf": `${requiredProviders("null")}
resource "null_resource" "hung" {
  for_each = toset(["<!channel>"])
  provisioner "local-exec" { command = "${wait}" }
}
resource "null_resource" "behind" {
  count      = 2
  depends_on = [null_resource.hung]
}`,
    });
    const slack = await startReceiver();
    const running = wrap(["--stalled", "4s", "--alert-webhook", slack.url, "--alert-format", "slack"], APPLY, { cwd });
    const { json } = await heard(slack);
    expect(json.text).toMatch(
      /^ALERT stalled: Stuck on null_resource\.hung\["&lt;!channel&gt;"\]: .*2 resources wait behind it$/,
    );
    open();
    await running;
    expect(slack.bodies().map((body) => body.text.split(":")[0])).toEqual(["ALERT stalled", "RESOLVED stalled"]);
    expect(JSON.stringify(slack.bodies())).not.toContain("<!");
  });

  it("tells of a wait for the state lock, but not of the wait for approval that holds it", async () => {
    const cwd = await initialisedConfiguration({ "main.tf": 'resource "terraform_data" "a" {}' });
    const [asking, waiting] = [await startReceiver(), await startReceiver()];
    const holder = wrap(["--stalled", "2s", "--alert-webhook", asking.url], ["apply", "-no-color"], { cwd });
    let prompt = "";
    holder.stdout.on("data", (chunk) => {
      prompt += chunk;
    });
    await vi.waitUntil(() => prompt.includes("Enter a value"), patiently);

    const waiter = wrap(["--stalled", "4s", "--alert-webhook", waiting.url], ["plan", "-lock-timeout=2m"], { cwd });
    await heard(waiting);
    holder.stdin.end("yes\n");
    expect([(await holder).exitCode, (await waiter).exitCode]).toEqual([0, 0]);
    expect(told(waiting)).toEqual(["state_lock firing", "state_lock resolved"]);
    expect(told(asking)).toEqual([]);
  });

  it("tells of a provider's crash while the rest of the run goes on", async () => {
    const { wait, open } = gate();
    const pidFile = path.join(scratchDirectory(), "pid");
    const pluginDirectory = pluginsBehind({ time: `echo $$ >${pidFile}` });
    const main = `${requiredProviders("time")}
resource "time_sleep" "a" { create_duration = "2m" }
resource "terraform_data" "b" {
  provisioner "local-exec" { command = "${wait}" }
}`;
    const cwd = await initialisedConfiguration({ "main.tf": main }, { pluginDirectory });
    const receiver = await startReceiver();
    const running = wrap(["--alert-webhook", receiver.url], APPLY, { cwd });
    let output = "";
    running.stdout.on("data", (chunk) => {
      output += chunk;
    });
    await vi.waitUntil(() => output.includes("time_sleep.a: Creating") && output.includes("Executing"), patiently);
    process.kill(Number(readFileSync(pidFile, "utf8")), "SIGABRT");

    expect((await heard(receiver)).json).toMatchObject({ alert: "provider_crash", provider: "time" });
    open();
    expect((await running).exitCode).toBe(1);
    expect(told(receiver)).toEqual(["provider_crash firing", "provider_crash resolved"]);
  });

  it("does not call a provider ready that died before its handshake", async () => {
    const pluginDirectory = pluginsBehind({ null: "sleep 1.5; exit 1" });
    const cwd = await initialisedConfiguration({ "main.tf": 'resource "null_resource" "a" {}' }, { pluginDirectory });
    const { stderr } = await wrap(["--slow-provider-init", "1s"], ["validate"], { cwd });
    expect(stderr).toContain("FAILED slow provider init: Provider null failed after");
  });

  it.each(["debug", "info"])("takes no finished change for a stall at %s level", async (level) => {
    const main = `resource "null_resource" "quick" { count = 2 }
resource "null_resource" "slow" {
  provisioner "local-exec" { command = "sleep 4" }
}`;
    const cwd = await initialisedConfiguration({ "main.tf": main });
    const log = path.join(cwd, "terraform.log");
    const env = isolatedEnv(cwd, { TF_LOG: level, TF_LOG_PATH: log });
    await execa(program("terraform"), APPLY, { cwd, env, extendEnv: false });
    const { stderr } = await tfwalk(["tail", log, "--once", "--stalled", "2s"]);
    expect(stderr).toContain("terraform apply");
    expect(stderr).not.toContain("Stuck on null_resource.quick");
  });

  it("lets Terraform finish, and exits, though the webhook never answers", async () => {
    const { cwd, wake } = await sleepingProvider();
    const receiver = await startReceiver(() => {});
    wake();
    const flags = ["--slow-provider-init", "1s", "--alert-webhook", `${receiver.url}/canary`];
    const { exitCode, stderr } = await wrap(flags, ["validate"], { cwd });
    expect(exitCode).toBe(0);
    expect(stderr).toContain("The alert webhook missed a notice: not sent before exit");
    expect(stderr).not.toContain("canary");
  });

  it("is silent on a healthy run, and pushes its metrics", async () => {
    const cwd = await initialisedConfiguration({
      "main.tf": `${requiredProviders("null")}resource "null_resource" "a" {}`,
    });
    const [receiver, collector] = [await startReceiver(), await startReceiver((response) => response.end())];
    const flags = ["--alert-webhook", receiver.url, "--otlp-metrics", `${collector.url}/v1/metrics`];
    const env = { OTEL_EXPORTER_OTLP_METRICS_PROTOCOL: "http/json", OTEL_LOG_LEVEL: "debug" };
    const { stdout, stderr } = await wrap(flags, [...APPLY, "-json"], { cwd, env });

    expect(receiver.requests).toEqual([]);
    expect(stderr).not.toContain("ALERT");
    expect(new Set(stdout.split("\n").map((line) => JSON.parse(line)["@module"]))).toEqual(new Set(["terraform.ui"]));
    const { metrics } = collector.bodies().at(-1).resourceMetrics[0].scopeMetrics[0];
    // Two runs that each count from zero must not share a series.
    await wrap(flags, ["plan"], { cwd, env });
    const instances = collector
      .bodies()
      .map(
        ({ resourceMetrics: [{ resource }] }) =>
          resource.attributes.find(({ key }) => key === "service.instance.id").value.stringValue,
      );
    expect(new Set(instances).size).toBe(2);
    const names = ["provider_init", "run_duration", "walk_duration", "resource_duration", "resource_queue"];
    expect(metrics.map(({ name }) => name)).toEqual(
      expect.arrayContaining(names.map((name) => `tfwalk_${name}_seconds`)),
    );
  });

  it("alerts under tail while the log is fresh, and only marks spans once it is old", async () => {
    const { cwd, wake } = await sleepingProvider();
    const log = path.join(cwd, "terraform.log");
    const [live, replay] = [await startReceiver(), await startReceiver()];
    const tail = (receiver, ...flags) =>
      start(["tail", log, "--slow-provider-init", "1s", "--alert-webhook", receiver.url, ...flags]);

    tail(live);
    const env = isolatedEnv(cwd, { TF_LOG: "trace", TF_LOG_PATH: log });
    const terraform = execa(program("terraform"), ["validate"], { cwd, env, extendEnv: false });
    await heard(live);
    wake();
    await terraform;
    await heard(live, (body) => body.status === "resolved");
    expect(told(live)).toEqual(["slow_provider_init firing", "slow_provider_init resolved"]);

    const old = new Date(Date.now() - 3_600_000);
    utimesSync(log, old, old);
    const out = path.join(cwd, "replayed.jsonl");
    const { exitCode, stderr } = await tail(replay, "--once", "--out", out);
    expect(exitCode).toBe(0);
    expect(marked(out, "slow_provider_init")).toContain("init null");
    expect(replay.requests).toEqual([]);
    expect(stderr).not.toContain("ALERT");
  });
});
