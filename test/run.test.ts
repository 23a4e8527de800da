import { EventEmitter, once } from "node:events";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { startAwsStandIn } from "../examples/estate/aws-stand-in.mjs";
import { describeWith, itWith, program } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { runsOf } from "./support/spans.ts";
import {
  initialisedConfiguration,
  isolatedEnv,
  requiredProviders,
  scratchDirectory,
  tfwalk,
  writeFiles,
} from "./support/workspace.ts";
import { configuration, onTerminal, QUICK_APPLY, readIn, shows, tracedIn, waitFor, wrap } from "./support/wrapping.ts";

const changesOf = (spans) => {
  const walk = spans.find((span) => span.attributes["terraform.walk"] === "apply");
  return spans.filter((span) => span.attributes["terraform.address"] && span.startMs >= walk.startMs);
};

for (const [tool, name] of [
  ["terraform", "terraform"],
  ["tofu", "opentofu"],
]) {
  describeWith([tool, "providers"], `tfwalk run -- ${tool}`, () => {
    it("times each resource within 200 ms of Terraform's own progress lines", async () => {
      const cwd = await initialisedConfiguration(
        {
          "main.tf": `${requiredProviders("time")}
            resource "time_sleep" "base" { create_duration = "700ms" }
            resource "time_sleep" "queued" {
              count           = 4
              create_duration = "\${400 + count.index * 300}ms"
              depends_on      = [time_sleep.base]
            }`,
        },
        { tool },
      );
      const { exitCode, stdout, stderr } = await wrap(cwd, [
        program(tool),
        "apply",
        "-auto-approve",
        "-json",
        "-parallelism=2",
      ]);
      expect(exitCode).toBe(0);

      const progress = stdout.split("\n").map((line) => JSON.parse(line));
      const timeOf = (type, address) =>
        Date.parse(progress.find((line) => line.type === type && line.hook.resource.addr === address)["@timestamp"]);
      const spans = tracedIn(cwd);
      const changes = changesOf(spans);
      expect(changes).toHaveLength(5);
      for (const { startMs, endMs, attributes } of changes) {
        expect(Math.abs(startMs - timeOf("apply_start", attributes["terraform.address"]))).toBeLessThan(200);
        expect(Math.abs(endMs - timeOf("apply_complete", attributes["terraform.address"]))).toBeLessThan(200);
      }
      expect(changes.filter((span) => span.attributes["terraform.queued_ms"] > 300)).toHaveLength(2);

      const [run] = runsOf(spans);
      expect(run.attributes).toMatchObject({
        "terraform.tool": name,
        "terraform.result": "success",
        "process.exit.code": 0,
      });
      // Beside -json, `run` itself prints no summary.
      expect(stderr).toBe("");
      const { stderr: summary } = await tfwalk(["trace", "trace.jsonl"], { cwd });
      expect(summary).toMatch(
        /apply: success, \d.*\n.*slowest +time_sleep.queued\[3\] 1\.\ds.*\n.*provider init +time /,
      );
      expect(summary).toContain(run.traceId);
    });

    it("leaves standard output and the exit code as they are", async () => {
      const cwd = configuration(QUICK_APPLY);
      const args = ["plan", "-detailed-exitcode"];
      const bare = await execa(program(tool), args, { cwd, env: isolatedEnv(cwd), extendEnv: false, reject: false });
      const wrapped = await wrap(cwd, [program(tool), ...args], { flags: ["--quiet"] });
      expect([wrapped.exitCode, wrapped.stdout, wrapped.stderr]).toEqual([2, bare.stdout, bare.stderr]);
      expect(runsOf(tracedIn(cwd))[0].attributes).toMatchObject({
        "terraform.result": "success",
        "process.exit.code": 2,
      });
    });

    it("knows from the exit code of a failure that the log does not show", async () => {
      const cwd = configuration("resource {");
      const { exitCode, stderr } = await wrap(cwd, [program(tool), "plan"]);
      expect(exitCode).toBe(1);
      expect(stderr).toContain("plan: failure (exit 1)");
    });
  });
}

