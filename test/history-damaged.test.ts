// A store that is damaged is set aside, and what can be read of it is saved.
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { brotliDecompressSync } from "node:zlib";
import { openHistory } from "@tfwalk/store/history";
import { historyFile } from "@tfwalk/store/history/record";
import { range } from "d3-array";
import { execa } from "execa";
import Database from "libsql";
import { expect, it, onTestFinished } from "vitest";
import { idOf, madeRun } from "../packages/store/test/history/runs.ts";
import { copyOfStore, sqliteStore } from "./support/history-stores.ts";
import { itWith, program } from "./support/programs.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";
import { configuration, QUICK_APPLY } from "./support/wrapping.ts";

/** The runs fill three pages, so that most are left when one is lost. */
const [RUNS, PAGE] = [80, 4096];
const GATE = ["diff", "--baseline", "--threshold", "20%"];
const GARBAGE = "This is no database. ".repeat(1000);

let sound: Awaited<ReturnType<typeof soundStore>> | undefined;
async function soundStore() {
  const state = scratchDirectory();
  const history = await openHistory({ state });
  for (const at of range(RUNS)) await history.addSpans([madeRun(at, { atMs: Date.now() - (RUNS - at) * 1000 })]);
  await history.close();
  const bytes = readFileSync(historyFile(state));
  const database = new Database(historyFile(state));
  const leaves = database.prepare("select name, pageno from dbstat where pagetype = 'leaf' order by path").all();
  return { bytes, leavesOf: (table) => leaves.flatMap(({ name, pageno }) => (name === table ? pageno : [])) };
}

/** A state directory whose store has been through `damage`. */
async function damaged(damage, cwd = scratchDirectory()) {
  sound ??= await soundStore();
  const state = path.join(cwd, "state");
  const bytes = Buffer.from(damage(Buffer.from(sound.bytes), sound.leavesOf));
  writeFiles(state, { "history/runs.db": bytes });
  const setAside = () => readdirSync(path.join(state, "history")).filter((name) => name.startsWith("damaged-"));
  return { cwd, state, bytes, setAside, run: (args) => tfwalk(args, { cwd, env: { TFWALK_STATE: state } }) };
}

const wipe = (bytes, page) => bytes.fill(0xa5, (page - 1) * PAGE, page * PAGE);
const all = (count) => count === RUNS;
const most = (count) => count > RUNS / 2 && count < RUNS;

it.each([
  ["its header is overwritten", (bytes) => bytes.fill(0, 0, 100), all, all],
  ["its first page is overwritten", (bytes) => wipe(bytes, 1), all, all],
  ["a page of its schema is", (bytes, leavesOf) => wipe(bytes, leavesOf("sqlite_schema")[0]), all, all],
  ["an index is", (bytes, leavesOf) => wipe(bytes, leavesOf("runs_by_time")[0]), all, all],
  ["a page of runs is", (bytes, leavesOf) => wipe(bytes, leavesOf("runs")[1]), most, most],
  ["a page of spans is", (bytes, leavesOf) => wipe(bytes, leavesOf("spans")[1]), all, most],
  ["it is cut off", (bytes, leavesOf) => bytes.subarray(0, (leavesOf("runs").at(-1) - 1) * PAGE), most, most],
  ["nothing is left", () => GARBAGE, (count) => count === 0, (count) => count === 0],
])("saves what can be read when %s", async (_, damage, runsFit, spansFit) => {
  const { state, bytes, setAside } = await damaged(damage);
  const said = [];
  const history = await openHistory({ state, warn: (line) => said.push(line) });
  onTestFinished(() => history.close());
  await history.profilesOf((await history.listRuns({}, { limit: 100 })).map(({ id }) => id));
  const runs = await history.listRuns({}, { limit: 100 });
  const withSpans = runs.flatMap(({ id, spansKept }) => (spansKept ? id : []));
  expect(runs.length).toSatisfy(runsFit);
  expect(withSpans.length).toSatisfy(spansFit);
  for await (const { spans } of history.spansOf(withSpans)) expect(spans).toHaveLength(madeRun(0).spans.length);
  expect(said).toEqual([expect.stringContaining(`set aside as ${setAside()}. ${runs.length} runs were saved`)]);
  if (runs.length === 0) expect(readFileSync(path.join(state, "history", setAside()[0]))).toEqual(bytes);

  await history.addSpans([madeRun("next")]);
  expect((await history.latestRun()).id).toBe(idOf("next"));
  await history.close();
  expect(copyOfStore(state)).toEqual({ integrity: "ok", runs: runs.length + 1 });
});

it("lists a run whose text is damaged in a way that SQLite does not notice", async () => {
  const { state, run } = await damaged((bytes) => bytes);
  await run(["runs"]);
  sqliteStore(state).execute("update runs set attributes = '{'; update digests set finding = '{'");
  expect(JSON.parse((await run(["runs", "--json"])).stdout).runs).toHaveLength(20);
});

