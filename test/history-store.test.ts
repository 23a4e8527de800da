// One suite for both stores.
import { readFileSync, renameSync } from "node:fs";
import path from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { openHistory } from "@tfwalk/store/history";
import { pastIn } from "@tfwalk/store/query";
import { decodeSpansRecord } from "@tfwalk/stream/decode";
import { DEFAULT_THRESHOLDS } from "@tfwalk/trace/alerts/thresholds";
import { encodeLines } from "@tfwalk/trace/otlp";
import { unfold } from "@tfwalk/trace/walks";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { idOf, madeRun, tracedLog } from "../packages/store/test/history/runs.ts";
import { HeldRun } from "../services/server/src/stages/held-run.ts";
import { answersOf, postgresStore, sqliteStore } from "./support/history-stores.ts";
import { describeWith } from "./support/programs.ts";
import { sharedPostgres } from "./support/shared-servers.ts";
import { scratchDirectory, writeFiles } from "./support/workspace.ts";

const DAY_MS = 86_400_000;
const MIB = 2 ** 20;
const sample = (format, name) =>
  brotliDecompressSync(readFileSync(new URL(`fixtures/formats/history-${format}/${name}`, import.meta.url)));
const daysAgo = (days) => Date.now() - days * DAY_MS;
const inIdOrder = (spans) => spans.toSorted((a, b) => a.spanId.localeCompare(b.spanId));

function atTime(nowMs) {
  const clock = vi.spyOn(Date, "now").mockReturnValue(nowMs);
  onTestFinished(() => clock.mockRestore());
}