for (const tool of ["terraform-0.11", "terraform-0.12", "terraform-0.13"]) {
  describeWith([tool, "terraform-0.11"], `tfwalk run -- ${tool}`, () => {
    it("traces an apply at the right time, in a zone that its stamps do not name", async () => {
      const plugins = scratchDirectory();
      const provider = path.join(path.dirname(program("terraform-0.11")), "terraform-provider-null_v2.0.0_x4");
      const modern = path.join(program("providers"), "registry.terraform.io/hashicorp/null/3.3.0");
      const [platform] = readdirSync(modern);
      const binary =
        tool === "terraform-0.11" ? provider : path.join(modern, platform, "terraform-provider-null_v3.3.0");
      symlinkSync(binary, path.join(plugins, path.basename(binary)));
      const cwd = await initialisedConfiguration(
        { "main.tf": 'resource "null_resource" "slow" {\n provisioner "local-exec" {\n command = "sleep 2"\n }\n}' },
        { tool, pluginDirectory: tool === "terraform-0.13" ? program("providers") : plugins },
      );

      const beforeMs = Date.now();
      const { exitCode } = await wrap(cwd, [program(tool), "apply", "-auto-approve"], { env: { TZ: "Asia/Kolkata" } });
      expect(exitCode).toBe(0);
      const spans = tracedIn(cwd);
      expect(runsOf(spans).map((run) => run.attributes["terraform.result"])).toEqual(["success"]);
      expect(runsOf(spans)[0].startMs).toBeGreaterThan(beforeMs - 1000);
      expect(runsOf(spans)[0].endMs).toBeLessThan(Date.now() + 1000);
      const longest = Math.max(...changesOf(spans).map((span) => span.endMs - span.startMs));
      expect(longest).toBeGreaterThan(1000);
    });
  });
}

describeWith(["terraform", "script"], "on a terminal", () => {
  it("Terraform prompts in colour, and the wait for the answer is a span", async () => {
    const cwd = configuration(QUICK_APPLY);
    const session = onTerminal(cwd, ["run", "--out", "trace.jsonl", "--", program("terraform"), "apply"]);
    await shows(session.stdout, "Enter a value");
    session.stdin.write("yes\n");
    const { exitCode, stdout } = await session;
    expect(exitCode).toBe(0);
    expect(stdout).toContain("\x1b[32m");
    expect(stdout).toMatch(/Apply complete!.*tfwalk: terraform apply: success/s);
    expect(tracedIn(cwd).filter((span) => span.attributes["terraform.step"] === "approval")).toHaveLength(1);
  });

  itWith(["providers"], "a line of tfwalk's waits until the question is answered", async () => {
    const cwd = await initialisedConfiguration({
      "main.tf": `${requiredProviders("time")}resource "time_static" "a" {}`,
    });
    // It answers only once the question is on the screen, with a refusal that tfwalk warns of.
    const screen = new EventEmitter();
    const asked = once(screen, "asked");
    const webhook = await startReceiver(async (response) => {
      await asked;
      response.writeHead(400).end();
    });
    const flags = ["--slow-provider-init", "1ms", "--alert-webhook", webhook.url];
    const session = onTerminal(cwd, ["run", ...flags, "--", program("terraform"), "apply"]);
    await shows(session.stdout, "Enter a value");
    screen.emit("asked");
    await waitFor(() => webhook.requests.length > 0);
    // Only waiting can show that nothing is written.
    await sleep(1500);
    session.stdin.write("yes\n");
    const { exitCode, stdout } = await session;
    expect([exitCode, stripVTControlCharacters(stdout).match(/Enter a value.*/)[0]]).toEqual([0, "Enter a value: yes"]);
    expect(stdout).toMatch(/Enter a value.*alert webhook/s);
  });
});

