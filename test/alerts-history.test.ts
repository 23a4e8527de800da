import { readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import { serveFleet } from "./support/serve.ts";
import { SERVER_PROGRAMS, sharedPostgres, sharedServers, soon } from "./support/shared-servers.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";
import { configuration, fileAppears } from "./support/wrapping.ts";

const HELD = `resource "terraform_data" "held" {
  provisioner "local-exec" { command = "touch started; until [ -s finish ]; do sleep 0.1; done; exit $(cat finish)" }
}`;
const apply = (...flags) => [
  "run",
  "--project",
  "shop",
  ...flags,
  "--",
  program("terraform"),
  "apply",
  "-auto-approve",
];
const finish = (cwd, exitCode) => writeFileSync(path.join(cwd, "finish"), String(exitCode));

/** Leaves a history in which the resource takes two seconds or more. */
async function applyOnce(cwd, run) {
  const running = run(apply());
  await fileAppears(cwd, "started");
  await sleep(2000);
  finish(cwd, 0);
  expect((await running).exitCode).toBe(0);
  for (const file of ["started", "finish", "terraform.tfstate"]) rmSync(path.join(cwd, file));
}

/** On a busy machine history may come after `--stalled`, so it is the live view that shows what the run goes by. */
async function expectJudgedByHistory(cwd, running, webhook, liveRuns) {
  onTestFinished(() => finish(cwd, 1));
  let run: { open; alerts };
  await soon(async () => {
    [run] = await liveRuns();
    return run?.open[0];
  }).toMatchObject({ stuck: true, usualMs: expect.any(Number) });
  const [{ usualMs, durationMs }] = run.open;
  expect(usualMs).toBeGreaterThanOrEqual(2000);
  expect(durationMs).toBeGreaterThanOrEqual(2 * usualMs);
  expect(run.alerts).toMatchObject([{ summary: expect.stringContaining("though it usually takes") }]);

  finish(cwd, 1);
  await running;
  await soon(() => webhook.bodies().at(-1)).toMatchObject({ alert: "stalled", status: "resolved", outcome: "failed" });
}

describeWith(["terraform"], "a stall on one machine", () => {
  it("is judged by the state directory's history", async () => {
    const [cwd, webhook] = [configuration(HELD), await startReceiver()];
    const run = (args) => tfwalk(args, { cwd });
    await applyOnce(cwd, run);
    const running = run(apply("--stalled", "3s", "--alert-webhook", webhook.url));
    await expectJudgedByHistory(
      cwd,
      running,
      webhook,
      async () => JSON.parse((await run(["top", "--json"])).stdout).runs,
    );
  });
});

it("judges a log that is already under way by history, from its first line", async () => {
  const [cwd, webhook] = [scratchDirectory(), await startReceiver()];
  /** An apply that ended `agoMs` ago, with a change of ten minutes for each name. */
  const applied = (agoMs, ...names) => {
    const [before, after] = [tinyLog(Date.now() - agoMs - 600_000), tinyLog(Date.now() - agoMs)];
    return before.start() + names.map(before.begin).join("") + names.map(after.end).join("");
  };
  const quick = tinyLog(Date.now() - 7_200_000).whole("quick");
  writeFiles(cwd, {
    "quick.log": quick,
    "slow.log": applied(3_600_000, "slow"),
    "now.log": applied(0, "slow", "quick"),
  });
  await tfwalk(["trace", "quick.log", "slow.log", "--project", "shop"], { cwd });

  await tfwalk(["tail", "now.log", "--once", "--project", "shop", "--alert-webhook", webhook.url], { cwd });
  expect(webhook.bodies().map(({ summary }) => summary)).toEqual([
    expect.stringMatching(/^Stuck on null_resource.quick: not done after 5m though it usually takes .* behind it$/),
    expect.stringMatching(/^null_resource.quick finished after 10m$/),
  ]);
});

it("leaves a damaged history to a process that tells of it", async () => {
  const state = scratchDirectory();
  writeFiles(state, { "history/runs.db": "This is no database. ".repeat(1000) });
  const { exitCode } = await tfwalk(["internal:history-expected", state]);
  expect(exitCode).toBe(1);
  expect(readFileSync(path.join(state, "history/runs.db"), "utf8")).toMatch(/^This is no database/);
});

describeWith([...SERVER_PROGRAMS, "postgres", "terraform"], "a stall in a fleet", () => {
  const servers = sharedServers();
  const postgres = sharedPostgres();

  it("is judged by the history of serve, on a runner that has none", async () => {
    const pipeline = await servers.pipeline({ TFWALK_DATABASE: await postgres.createDatabase() });
    const [cwd, webhook] = [pipeline.directory, await startReceiver()];
    writeFiles(cwd, { "main.tf": HELD });
    const alerting = ["--stalled", "3s", "--alert-webhook", webhook.url];
    const [server, parser] = await Promise.all([serveFleet(pipeline), pipeline.parser(alerting)]);
    await applyOnce(cwd, pipeline.run);
    await soon(async () => (await server.json("/api/runs")).runs).toMatchObject([{ result: "success" }]);

    const running = pipeline.run(apply("--state", path.join(cwd, "fresh")));
    await expectJudgedByHistory(cwd, running, webhook, async () => (await server.json("/api/live")).runs);
    expect(await parser.metric("tfwalk_dropped")).toBe(0);
  });
});
