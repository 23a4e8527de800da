// The state directory's history, as its commands show it.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { historyFile } from "@tfwalk/store/history/record";
import { range } from "d3-array";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { connectSqlite, copyOfStore } from "./support/history-stores.ts";
import { OWN_LOGS } from "./support/log-files.ts";
import { startProcess } from "./support/pipeline.ts";
import { itWith, program } from "./support/programs.ts";
import { startServe } from "./support/serve.ts";
import { until } from "./support/server-process.ts";
import { runsOf, spansOf } from "./support/spans.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { isolatedEnv, scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";
import { configuration, QUICK_APPLY, waitFor } from "./support/wrapping.ts";

const ownLog = (name) => path.join(OWN_LOGS, `${name}.log.gz`);

function machine(cwd = scratchDirectory()) {
  const state = path.join(cwd, "state");
  const run = (args, env = {}) => tfwalk(args, { cwd, env: { TFWALK_STATE: state, ...env } });
  async function json(...args) {
    const { stdout, stderr, exitCode } = await run([...args, "--json"]);
    if (exitCode !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  }
  /** Another program's connection. */
  function connect() {
    const database = connectSqlite(historyFile(state));
    onTestFinished(() => void database.close());
    return database;
  }
  const storedCount = () => connect().prepare("select count(*) as count from runs").get().count;
  return { cwd, state, run, json, connect, storedCount };
}

describe("history", () => {
  it("lists a traced log once however often it is traced, and reports and compares it as it does the file", async () => {
    const { run, json, state } = machine();
    const logs = ["estate.terraform-1.15", "estate.tofu-1.11"].map(ownLog);
    await run(["trace", logs[0]]);
    await run(["trace", ...logs, "--project", "shop"], { OTEL_RESOURCE_ATTRIBUTES: "team=net" });
    const { version, runs } = await json("runs", "--project", "shop", "--where", "team=net");
    expect([version, runs.length, (await json("runs")).runs.length]).toEqual([1, 2, 2]);
    expect(statSync(historyFile(state)).mode & 0o777).toBe(0o600);

    const ofFiles = await Promise.all(logs.map(async (log) => (await json("report", log)).runs[0]));
    const [stored] = (await json("report", ofFiles[0].traceId.slice(0, 8))).runs;
    expect(stored).toEqual({ ...ofFiles[0], project: "shop", attributes: { team: "net" } });
    expect(runs.find(({ id }) => id === stored.id).finding.title).toBe(stored.findings[0].title);
    const causesOf = async (...sides) => (await json("diff", ...sides)).runs[0].causes;
    expect(await causesOf(...ofFiles.map(({ id }) => id))).toEqual(await causesOf(...logs));

    const unknown = await run(["report", "0123456789"]);
    expect([unknown.exitCode, unknown.stderr]).toEqual([1, expect.stringContaining("begins with 0123456789")]);
    expect((await run(["runs", "--since", "soon"])).exitCode).toBe(2);
  });

  it("lists runs at their local time, and gives an emoji two columns", async () => {
    const { run, cwd } = machine();
    const projects = ["abcd", "a\u231ab", "a\u{1f1f8}\u{1f1ea}b", "a\u2192bc"];
    for (const [at, project] of projects.entries()) {
      writeFiles(cwd, { "one.log": tinyLog(Date.UTC(2026, 0, 1, 23, 59 - at, 59)).whole("a") });
      await run(["trace", "one.log", "--project", project]);
    }
    const lines = (await run(["runs"], { TZ: "Asia/Kolkata" })).stdout.trimEnd().split("\n").slice(1);
    expect(lines[0]).toContain("  2026-01-02 05:29  abcd apply");
    const gaps = lines.map((line) => /apply +/.exec(line)[0]);
    expect(gaps).toEqual(projects.map(() => gaps[0]));
  });

  it("keeps what it knew of a run that is traced again, unless it is told otherwise", async () => {
    const { run, json, connect } = machine();
    const log = ownLog("estate.terraform-1.15");
    const ci = {
      GITLAB_CI: "true",
      CI_JOB_ID: "7",
      CI_COMMIT_SHA: "abc",
      CI_MERGE_REQUEST_IID: "12",
      CI_JOB_NAME: "plan",
      CI_JOB_URL: "https://ci.example/7",
    };
    await run(["trace", log, "--project", "shop"], { ...ci, OTEL_RESOURCE_ATTRIBUTES: "team=net,tier=1" });
    const [first] = (await json("runs")).runs;
    expect(first).toMatchObject({ project: "shop", commit: "abc", pullRequest: "12", ciUrl: ci.CI_JOB_URL });
    const day = (zone) => new Date(first.startedAt).toLocaleDateString("sv", { timeZone: zone });
    // These zones are 25 hours apart, so they never have the same date.
    const [east, west] = ["Pacific/Kiritimati", "Pacific/Pago_Pago"];
    const thatDay = [
      "runs",
      "--json",
      "--commit",
      "AB",
      "--pull-request",
      "#12",
      "--from",
      day(west),
      "--to",
      day(west),
    ];
    expect(JSON.parse((await run(thatDay, { TZ: west })).stdout).runs).toEqual([first]);
    expect(JSON.parse((await run(thatDay, { TZ: east })).stdout).runs).toEqual([]);
    async function expectStored(changes) {
      const { project, attributes } = { ...first, ...changes };
      expect((await json("runs", "--where", "team=net", "--pull-request", "12")).runs).toEqual([
        { ...first, ...changes },
      ]);
      expect((await json("report", first.id)).runs).toMatchObject([{ project, attributes }]);
    }
    await run(["trace", log]);
    await expectStored({});

    const told = { project: "till", attributes: { team: "net", tier: "2" } };
    await run(["trace", log, "--project", "till"], { OTEL_RESOURCE_ATTRIBUTES: "tier=2" });
    await expectStored(told);
    connect().exec("delete from spans; update runs set span_bytes = 0");
    await run(["trace", log]);
    await expectStored(told);
    const matching = async (pair) => (await json("runs", "--where", pair)).runs.length;
    expect([await matching("cicd.pipeline.task.name=plan"), await matching("tier=1")]).toEqual([1, 0]);
  });

  it("refuses a retention that is ambiguous before it stores anything, and takes longer units", async () => {
    const { cwd, state, run, connect } = machine();
    writeFiles(cwd, { "tf.log": tinyLog(Date.now()).whole("a") });
    const slips = ["--keep-runs=6m", "--keep-runs=1y6M", "--keep-spans=0d", "--keep-spans=30", "--max-runs-size=2"];
    const refused = await Promise.all([
      ...slips.map((slip) => run(["trace", "tf.log", slip])),
      run(["trace", "tf.log"], { TFWALK_KEEP_SPANS: "18m" }),
    ]);
    expect([refused.map(({ exitCode }) => exitCode), existsSync(state)]).toEqual([Array(6).fill(2), false]);
    expect(refused[0].stderr).toContain("write 6mo or 6min");

    const daysKept = () =>
      connect().prepare("select value from settings where name = 'keepRuns'").get().value / 86_400_000;
    for (const [text, days] of Object.entries({
      "90min": 1 / 16,
      "1h30m": 1 / 16,
      "12h": 0.5,
      "2w": 14,
      "6mo": 186,
      "1 year": 366,
      "1y1d": 367,
    })) {
      await run(["trace", "tf.log", "--keep-runs", text]);
      expect(daysKept()).toBe(days);
    }
    writeFiles(cwd, { "old.log": tinyLog(Date.now() - 9 * 86_400_000).whole("a") });
    await run(["trace", "old.log"]);
    expect((await run(["trace", "tf.log", "--keep-runs", "1w"])).stderr).toContain("will remove the oldest run");
  });

  itWith(["terraform"], "lets a shimmed Terraform run when a retention variable is wrong", async () => {
    const { cwd, state, run } = machine(configuration(QUICK_APPLY));
    await run(["shims", "bin", "terraform"]);
    const PATH = [path.join(cwd, "bin"), path.dirname(program("terraform")), process.env.PATH].join(path.delimiter);
    const env = isolatedEnv(cwd, { PATH, TFWALK_STATE: state, TFWALK_KEEP_RUNS: "6m" });
    const { stdout, stderr } = await execa(path.join(cwd, "bin/terraform"), ["plan"], { cwd, env, extendEnv: false });
    expect([stdout, stderr]).toEqual([expect.stringContaining("Plan:"), ""]);
    expect(readFileSync(path.join(state, "shims.log"), "utf8")).toContain("write 6mo");
  });

  it("loses none of twenty runs that are recorded at once, in a store that none of them found", async () => {
    const { cwd, run, storedCount } = machine();
    writeFiles(cwd, Object.fromEntries(range(20).map((index) => [`${index}.log`, tinyLog(Date.now()).whole("a")])));
    const results = await Promise.all(range(20).map((index) => run(["trace", "--quiet", `${index}.log`])));
    expect(results.map(({ exitCode }) => exitCode)).toEqual(range(20).fill(0));
    expect((await run(["runs", "--limit", "50"])).exitCode).toBe(0);
    expect(storedCount()).toBe(20);
  });

  it("is whole after recorders were killed at work, and then takes the same runs once", async () => {
    const { cwd, state, run, connect, storedCount } = machine();
    writeFiles(cwd, {
      "tf.log": range(400)
        .map((index) => tinyLog(Date.now() - index * 50).whole("a"))
        .reverse()
        .join(""),
    });
    await run(["runs"]);
    const database = connect();
    const lastWrite = () => database.prepare("select max(recorded_ms) as ms from runs").get().ms;
    for (const afterMs of [0, 15, 40]) {
      const before = lastWrite();
      const recorder = startProcess(["trace", "--quiet", "--state", state, "tf.log"], { home: cwd });
      await waitFor(() => lastWrite() !== before);
      await sleep(afterMs);
      await recorder.kill();
    }
    expect(database.prepare("pragma integrity_check").all()).toEqual([{ integrity_check: "ok" }]);
    expect(database.prepare("select id from runs where id not in (select run_id from spans)").all()).toEqual([]);
    await run(["trace", "--quiet", "tf.log"]);
    await run(["runs"]);
    expect(storedCount()).toBe(400);
  });

  itWith(["terraform"], "costs a warning while it is locked, and takes the run in afterwards", async () => {
    const { run, json, connect } = machine(configuration(QUICK_APPLY));
    const plan = ["run", "--", program("terraform"), "plan", "-detailed-exitcode"];
    await run(["runs"]);
    const holder = connect();
    holder.exec("begin immediate");
    const locked = await run(plan);
    expect([locked.exitCode, locked.stderr]).toEqual([2, expect.stringMatching(/warning: cannot record.*locked/)]);
    holder.exec("rollback");
    expect((await json("runs")).runs).toMatchObject([{ command: "plan", result: "success" }]);
  });

  it("takes in a second tracing that found it locked, in place of the first", async () => {
    const { cwd, run, json, connect } = machine();
    writeFiles(cwd, { "tf.log": tinyLog(Date.now()).whole("a") });
    await run(["trace", "tf.log", "--project", "wrong"]);
    const holder = connect();
    holder.exec("begin immediate");
    expect((await run(["trace", "tf.log", "--project", "right"])).stderr).toContain("imported later");
    holder.exec("rollback");
    await expect.poll(async () => (await json("runs")).runs, { timeout: 30_000 }).toMatchObject([{ project: "right" }]);
  });

  it("takes in the traces that the first release saved", async () => {
    const { state, json } = machine();
    const sample = new URL("fixtures/formats/v1-saved-trace/failure.jsonl.gz", import.meta.url);
    const saved = gunzipSync(readFileSync(sample)).toString();
    writeFiles(state, { "traces/20270102T064130Z-c55394.jsonl": saved });
    const [{ traceId }] = runsOf(spansOf(saved));
    writeFileSync(path.join(state, "traces/20200101T000000Z-damaged.jsonl"), "not a trace\n");
    const { runs } = await json("runs");
    expect(runs).toMatchObject([{ traceId, result: "failure" }]);
    expect((await json("report", runs[0].id)).runs[0].findings[0].title).toBe(runs[0].finding.title);
  });

  itWith(["terraform"], "has every run in runs.db alone after each command", async () => {
    const { cwd, state, run } = machine(configuration(QUICK_APPLY));
    writeFiles(cwd, { "a.log": tinyLog(Date.now()).whole("a"), "b.log": tinyLog(Date.now()).whole("b") });
    const commands = [
      [["trace", "a.log"], 1],
      [["tail", "--once", "b.log"], 2],
      [["run", "--", program("terraform"), "plan"], 3],
      [["runs"], 3],
      [["trends"], 3],
    ];
    for (const [args, runs] of commands) {
      expect((await run(args)).exitCode).toBe(0);
      expect([readdirSync(path.join(state, "history")), copyOfStore(state)]).toEqual([
        ["runs.db"],
        { integrity: "ok", runs },
      ]);
    }
  });

  it("has every run in runs.db alone after serve or maintenance took them in, and starts again once it is removed", async () => {
    const { cwd, state, run } = machine();
    const logs = [ownLog("estate.terraform-1.15"), ownLog("estate.tofu-1.11")];
    const { stdout } = await run(["trace", ...logs, "--out", "-"]);
    const spoolAgain = () => {
      writeFiles(state, { "traces/next": stdout });
      renameSync(path.join(state, "traces/next"), path.join(state, "traces/20260101T000000Z-abcdef.jsonl"));
    };
    const serve = await startServe(["--state", state], { home: cwd });
    onTestFinished(() => serve.kill().then(() => {}));
    const profiled = async () => (await serve.json("/api/runs")).runs.filter(({ finding }) => finding).length === 2;
    await until("serve to list them", profiled);
    // In one step: serve may add a lease while the directory is being emptied, and the removal would then fail.
    renameSync(path.join(state, "history"), path.join(cwd, "removed"));
    rmSync(path.join(cwd, "removed"), { recursive: true, force: true, maxRetries: 5 });
    await until("serve to start again", async () => (await serve.json("/api/runs")).runs.length === 0);
    spoolAgain();
    await until("serve to take them in again", profiled);
    await serve.stop();
    expect(copyOfStore(state)).toEqual({ integrity: "ok", runs: 2 });

    writeFileSync(historyFile(state), "");
    spoolAgain();
    await tfwalk(["internal:history-maintenance", state]);
    expect(copyOfStore(state)).toEqual({ integrity: "ok", runs: 2 });
  });

  it("is served while a new file, with no tables yet, stands in for one that was removed", async () => {
    const { cwd, state } = machine();
    const serve = await startServe(["--state", state], { home: cwd });
    onTestFinished(() => serve.kill().then(() => {}));
    expect((await serve.json("/api/runs")).runs).toEqual([]);
    await until("serve to let go of it", () => readdirSync(path.join(state, "history")).length === 1);
    writeFiles(state, { "history/next": "" });
    renameSync(path.join(state, "history/next"), historyFile(state));
    expect((await serve.json("/api/runs")).runs).toEqual([]);
  });

  it("opens a store whose runs were left in its log, as the last release left them", async () => {
    const { cwd, state, run, json, connect } = machine();
    await run(["runs"]);
    // A reader keeps what is written after it out of the file.
    const reader = connect();
    reader.exec("begin; select count(*) from runs");
    await run(["trace", ownLog("estate.terraform-1.15")]);
    const left = path.join(cwd, "left");
    mkdirSync(path.join(left, "history"), { recursive: true });
    for (const end of ["", "-wal", "-shm"]) copyFileSync(historyFile(state) + end, historyFile(left) + end);
    expect(copyOfStore(left).runs).toBe(0);
    expect((await json("runs", "--state", left)).runs).toHaveLength(1);
    expect(copyOfStore(left)).toEqual({ integrity: "ok", runs: 1 });
  });

  it("keeps a saved trace that it has not taken in, behind a hundred newer ones", async () => {
    const { cwd, state, run, json } = machine();
    writeFiles(cwd, { "a.log": tinyLog(Date.now()).whole("a"), "b.log": tinyLog(Date.now()).whole("b") });
    writeFiles(state, { history: "This is no directory." });
    await run(["trace", "a.log"]);
    writeFiles(
      state,
      Object.fromEntries(range(100).map((at) => [`traces/20990101T000000Z-${100_000 + at}.jsonl`, ""])),
    );
    await run(["trace", "b.log"]);
    rmSync(path.join(state, "history"), { recursive: true });
    expect((await json("runs")).runs).toHaveLength(2);
  });

  it("records what tail follows", async () => {
    const { cwd, run, json } = machine();
    writeFiles(cwd, { "logs/net/tf.log": tinyLog(Date.now()).whole("a") });
    await run(["tail", "--once", "logs/net", "--path-attributes", "logs/{terraform.project}/*.log"]);
    expect((await json("runs")).runs).toMatchObject([{ project: "net" }]);
  });
});