describeWith(["terraform"], "a wrapped Terraform", () => {
  const plan = () => [program("terraform"), "plan"];
  const vertices = (cwd) => tracedIn(cwd).filter((span) => span.type === "vertex").length;

  it("still writes the log that the user asked for, at that level", async () => {
    const cwd = configuration(QUICK_APPLY);
    const env = { TF_LOG: "debug", TF_LOG_PATH: "bare.log" };
    await execa(plan()[0], ["plan"], { cwd, env: isolatedEnv(cwd, env), extendEnv: false });
    writeFiles(cwd, { "mine.log": "an earlier run\n" });
    await wrap(cwd, plan(), { env: { ...env, TF_LOG_PATH: "mine.log" } });

    const messages = (file) =>
      readIn(cwd, file)
        .replace(/^\d{4}\S+ /gm, "")
        // Which vertex comes first is a matter of Go's map order, and differs between two bare runs too.
        .replace(/, implied first by .*/g, "")
        .split("\n")
        .sort();
    expect(messages("mine.log")).toEqual([...messages("bare.log"), "an earlier run"].sort());
    expect(vertices(cwd)).toBeGreaterThan(5);
  });

  it("logs to standard error if the user gave no path, and as JSON if asked", async () => {
    const cwd = configuration(QUICK_APPLY);
    const { stderr } = await wrap(cwd, plan(), { env: { TF_LOG: "json" }, flags: ["--quiet"] });
    expect(stderr.split("\n").map((line) => JSON.parse(line)["@level"])).toContain("trace");
    expect(vertices(cwd)).toBeGreaterThan(5);
  });

  it("joins the trace in TRACEPARENT, and carries the facts of its CI job", async () => {
    const cwd = configuration(QUICK_APPLY);
    const [traceId, parentSpanId] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];
    const env = {
      TRACEPARENT: `00-${traceId}-${parentSpanId}-01`,
      GITLAB_CI: "true",
      CI_PIPELINE_ID: "9",
      CI_COMMIT_SHA: "abc",
    };
    await wrap(cwd, plan(), { env });
    const spans = tracedIn(cwd);
    expect([...new Set(spans.map((span) => span.traceId))]).toEqual([traceId]);
    expect(runsOf(spans)).toMatchObject([
      { parentSpanId, resource: { "cicd.pipeline.run.id": "9", "vcs.ref.head.revision": "abc" } },
    ]);
  });

  it("saves its trace privately, and leaves no raw log", async () => {
    const cwd = configuration(QUICK_APPLY);
    mkdirSync(path.join(cwd, "tmp"));
    const env = { XDG_STATE_HOME: path.join(cwd, "state"), TMPDIR: path.join(cwd, "tmp") };
    const { stderr } = await tfwalk(["run", "--", ...plan()], { cwd, env });
    expect(readdirSync(path.join(cwd, "state/tfwalk/traces"))).toEqual([]);
    expect(stderr).toContain("saved in the history");
    expect(readdirSync(env.TMPDIR)).toEqual([]);
    expect((await tfwalk(["report"], { cwd, env })).stdout).toContain("terraform plan");
  });

  it.each([
    ["--out", { flags: ["--out", "no/such/directory"] }, "cannot write no/such/directory"],
    [
      "the state directory",
      { env: { TFWALK_STATE: "main.tf/state" } },
      "cannot save the trace",
      "cannot record the run",
    ],
    ["the temporary directory", { env: { TMPDIR: "no-such-directory" } }, "not tracing"],
    [
      "the protocol",
      { flags: ["--otlp", "http://127.0.0.1:1"], env: { OTEL_EXPORTER_OTLP_PROTOCOL: "x" } },
      "nothing will be sent",
    ],
    ["the user's log", { env: { TF_LOG: "info", TF_LOG_PATH: "no/such/log" } }, "cannot write TF_LOG"],
  ])("applies although %s is unusable", async (_, options, ...warnings) => {
    const cwd = configuration(QUICK_APPLY);
    const { exitCode, stdout, stderr } = await wrap(cwd, [program("terraform"), "apply", "-auto-approve"], options);
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining("Apply complete!")]);
    expect(stderr.match(/warning.*/g)).toEqual(warnings.map((warning) => expect.stringContaining(warning)));
  });
});