function storeSuite(createStore) {
  async function open(options = {}, store = undefined) {
    const history = await openHistory({ ...(store ?? (await createStore())).options, ...options });
    onTestFinished(() => history.close());
    return history;
  }
  const idsIn = async (history, filter = {}, page = {}) =>
    (await history.listRuns(filter, { limit: 100, ...page })).map(({ id }) => id);
  const spansIn = async (history, id) => (await history.spansOf([id]).next()).value.spans;

  it("lists runs by their own time, whatever the order in which they came, a page at a time", async () => {
    const history = await open();
    const atMs = daysAgo(1);
    await history.addSpans([2, 0, 3, 1].map((age) => madeRun(age, { atMs: atMs - age * 1000 })));
    const [first, second] = await history.listRuns({}, { limit: 2 });
    expect([first.id, second.id]).toEqual([0, 1].map(idOf));
    expect(await idsIn(history, {}, { before: second })).toEqual([2, 3].map(idOf));
  });

  it("gives a baseline and the live view the default branch's runs, or else all but the asker's branch", async () => {
    const history = await open();
    const on = (project, branches) =>
      branches.map((resource, at) => madeRun(`${project} ${at}`, { project, resource, atMs: daysAgo(1) + at, ms: at }));
    const branch = (name, more = {}) => ({ "vcs.ref.head.name": name, ...more });
    const trunk = { "terraform.default_branch": "trunk" };
    const [fork, slow] = [branch("main", { "vcs.change.id": "7" }), branch("slow")];
    const accepted = [branch("trunk", trunk), {}, branch("main"), branch("master"), branch("trunk")];
    await history.addSpans(on("a", [...accepted, branch("main", trunk), fork, slow]));
    await history.addSpans(on("b", [branch("other"), {}, fork, slow, slow, slow]));
    const keyOf = (project) => ({ project, command: "plan" });
    const lengths = (runs) => runs.map(({ busyMs }) => busyMs);
    const latest = (project, own) => history.latestOfSeries(keyOf(project), { own, limit: 5 }).then(lengths);
    expect([await latest("a", {}), await latest("b", { branch: "slow" })]).toEqual([
      [0, 1, 2, 3, 4],
      [0, 1, 2],
    ]);
    expect(await latest("b", { branch: "slow", pullRequest: "7" })).toEqual([0, 1]);
    expect(lengths(await pastIn(async () => history).latestRuns(keyOf("a")))).toEqual([0, 1, 2, 3, 4]);
  });

  it("filters by each field, and takes any text as a name", async () => {
    const history = await open();
    const awkward = ["'; DROP TABLE runs; --", "100%_", 'a"b\\c', "日本語 🙂"];
    await history.addSpans([
      madeRun("dns", { project: "estate/dns", workspace: "prod", resource: { team: "net", "vcs.change.id": "7" } }),
      madeRun("db", { project: "estate/db", command: "apply", result: "failure", resource: { team: "data" } }),
      madeRun("old", { project: "Estate/old", atMs: daysAgo(9), resource: { team: "net" } }),
      madeRun("bare", { project: "", resource: { "vcs.ref.head.revision": "abc123", "vcs.ref.head.name": "fix/a" } }),
      ...awkward.map((project) => madeRun(project, { project, atMs: daysAgo(20) })),
    ]);
    const cases = [
      [{ project: "estate/*" }, ["dns", "db"]],
      [{ project: "estate" }, []],
      [{ project: "1%" }, []],
      [{ workspace: "prod" }, ["dns"]],
      [{ command: "apply" }, ["db"]],
      [{ result: "failure" }, ["db"]],
      [{ pullRequest: "7" }, ["dns"]],
      [{ project: "" }, ["bare"]],
      [{ commit: "abc1" }, ["bare"]],
      [{ commit: "abc124" }, []],
      [{ branch: "fix/a", where: [["service.name", "terraform"]] }, ["bare"]],
      [{ branch: "fix" }, []],
      [{ sinceMs: daysAgo(10), untilMs: daysAgo(2) }, ["old"]],
      [{ where: [["team", "net"]] }, ["dns", "old"]],
      [{ where: [["team", "net"]], sinceMs: daysAgo(2) }, ["dns"]],
      [
        {
          where: [
            ["service.name", "terraform"],
            ["team", "data"],
          ],
        },
        ["db"],
      ],
      [{ where: [["team", "data"]], pullRequest: "7" }, []],
      ...awkward.map((project) => [{ project }, [project]]),
    ];
    for (const [filter, names] of cases) {
      expect((await idsIn(history, filter)).sort(), JSON.stringify(filter)).toEqual(names.map(idOf).sort());
    }
    expect((await history.findRuns(idOf(awkward[0])))[0].project).toBe(awkward[0]);
  });

  it("finds a run by the beginning of its id or of its trace's, and says when that is not enough", async () => {
    const history = await open();
    const [a, b, traceId] = ["aa1", "aa2", "cc"].map((start) => start.padEnd(32, "0"));
    await history.addSpans([madeRun(1, { id: a, traceId, atMs: daysAgo(1) }), madeRun(2, { id: b, traceId })]);
    const found = async (given) => (await history.findRuns(given)).map(({ id }) => id);
    expect([await found("AA1"), await found("c")]).toEqual([[a], [a, b]]);
    await expect(found("aa")).rejects.toMatchObject({ problem: "ambiguous" });
    await expect(found("b")).rejects.toMatchObject({ problem: "unknown" });
  });

  it("stores a run once and whole, from replicas that are given its spans in parts, again and at once", async () => {
    const store = await createStore();
    const [one, other] = await Promise.all([open({}, store), open({}, store)]);
    const batches = tracedLog("estate.terraform-1.15");
    const { runId } = batches[0];
    const half = Math.ceil(batches.length / 2);
    expect(await one.addSpans(batches.slice(0, half))).toEqual([]);
    expect(await idsIn(other)).toEqual([]);
    const stored = await Promise.all([one.addSpans(batches.slice(half)), other.addSpans(batches.slice(1))]);
    expect(stored.flat()).toEqual([runId]);
    expect(await other.addSpans(batches)).toEqual([]);
    expect([await idsIn(one), await one.arrivedSpans(runId)]).toEqual([[runId], []]);
    const named = (spans) => inIdOrder(spans).map(({ spanId, name, endUs }) => [spanId, name, endUs]);
    expect(named(await spansIn(one, runId))).toEqual(named(unfold(batches.flatMap(({ spans }) => spans))));
  });

  it("leaves failed runs out of a series, and prompts out of a run's time", async () => {
    const history = await open();
    const approval = { type: "step", ms: 60_000, attributes: { "terraform.step": "approval" } };
    await history.addSpans([madeRun(1, { ms: 65_000, inside: [approval] }), madeRun(2, { result: "failure" })]);
    expect(await history.seriesRuns({})).toMatchObject([{ project: "estate", runs: [{ id: idOf(1), busyMs: 5000 }] }]);
    expect(await history.projectTotals()).toMatchObject([{ runs: 2, failed: 1, totalMs: 6000 }]);
  });

  it("drops spans after 30 days and runs after 400, and keeps what explains a run between the two", async () => {
    const history = await open();
    const batches = tracedLog("estate.terraform-1.15");
    const [{ runId }, startMs] = [batches[0], batches.at(-1).spans.at(-1).startUs / 1000];
    atTime(startMs);
    await history.addSpans(batches);
    const after = async (days) => {
      atTime(startMs + days * DAY_MS);
      await history.prune();
      return (await history.listRuns({}, { limit: 1 }))[0]?.spansKept;
    };
    expect([await after(29), await after(31)]).toEqual([true, false]);
    await expect(spansIn(history, runId)).rejects.toMatchObject({ problem: "expired" });
    expect((await history.findingsOf([runId])).get(runId).stakeMs).toBeGreaterThan(0);
    expect((await history.profilesOf([runId])).get(runId).changed).toBeGreaterThan(0);
    expect([await after(399), await after(401)]).toEqual([false, undefined]);
  });

  it("analyses no more runs once it is stopped, and still gives the findings that it has", async () => {
    const history = await open();
    await history.addSpans([madeRun(1), madeRun(2)]);
    const known = async (ids, stop) => [...(await history.findingsOf(ids, stop)).keys()].sort();
    await known([idOf(1)]);
    const both = [idOf(1), idOf(2)].sort();
    expect(await known(both, AbortSignal.abort())).toEqual([idOf(1)]);
    expect(await known(both)).toEqual(both);
  });

  it("keeps an old log's run for a day after it was traced", async () => {
    const history = await open();
    await history.addSpans([madeRun(1, { atMs: daysAgo(900) })]);
    await history.prune();
    expect(await history.listRuns({}, { limit: 1 })).toMatchObject([{ spansKept: true }]);
    atTime(daysAgo(-2));
    await history.prune();
    expect(await idsIn(history)).toEqual([]);
  });

  it("holds to its caps by dropping the oldest, and remembers them", async () => {
    const store = await createStore();
    await open({ maxRunsSize: 80 * MIB, maxSpansSize: 30 * MIB }, store);
    const history = await open({}, store);
    const ages = [...Array(20).keys()];
    await history.addSpans(ages.map((age) => madeRun(age, { atMs: daysAgo(age / 10) })));
    await store.execute(`update runs set summary_bytes = ${9 * MIB}, span_bytes = ${9 * MIB}`);
    await history.prune();
    const left = await history.listRuns({}, { limit: 100 });
    const withSpans = left.filter(({ spansKept }) => spansKept);
    expect([withSpans.length > 0, withSpans.length < left.length, left.length < 20]).toEqual([true, true, true]);
    for (const runs of [left, withSpans])
      expect(runs.map(({ id }) => id)).toEqual(ages.slice(0, runs.length).map(idOf));
  });

  it("makes room for an old log's run from other runs, when it is full", async () => {
    const store = await createStore();
    const history = await open({ maxRunsSize: 20 * MIB }, store);
    await history.addSpans([1, 2].map((age) => madeRun(age, { atMs: daysAgo(age) })));
    atTime(daysAgo(-2));
    await history.addSpans([madeRun("old", { atMs: daysAgo(20) })]);
    await store.execute(`update runs set summary_bytes = ${9 * MIB}`);
    await history.prune();
    expect(await idsIn(history)).toEqual([1, "old"].map(idOf));
  });

  it("takes in a saved trace that was renamed just as it was to be read", async () => {
    const [history, state] = [await open(), scratchDirectory()];
    const name = "traces/20260101T000000Z-abcdef";
    writeFiles(state, { [`${name}.unsent.jsonl`]: [...encodeLines(madeRun(1))].join("") });
    const taking = history.importSpool(state, expect.unreachable);
    renameSync(path.join(state, `${name}.unsent.jsonl`), path.join(state, `${name}.jsonl`));
    await taking.then(() => history.importSpool(state, expect.unreachable));
    expect(await idsIn(history)).toEqual([idOf(1)]);
  });

  it("says once what a shorter retention is going to remove", async () => {
    const store = await createStore();
    const history = await open({}, store);
    await history.addSpans([1, 10, 20, 100].map((age) => madeRun(age, { atMs: daysAgo(age) })));
    await store.execute(`update runs set span_bytes = ${9 * MIB}`);
    const said = [];
    const shorter = { keepRuns: 14 * DAY_MS, maxSpansSize: 30 * MIB, maxRunsSize: 10 * MIB };
    for (const given of [shorter, shorter, { keepRuns: 15 * DAY_MS }]) {
      await open({ ...given, warn: (line) => said.push(line) }, store);
    }
    expect(said).toEqual([
      "--keep-runs goes from 400 days to 14 days, which will remove the oldest 2 runs",
      "--max-spans-size goes from 2048 MiB to 30 MiB, which will remove the spans of the oldest run",
    ]);
  });

  it("drops a slip of the unit that an earlier release remembered, and removes nothing by it", async () => {
    const store = await createStore();
    const history = await open({}, store);
    await history.addSpans([madeRun(1, { atMs: daysAgo(9) })]);
    await store.execute("insert into settings values ('keepRuns', '360000'), ('keepSpans', '60000')");
    atTime(daysAgo(-2));
    await history.prune();
    expect(await history.listRuns({}, { limit: 1 })).toMatchObject([{ spansKept: true }]);
    const said = [];
    for (const _ of [1, 2]) await open({ warn: (line) => said.push(line) }, store);
    expect(said).toEqual([
      expect.stringMatching(/--keep-runs set to 6 minutes.* now 400 days$/),
      expect.stringMatching(/--keep-spans set to 1 minute,.* now 30 days$/),
    ]);

    await open({ keepSpans: 360_000 }, store);
    await (await open({}, store)).prune();
    expect(await history.listRuns({}, { limit: 1 })).toMatchObject([{ spansKept: false }]);
  });

  it("keeps a run for as long as it is told to keep its spans", async () => {
    const history = await open({ keepSpans: 700 * DAY_MS });
    await history.addSpans([madeRun(1, { atMs: daysAgo(500) })]);
    atTime(daysAgo(-2));
    await history.prune();
    expect(await history.listRuns({}, { limit: 1 })).toMatchObject([{ spansKept: true }]);
  });

  it("grants a claim to one caller, again when its lease runs out, and never once it is done", async () => {
    const store = await createStore();
    const [one, other] = [await open({}, store), await open({}, store)];
    const wanted = { topic: "notice", name: "a" };
    expect((await Promise.all([one.claim(wanted, 1000), other.claim(wanted, 1000)])).sort()).toEqual([false, true]);
    atTime(daysAgo(-1));
    expect(await other.claim(wanted, 1000)).toBe(true);
    await other.endClaim(wanted, { done: true });
    atTime(daysAgo(-1));
    expect(await one.claim(wanted, 1000)).toBe(false);
  });

  it("lends a new series the runs of release 0.1.0, until it has five or the project shows another state", async () => {
    const history = await open();
    const key = { project: "estate", command: "plan", owner: "shop", state: "dev", mode: "normal" };
    const made = (name, { owner, state, mode, ...rest }) =>
      madeRun(name, {
        ...rest,
        resource: { "vcs.owner.name": owner },
        attributes: { "terraform.state.hash": state, "terraform.mode": mode },
      });
    const presumed = async (series, more = {}) =>
      (await history.latestOfSeries(series, { limit: 20, ...more })).filter((run) => run.presumed).length;
    await history.addSpans([1, 2, 3].map((name) => madeRun(name, { atMs: daysAgo(9) })));
    await history.addSpans([made("init", { ...key, command: "init", state: "" })]);
    await history.addSpans([4, 5, 6, 7].map((name) => made(name, { ...key, atMs: daysAgo(2) })));
    expect(await presumed(key)).toBe(3);
    expect(await presumed(key, { certain: true })).toBe(0);
    for (const other of [{ state: "prod" }, { owner: "bank" }, { mode: "-refresh=false" }])
      expect(await presumed({ ...key, ...other })).toBe(0);

    await history.addSpans([made(8, key)]);
    const before = { beforeMs: daysAgo(1) };
    expect([await presumed(key), await presumed(key, before)]).toEqual([0, 3]);
    await history.addSpans([made("prod", { ...key, command: "apply", state: "prod" })]);
    expect(await presumed(key, before)).toBe(0);
    expect((await history.seriesRuns({ command: "plan" })).map(({ runs }) => runs.length)).toEqual([3, 5]);
  });

  it("knows a run of the default branch, which no pull request is", async () => {
    const history = await open();
    const cases = [
      [true, "trunk", "trunk"],
      [false, "main", "trunk"],
      [false, "trunk", "trunk", "7"],
      [true, "main"],
      [undefined, "feature"],
      [undefined, undefined, "trunk"],
    ];
    for (const [at, [expected, branch, usual, change]] of cases.entries()) {
      const resource = { "vcs.ref.head.name": branch, "terraform.default_branch": usual, "vcs.change.id": change };
      await history.addSpans([madeRun(at, { resource })]);
      expect((await history.findRuns(idOf(at)))[0].onDefaultBranch, String(cases[at])).toBe(expected);
    }
  });

  it("does not store a wrapped run again when its log comes from a tailer", async () => {
    const history = await open();
    const atMs = daysAgo(1);
    const walk = (line) => [{ type: "walk", ms: 5, attributes: { "terraform.log.line": line } }];
    await history.addSpans([madeRun("wrapped", { atMs, inside: walk(9), attributes: { "terraform.wrapped": true } })]);
    await history.addSpans([madeRun("copy", { atMs, inside: walk(9) }), madeRun("other", { atMs, inside: walk(12) })]);
    expect((await idsIn(history)).sort()).toEqual(["wrapped", "other"].map(idOf).sort());
  });

  it.each([1, 2, 5])(
    "opens the sample of format %i whole, and finishes the run that was open in it",
    async (format) => {
      const store = await createStore();
      await store.load(sample(format, store.sampleName));
      const history = await open({}, store);
      const { answers, rest } = JSON.parse(sample(format, "expected.json.br"));
      for (const profile of format === 1 ? Object.values(answers.digests) : []) {
        profile.version = 2;
        profile.findings = profile.findings.map(({ kind, key, name, ...rest }) => ({
          ...rest,
          rule: kind,
          cause: { key, name },
        }));
      }
      expect(await answersOf(history)).toMatchObject(answers);
      expect(await history.commandsOfJobs(["job"])).toMatchObject([
        { name: "deploy.sh", result: format === 1 ? "unknown" : "failure" },
      ]);
      const [id] = await history.addSpans(rest.batches);
      expect(await spansIn(history, id)).toHaveLength(rest.spans);
    },
  );

  it("goes on with the runs that waited for a serve alone in the sample of format 5", async () => {
    const store = await createStore();
    await store.load(sample(5, store.sampleName));
    const { waiting, listTokens } = await open({}, store);
    const { sent } = JSON.parse(sample(5, "expected.json.br"));
    expect(await listTokens()).toMatchObject([{ grant: { name: "net", send: true } }]);
    const exported = (await waiting.oldestSpans(MIB)).map(({ value }) => decodeSpansRecord(value).record);
    expect(exported.flatMap(({ runId, spans }) => (runId === sent.ended.id ? spans : []))).toHaveLength(5);

    async function spansFrom({ id: runId }, lines) {
      await waiting.append(lines.map((value) => ({ runId, value, sender: "net" })));
      const row = (await waiting.runsAmong([runId])).get(runId);
      const records = await waiting.records([{ runId, from: row.kept_from, to: row.next }]);
      const run = new HeldRun(row, { detail: "auto", thresholds: DEFAULT_THRESHOLDS });
      const { resent, outputs, deadLetters } = run.apply(records, row.next, { exporting: false }).result;
      expect(deadLetters).toEqual([]);
      return [...resent, ...outputs.map(({ batch }) => batch)].flatMap(({ spans }) => spans);
    }
    // Another build has read its start, so it is sent whole.
    await store.execute("update waiting_runs set remark = 'build=earlier'");
    expect(await spansFrom(sent.open, sent.open.rest)).toHaveLength(5);
    expect(await spansFrom(sent.ended, sent.ended.lines)).toEqual([]);
  });

  it("keeps what waits for a serve alone within its limits of size and age", async () => {
    const { waiting, prune } = await open();
    const ids = ["going on", "given up"].map(idOf);
    await waiting.append(ids.map((runId) => ({ runId, value: "{}", sender: "net" })));
    const progress = ids.map((runId, at) => ({
      runId,
      handled: 2,
      isGoingOn: at === 0,
      remark: "",
      spans: [`${at}`.repeat(10)],
      notices: new Map(),
    }));
    expect(await waiting.saveProgress("no owner", progress)).toBeUndefined();
    await waiting.holdLease("owner");
    expect(await waiting.holdLease("another")).toBeUndefined();
    await waiting.saveProgress("owner", progress);
    expect(await waiting.limitSpans(15)).toBe(1);
    expect((await waiting.oldestSpans(MIB)).map(({ runId }) => runId)).toEqual([ids[1]]);

    const left = async () => [
      (await waiting.records(ids.map((runId) => ({ runId, from: 0, to: 2 })))).length,
      (await waiting.oldestSpans(MIB)).length,
    ];
    const nowMs = Date.now();
    atTime(nowMs + 6 * DAY_MS);
    await prune();
    expect(await left()).toEqual([2, 1]);
    atTime(nowMs + 8 * DAY_MS);
    await prune();
    expect(await left()).toEqual([0, 0]);
  });

  it("refuses the store of a later release, by name", async () => {
    const store = await createStore();
    await open({}, store);
    await store.execute("update settings set value = '999' where name = 'version'");
    await expect(openHistory(store.options)).rejects.toThrow(/from a later tfwalk: it has format 999/);
  });
}

describe("history in SQLite", () => storeSuite(() => sqliteStore(scratchDirectory())));

describeWith(["postgres"], "history in PostgreSQL", () => {
  const postgres = sharedPostgres();
  storeSuite(() => postgresStore(postgres));
});
