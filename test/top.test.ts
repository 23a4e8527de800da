import { appendFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { describeWith, itWith, program } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { serveFleet } from "./support/serve.ts";
import { SERVER_PROGRAMS, sharedPostgres, sharedServers, soon } from "./support/shared-servers.ts";
import { gate } from "./support/slow-providers.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { initialisedConfiguration, requiredProviders, tfwalk, writeFiles } from "./support/workspace.ts";
import { configuration, fileAppears, HELD_APPLY, onTerminal, shows } from "./support/wrapping.ts";

/** The sleep begins first and blocks nothing. Four resources wait behind the hang. */
const STUCK = `${HELD_APPLY}
resource "terraform_data" "sleep" {
  provisioner "local-exec" { command = "until [ -e finish ]; do sleep 0.1; done" }
}
resource "terraform_data" "behind" {
  count      = 4
  depends_on = [terraform_data.held]
}`;

const wrapped = (...args) => ["run", "--project", "shop", "--stalled", "2s", "--", program("terraform"), ...args];
const APPLY = ["apply", "-auto-approve"];
const WAITING_PLAN = ["plan", "-lock-timeout=3m"];

/** Lets the held applies end, at the latest when the test does. */
function finisher(cwd, ...runs) {
  const finish = () => {
    writeFileSync(path.join(cwd, "finish"), "");
    return Promise.all(runs);
  };
  onTestFinished(() => finish().then(() => {}));
  return finish;
}

const openOf = (run) => Object.fromEntries(run?.open.map(({ name, blockedCount }) => [name, blockedCount]) ?? []);
const WAITS_FOR_SHELL = { waitingFor: { on: "process" } };
const STUCK_OPEN = { "terraform_data.sleep": 0, "terraform_data.held": 4 };

describeWith(["terraform"], "the live runs of a machine", () => {
  const liveIn = async (cwd) => JSON.parse((await tfwalk(["top", "--json"], { cwd })).stdout).runs;

  it("are listed and explained while they hang, with what blocks most and who holds the lock", async () => {
    const [cwd, webhook] = [configuration(STUCK), await startReceiver()];
    const env = { TFWALK_ALERT_WEBHOOK: webhook.url, TFWALK_PAGE_URL: "https://tfwalk.example" };
    const run = (...args) => tfwalk(args, { cwd, env });
    await run(...wrapped("validate"));
    const apply = run(...wrapped(...APPLY));
    await fileAppears(cwd, "started");
    const finish = finisher(cwd, apply, run(...wrapped(...WAITING_PLAN)));
    await soon(async () => (await liveIn(cwd)).filter(({ alerts }) => alerts.length > 0)).toHaveLength(2);

    const [stuck, waiting] = await liveIn(cwd);
    expect(stuck).toMatchObject({ project: "shop", phase: "apply", resources: { done: 1, working: 2, queued: 0 } });
    expect(openOf(stuck)).toEqual(STUCK_OPEN);
    await soon(async () => (await liveIn(cwd))[0].open).toMatchObject([WAITS_FOR_SHELL, WAITS_FOR_SHELL]);
    expect(waiting.lock).toMatchObject({ status: "waiting", holder: { id: stuck.id, certain: true } });
    expect((await run("top")).stdout).toContain("Stuck on terraform_data.held");
    await soon(() => webhook.bodies()).toHaveLength(2);
    // Each tfwalk sends its own notice, so either may be first.
    const noticeOf = ({ id }) => webhook.bodies().find(({ pageUrl }) => pageUrl.includes(id));
    expect(noticeOf(stuck)).toMatchObject({
      summary: expect.stringMatching(/^Stuck on terraform_data.held.*Late for the same reason: terraform_data.sleep/),
      pageUrl: expect.stringContaining(`https://tfwalk.example/#/runs/${stuck.id}`),
    });
    expect(noticeOf(waiting).summary).toContain(`held by run ${stuck.id.slice(0, 8)}`);

    const reportOf = async (...args) => JSON.parse((await run("report", ...args, "--json")).stdout).runs;
    const [going] = await reportOf(stuck.id.slice(0, 8));
    expect([going.result, going.findings[0].title]).toEqual([
      "running",
      expect.stringContaining("terraform_data.held"),
    ]);
    const both = JSON.parse((await run("report", "--live", "--json")).stdout);
    expect([both.job, both.runs.map(({ id }) => id)]).toEqual([undefined, [stuck.id, waiting.id]]);
    const bare = await run("report");
    expect([bare.stdout, bare.stderr]).toEqual([
      expect.stringContaining("validate"),
      expect.stringContaining("2 runs are live"),
    ]);

    expect((await finish()).map(({ exitCode }) => exitCode)).toEqual([0, 0]);
    expect(await liveIn(cwd)).toEqual([]);
    expect((await reportOf(stuck.id))[0].result).toBe("success");
  });

  itWith(["providers"], "say which work waits for a child, and which for an answer", async () => {
    const [helper, webhook, mute] = [gate(), await startReceiver(), await startReceiver(() => {})];
    const cwd = await initialisedConfiguration({
      "lookup.sh": `${helper.wait}; echo {}`,
      "main.tf": `${requiredProviders("external", "http")}
data "external" "lookup" { program = ["sh", "lookup.sh"] }
data "http" "mute" { url = "${mute.url}" }
resource "terraform_data" "behind" { input = data.external.lookup.result }`,
    });
    const plan = tfwalk(wrapped("plan"), { cwd, env: { TFWALK_ALERT_WEBHOOK: webhook.url } });
    onTestFinished(async () => {
      helper.open();
      plan.kill("SIGTERM");
      await plan;
    });
    const port = Number(new URL(mute.url).port);
    const waits = async () =>
      Object.fromEntries((await liveIn(cwd))[0]?.open.map(({ name, waitingFor }) => [name, waitingFor]) ?? []);
    await soon(waits).toEqual({
      "data.external.lookup": { on: "process", name: "lookup.sh" },
      "data.http.mute": { on: "unanswered", address: "127.0.0.1", port },
    });
    const { stdout } = await tfwalk(["top"], { cwd });
    expect(stdout).toContain("data.external.lookup: waiting for lookup.sh");
    expect(stdout).toContain(`data.http.mute: connected to 127.0.0.1:${port} with no answer`);
    await soon(() => webhook.bodies().find(({ vertex }) => vertex === "data.external.lookup")).toMatchObject({
      waitingFor: { on: "process", name: "lookup.sh" },
    });
  });

  it("show a run whose tfwalk was killed as lost", async () => {
    const cwd = configuration(HELD_APPLY);
    const apply = tfwalk(wrapped(...APPLY), { cwd });
    finisher(cwd, apply);
    await soon(async () => openOf((await liveIn(cwd))[0])).toEqual({ "terraform_data.held": 0 });
    apply.kill("SIGKILL");
    await soon(() => liveIn(cwd)).toMatchObject([{ status: "lost", project: "shop" }]);
    expect((await tfwalk(["top"], { cwd })).stdout).toContain("lost");
  });

  itWith(["script"], "are redrawn in a terminal, until q", async () => {
    const cwd = configuration(HELD_APPLY);
    const top = onTerminal(cwd, ["top"]);
    await shows(top.stdout, "A run shows here");
    const seen = shows(top.stdout, "terraform_data.held");
    finisher(cwd, tfwalk(wrapped(...APPLY), { cwd }));
    await seen;
    top.stdin.write("q");
    expect((await top).exitCode).toBe(0);
  });
});

describeWith([...SERVER_PROGRAMS, "postgres"], "the live runs of a fleet", () => {
  const servers = sharedServers();
  const postgres = sharedPostgres();
  const fleet = async (env = {}) => servers.pipeline({ TFWALK_DATABASE: await postgres.createDatabase(), ...env });
  const liveAt = (server) =>
    server.json("/api/live").then(
      ({ runs }) => runs,
      () => [],
    );

  itWith(["terraform"], "come through Kafka, with the lock's holder, and go on to be stored", async () => {
    const pipeline = await fleet({ TFWALK_STALLED: "2s" });
    writeFiles(pipeline.directory, { "main.tf": STUCK });
    const [server] = await Promise.all([serveFleet(pipeline), pipeline.parser()]);
    const apply = pipeline.run(wrapped(...APPLY));
    await fileAppears(pipeline.directory, "started");
    const finish = finisher(pipeline.directory, apply, pipeline.run(wrapped(...WAITING_PLAN)));
    await soon(async () => (await liveAt(server)).filter(({ alerts }) => alerts.length > 0)).toHaveLength(2);

    const elsewhere = async (...args) =>
      JSON.parse(
        (await tfwalk([...args, "--json", "--server", server.url], { env: { TFWALK_TOKEN: server.token } })).stdout,
      );
    const [stuck, waiting] = (await elsewhere("top")).runs;
    expect(openOf(stuck)).toEqual(STUCK_OPEN);
    await soon(async () => (await liveAt(server))[0].open).toMatchObject([WAITS_FOR_SHELL, WAITS_FOR_SHELL]);
    expect(waiting.lock.holder).toMatchObject({ id: stuck.id, certain: true });
    const [going] = (await elsewhere("report", stuck.id)).runs;
    expect([going.result, going.findings[0].title]).toEqual([
      "running",
      expect.stringContaining("terraform_data.held"),
    ]);

    await finish();
    await soon(() => liveAt(server)).toEqual([]);
    expect((await elsewhere("runs")).runs).toHaveLength(2);
  });

  it("are fresh again after each service is restarted, and lost when their tailer is", async () => {
    const pipeline = await fleet();
    const [file, log] = [path.join(pipeline.directory, "tf.log"), tinyLog(Date.now())];
    writeFileSync(file, log.start());
    const start = { tailer: () => pipeline.tailer([file]), parser: pipeline.parser, serve: () => serveFleet(pipeline) };
    const running = { tailer: await start.tailer(), parser: await start.parser(), serve: await start.serve() };
    async function expectShown(name) {
      appendFileSync(file, log.begin(name));
      const fresh = async () => (await liveAt(running.serve)).filter(({ ageMs }) => ageMs <= 2000);
      await soon(async () => Object.keys(openOf((await fresh())[0]))).toContain(`null_resource.${name}`);
    }
    await expectShown("at_first");
    for (const name of Object.keys(start)) {
      await running[name].kill();
      running[name] = await start[name]();
      await expectShown(`after_${name}`);
    }
    await servers.redis.wipe();
    await expectShown("after_redis");
    await running.tailer.kill();
    await soon(() => liveAt(running.serve)).toMatchObject([{ status: "lost" }]);
  });
});