describeWith(["terraform", "providers"], "a wrapped Terraform's secrets", () => {
  const secrets = ["marmaladeskies", "tangerinetrees", "cellophaneflowers"];
  const files = {
    "main.tf": `
      variable "a" {}
      variable "b" {}
      resource "terraform_data" "keyed" { for_each = toset([var.a, var.b, "plainkey"]) }
      resource "terraform_data" "fails" {
        depends_on = [terraform_data.keyed]
        provisioner "local-exec" { command = "echo \${var.a} \${var.b} $ARM_CLIENT_SECRET; exit 1" }
      }
      resource "terraform_data" "credential" { for_each = toset(["${secrets[2]}"]) }`,
  };
  const apply = `apply -auto-approve -var a=${secrets[0]}`;
  const env = () => ({
    TF_VAR_b: secrets[1],
    ARM_CLIENT_SECRET: secrets[2],
    PATH: `${path.dirname(program("terraform"))}:${process.env.PATH}`,
  });

  it.each([
    ["directly", ["terraform", ...apply.split(" ")]],
    ["by a script", ["sh", "apply.sh"]],
  ])("are masked wherever they are quoted, when it is run %s", async (_, command) => {
    const cwd = scratchDirectory();
    writeFiles(cwd, { ...files, "apply.sh": `terraform ${apply}` });
    const { stderr } = await wrap(cwd, command, { env: env(), flags: ["--detail", "full"] });
    const exported = readIn(cwd, "trace.jsonl") + stderr.match(/^tfwalk:.*/gm).join("\n");
    expect(exported).toContain("plainkey");
    expect(changesOf(tracedIn(cwd))).toHaveLength(5);
    for (const secret of secrets) expect(exported).not.toContain(secret);
  });

  it("--strict exports no key and no error text", async () => {
    const cwd = scratchDirectory();
    writeFiles(cwd, files);
    await wrap(cwd, ["terraform", ...apply.split(" ")], {
      env: { ...env(), TFWALK_SALT: "pepper" },
      flags: ["--strict"],
    });
    expect(changesOf(tracedIn(cwd)).filter((span) => span.status.code === 2)).toHaveLength(1);
    expect(readIn(cwd, "trace.jsonl")).not.toMatch(/plainkey|provisioner error|pepper/);
  });

  it("quietening the SDK's loggers loses no call", async () => {
    let puts = 0;
    const aws = await startAwsStandIn({
      throttles: ({ operation }) => operation === "PutParameter" && puts++ % 2 === 0,
    });
    onTestFinished(aws.stop);
    const cwd = await initialisedConfiguration({
      "main.tf": `${requiredProviders("aws")}
        provider "aws" {
          region                  = "eu-west-1"
          access_key              = "stand-in"
          secret_key              = "stand-in"
          skip_metadata_api_check = true
          endpoints {
            ssm = "${aws.url}"
            sts = "${aws.url}"
          }
        }
        resource "aws_ssm_parameter" "p" {
          name  = "/p"
          type  = "SecureString"
          value = "looking-glass-ties"
        }`,
    });
    await wrap(cwd, [program("terraform"), "apply", "-auto-approve"]);
    const calls = tracedIn(cwd).filter((span) => span.type === "http");
    expect(calls.map((span) => span.attributes["http.response.status_code"]).sort()).toEqual(
      aws.calls.map((call) => call.status).sort(),
    );
    expect(calls.filter((span) => span.attributes["terraform.throttled"])).toHaveLength(1);
    expect(readIn(cwd, "trace.jsonl")).not.toContain("looking-glass-ties");
  });
});