it("is repaired once by commands that meet the damage together, and the gate then judges the latest run", async () => {
  const { run, setAside } = await damaged((bytes) => wipe(bytes, 1));
  const results = await Promise.all(range(3).map(() => run([...GATE, "--json"])));
  for (const { exitCode, stdout, stderr } of results) {
    expect(exitCode, stderr).toBe(0);
    expect(JSON.parse(stdout).runs[0].baseline.runId).toBe(idOf(RUNS - 1));
  }
  expect([setAside().length, results.filter(({ stderr }) => stderr.includes("was damaged")).length]).toEqual([1, 1]);
});

it("stores a run whose write met the damage", async () => {
  const { cwd, state, run } = await damaged((bytes, leavesOf) => wipe(bytes, leavesOf("spans").at(-1)));
  writeFiles(cwd, { "tf.log": tinyLog(Date.now()).whole("a") });
  expect((await run(["trace", "tf.log"])).stderr).toContain(`${RUNS} runs were saved`);
  expect(copyOfStore(state)).toEqual({ integrity: "ok", runs: RUNS + 1 });
});

it("passes the gate where there is no verdict, and says why there is none", async () => {
  const notJudged = (why) => ({ exitCode: 0, stdout: expect.stringMatching(`^Not judged: .*${why}`) });
  const lost = await damaged((bytes, leavesOf) => wipe(bytes, leavesOf("runs").at(-1)));
  expect(await lost.run(GATE)).toMatchObject(notJudged("may have been lost"));
  const { state, run } = await damaged(() => GARBAGE);
  expect(await run(GATE)).toMatchObject(notJudged("no run is stored"));
  rmSync(historyFile(state));
  mkdirSync(historyFile(state));
  expect(await run(GATE)).toMatchObject(notJudged("cannot open the history"));
  expect((await run(["diff", "0a", "0b", "--threshold", "20%"])).exitCode).toBe(3);
});

itWith(["terraform"], "leaves a wrapped run its exit code, and loses no run of it", async () => {
  const { run } = await damaged(() => GARBAGE, configuration(QUICK_APPLY));
  expect((await run(["run", "--", program("terraform"), "plan", "-detailed-exitcode"])).exitCode).toBe(2);
  expect((await run(GATE)).exitCode).toBe(0);
  expect(JSON.parse((await run(["runs", "--json"])).stdout).runs).toMatchObject([{ command: "plan" }]);
});

it("takes the runs of a damaged store of the last release from the traces beside it", async () => {
  const cwd = scratchDirectory();
  const sample = new URL("fixtures/formats/2641ad5-state/state.tar.gz", import.meta.url);
  await execa("tar", ["--touch", "-xzf", fileURLToPath(sample)], { cwd });
  const file = historyFile(path.join(cwd, "state"));
  const database = new Database(file);
  const { rootpage } = database.prepare("select rootpage from sqlite_master where name = 'runs'").get();
  database.exec("pragma wal_checkpoint(truncate)");
  const bytes = wipe(readFileSync(file), rootpage);
  rmSync(path.dirname(file), { recursive: true });
  writeFiles(cwd, { "state/history/runs.db": bytes });
  const { stdout, stderr } = await tfwalk(["runs", "--json", "--state", "state"], { cwd });
  expect([stderr, JSON.parse(stdout).runs.length]).toEqual([expect.stringContaining("set aside"), 4]);
});

it.each([
  ["its header", false, (bytes) => bytes.fill(0, 0, 100)],
  ["its first page", false, (bytes) => wipe(bytes, 1)],
  ["its first page", true, (bytes) => wipe(bytes, 1)],
])("saves the runs of a store of format 1 that has lost %s (migrated: %s)", async (_, migrated, damage) => {
  const sample = (name) =>
    brotliDecompressSync(readFileSync(new URL(`fixtures/formats/history-1/${name}.br`, import.meta.url)));
  const store = sqliteStore(scratchDirectory());
  store.load(sample("runs.db"));
  if (migrated) await (await openHistory(store.options)).close();
  const state = scratchDirectory();
  writeFiles(state, { "history/runs.db": damage(store.dump()) });
  const said = [];
  const history = await openHistory({ state, warn: (line) => said.push(line) });
  onTestFinished(() => history.close());
  expect(await history.listRuns({}, { limit: 100 })).toMatchObject(JSON.parse(sample("expected.json")).answers.runs);
  expect(said).toEqual([expect.stringContaining("set aside")]);
});

it.each([
  ["its first page", (bytes) => wipe(bytes, 1)],
  ["its header", (bytes) => bytes.fill(0, 0, 100)],
])(
  "saves the tokens of an upgraded store that has lost %s, and brings back none that was revoked",
  async (_, damage) => {
    const store = sqliteStore(scratchDirectory());
    store.load(brotliDecompressSync(readFileSync(new URL("fixtures/formats/history-2/runs.db.br", import.meta.url))));
    const before = await openHistory({ ...store.options, keepRuns: 1, maxRunsSize: 1 });
    for (const name of ["kept", "revoked"])
      await before.createToken({ name, projects: ["*"], read: true, send: false, attributes: {} });
    await before.revokeTokens("revoked");
    await before.prune();
    await before.close();
    const state = scratchDirectory();
    writeFiles(state, { "history/runs.db": damage(store.dump()) });
    const history = await openHistory({ state });
    onTestFinished(() => history.close());
    expect(await history.listTokens()).toMatchObject([{ grant: { name: "kept" } }]);
  },
);
