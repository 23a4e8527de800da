// One suite for both stores.
import { readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import { rankedFixes } from "@tfwalk/analysis/summary";
import { renderSummary, summaryMarkdown } from "@tfwalk/present/overview";
import { tallyOf } from "@tfwalk/present/overview/tally";
import { change } from "@tfwalk/present/overview/words";
import { openHistory } from "@tfwalk/store/history";
import { checked, SUMMARY } from "@tfwalk/store/query";
import { sum } from "d3-array";
import { describe, expect, it, onTestFinished } from "vitest";
import { idOf, madeRun, tracedLog } from "../packages/store/test/history/runs.ts";
import { program } from "./support/find-program.ts";
import { postgresStore, sqliteStore } from "./support/history-stores.ts";
import { describeWith } from "./support/programs.ts";
import { KEEP_ALL, startServe } from "./support/serve.ts";
import { sharedPostgres } from "./support/shared-servers.ts";
import { scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";

const EVER = { since: "36500d" };
const FOR_EVER = { keepRuns: 1e15, keepSpans: 1e15 };
const daysAgo = (days) => Date.now() - days * 86_400_000;
const summaryOf = (history, given = {}) => SUMMARY.answer(history, checked(SUMMARY.parameters, given));
const stored = (format, name) =>
  brotliDecompressSync(readFileSync(new URL(`fixtures/formats/history-${format}/${name}`, import.meta.url)));

const failed = (name, error, more = {}) => {
  const run = madeRun(name, { result: "failure", ...more });
  run.spans[0].error = error;
  return run;
};

/** A run that waits for a variable at a prompt, which has a fix. */
const prompted = (name, more = {}) =>
  madeRun(name, {
    ms: 10_000,
    inside: [{ type: "step", name: "prompt", ms: 8000, attributes: { "terraform.step": "variable_prompt" } }],
    ...more,
  });

function summarySuite(createStore) {
  async function open(options = {}, store = undefined) {
    const history = await openHistory({ ...(store ?? (await createStore())).options, ...options });
    onTestFinished(() => history.close());
    return history;
  }

  it("adds up 30 days by project or attribute, against the 30 before", async () => {
    const history = await open();
    const run = (project, team, days, ms) =>
      madeRun(`${project} ${days}`, { project, atMs: daysAgo(days), ms, resource: { team } });
    await history.addSpans([
      ...[run("a", "web", 1, 1000), run("a", "web", 29, 2000), run("b", "web", 2, 4000), run("c", undefined, 2, 500)],
      ...[run("a", "web", 31, 700), run("gone", "data", 59, 300), run("a", "web", 61, 9000)],
    ]);
    const times = ({ groups }) => groups.map(({ name, runs, totalMs, beforeMs }) => [name, runs, totalMs, beforeMs]);
    expect(times(await summaryOf(history))).toEqual([
      ["b", 1, 4000, 0],
      ["a", 2, 3000, 700],
      ["c", 1, 500, 0],
      ["gone", 0, 0, 300],
    ]);
    expect(times(await summaryOf(history, { by: "team" }))).toEqual([
      ["web", 3, 7000, 700],
      [undefined, 1, 500, 0],
      ["data", 0, 0, 300],
    ]);
    expect(times(await summaryOf(history, { where: "team=web", since: "20d", by: "command" }))).toEqual([
      ["plan", 2, 5000, 2700],
    ]);
    expect(await summaryOf(history, { limit: 1 })).toMatchObject({
      ...{ runs: 4, totalMs: 7500, beforeMs: 1000, wallTimePartsMs: { startup: 7500 }, notes: [] },
      rest: { groups: 3, runs: 3, totalMs: 3500, beforeMs: 1000 },
    });
    expect((await summaryOf(history, { by: "constructor" })).notes).toEqual([expect.stringContaining("no value")]);
  });

  it("says when history covers only a part of the period before", async () => {
    const history = await open();
    await history.addSpans([1, 2, 33].map((days) => madeRun(days, { atMs: daysAgo(days) })));
    expect((await summaryOf(history)).notes).toEqual([
      expect.stringContaining("only the last 10% of the period before"),
    ]);
    for (const since of ["17d", "40d"]) expect((await summaryOf(history, { since })).notes).toEqual([]);
  });

  it("groups failures by cause, and marks those after which the same series and commit passed", async () => {
    const history = await open();
    const at = (project, commit, days, more = {}) => ({
      ...{ project, atMs: daysAgo(days), resource: { "vcs.ref.head.revision": commit }, ...more },
    });
    const exists = (name) => `creating ${name}: RequestID: ${idOf(name)}, EntityAlreadyExists: ${name} exists`;
    await history.addSpans([
      ...[failed("retried", exists("role"), at("a", "1", 9)), madeRun("passed", at("a", "1", 8))],
      ...[failed("mended", exists("user"), at("a", "2", 7)), madeRun("next commit", at("a", "3", 6))],
      ...[madeRun("earlier", at("b", "1", 6)), failed("last", exists("group"), at("b", "1", 5, { workspace: "prod" }))],
      madeRun("other workspace", at("b", "1", 4, { workspace: "test" })),
      madeRun("other command", at("b", "1", 4, { workspace: "prod", command: "validate" })),
      ...[failed("long", "no room", at("d", "1", 5, { ms: 2 * 86_400_000 })), madeRun("beside it", at("d", "1", 4))],
      ...[failed("no commit", "no room", at("c", undefined, 3)), madeRun("none either", at("c", undefined, 2))],
    ]);
    for (const given of [{}, { result: "failure" }]) {
      expect((await summaryOf(history, given)).failures).toMatchObject([
        { title: "EntityAlreadyExists", runs: 3, projects: ["a", "b"], passedOnRetry: 1, lastRunId: idOf("last") },
        { title: "no room", runs: 2, passedOnRetry: 0 },
      ]);
    }
  });

  it("ranks fixes by their saving over all runs, and drops one only when runs that could show it do not", async () => {
    const history = await open();
    let day = 29;
    const next = (project, more = {}) => ({ project, atMs: daysAgo(day--), ...more });
    const make = (project, pattern) =>
      [...pattern].map((sign, at) => (sign === "x" ? prompted : madeRun)(`${project} ${at}`, next(project)));
    await history.addSpans([
      ...[
        ...make("always", "xxx"),
        ...make("mended", "xxxx-"),
        ...make("at times", "x--x--"),
        ...make("over", "x-x--"),
      ],
      ...make("unproven", "x"),
      madeRun("failed", next("unproven", { result: "failure" })),
      madeRun("other command", next("unproven", { command: "init" })),
      madeRun("proposed", next("unproven", { resource: { "vcs.change.id": "7" } })),
    ]);
    const { fixes } = await summaryOf(history);
    expect(fixes.map(({ id, project, runs, savingMs }) => [id, project, runs, savingMs])).toEqual([
      ["pass_variable", "always", 3, 24_000],
      ["pass_variable", "at times", 2, 16_000],
      ["pass_variable", "unproven", 1, 8000],
    ]);
    expect(fixes[0]).toMatchObject({ lastRunId: idOf("always 2"), text: expect.stringContaining("-var") });
  });

  it("answers the same once spans have expired, and without a run that is forgotten", async () => {
    const store = await createStore();
    const runs = [...tracedLog("failure.terraform-1.15"), prompted("slow", { atMs: daysAgo(1) })];
    const [whole, small] = [await open(FOR_EVER), await open({ ...FOR_EVER, maxSpansSize: 1 }, store)];
    for (const history of [whole, small]) await history.addSpans(runs);
    await small.prune();
    expect((await small.listRuns({}, { limit: 9 })).map(({ spansKept }) => spansKept)).toEqual([false, false]);
    const given = { ...EVER, to: new Date().toISOString() };
    const summary = await summaryOf(small, given);
    expect(summary).toEqual(await summaryOf(whole, given));
    expect(summary).toMatchObject({ failures: [{ title: "local-exec provisioner error" }], fixCount: 1, notes: [] });
    await small.forget([idOf("slow")]);
    expect(await summaryOf(small, given)).toMatchObject({ runs: 1, fixes: [] });
  });

  it.each([1, 2])("counts the runs of format %i as far as they allow, and says what it could not", async (format) => {
    for (const [spansGone, fixes] of [
      [false, 1],
      [true, 4],
    ]) {
      const store = await createStore();
      await store.load(stored(format, store.sampleName));
      if (spansGone) await store.execute("delete from spans; update runs set span_bytes = 0");
      const summary = await summaryOf(await open({}, store), EVER);
      expect(summary).toMatchObject({
        ...{ runs: 4, failed: 1, failures: [{ title: "local-exec provisioner error", runs: 1 }] },
        uncounted: { parts: 0, failures: 0, fixes },
        notes: [expect.stringContaining(`leaves out the fixes of ${fixes} run`)],
      });
      expect(sum(Object.values(summary.wallTimePartsMs))).toBe(summary.totalMs);
    }
  });

  it("still counts the time of a run whose tally is damaged", async () => {
    const store = await createStore();
    const history = await open({}, store);
    await history.addSpans([failed("damaged", "no room")]);
    await store.execute(`update runs set tally = '{"version":1,"partsMs":{"other":"x"}}'`);
    expect(await summaryOf(history)).toMatchObject({
      wallTimePartsMs: { unknown: 1000 },
      uncounted: { parts: 1, failures: 1, fixes: 1 },
    });
  });
}

describe("a summary on SQLite", () => summarySuite(() => sqliteStore(scratchDirectory())));

describeWith(["postgres"], "a summary on PostgreSQL", () => {
  const postgres = sharedPostgres();
  summarySuite(() => postgresStore(postgres));
});

it("never counts more saving in a run than the run took", () => {
  const fixes = [3000, 8000, 7000].map((savingMs, at) => ({ id: `fix ${at}`, savingMs, text: { parts: [] } }));
  const { tally } = tallyOf({ fixes, findings: [], durationMs: 10_000 }, {});
  expect(tally.savingsMs).toEqual({ "fix 1": 8000, "fix 2": 2000, "fix 0": 0 });
});

it.each([
  ["normal", "-refresh=false", ["raise_parallelism"]],
  ["-destroy", "-destroy -refresh=false", ["raise_parallelism"]],
  ["-target:1a", "-refresh=false -target:1a", ["raise_parallelism"]],
  ["normal", "-refresh=false -target:1a", ["skip_refresh", "raise_parallelism"]],
])("drops the advice to skip the refresh of %s, and no other, once %s does the same work", (before, after, left) => {
  const run = (mode, startedAtMs, savingsMs) => ({
    ...{ project: "a", series: "a\tplan", mode, startedAtMs, comparable: true, tally: { savingsMs } },
  });
  const fixes = rankedFixes([run(before, 1, { skip_refresh: 9, raise_parallelism: 5 }), run(after, 2, {})]);
  expect(fixes.map(({ id }) => id)).toEqual(left);
});

it("gives a change its sign, unless it rounds to nothing", () => {
  const changes = [500, 999, 1001, 1500].map((totalMs) => change({ totalMs, beforeMs: 1000 }));
  expect(changes).toEqual(["-50%", "0%", "0%", "+50%"]);
});

it("refuses to group by an attribute whose values history does not have", () => {
  expect(() => checked(SUMMARY.parameters, { by: "host.name" })).toThrow("not group by it");
});

describeWith(["terraform"], "a summary of real applies", () => {
  it("gives a depends_on its line in its own directory, and drops it once it is removed", async () => {
    const [state, cwd] = [scratchDirectory(), scratchDirectory()];
    const main = (wait) => `module "db" { source = "./m" }\nmodule "app" {\n  source = "./m"\n  ${wait}\n}\n`;
    const slow = `triggers_replace = timestamp()\n  provisioner "local-exec" { command = "sleep 2" }`;
    writeFiles(cwd, { "m/main.tf": `resource "terraform_data" "slow" {\n  ${slow}\n}\n` });
    async function run(wait, ...args) {
      writeFiles(cwd, { "main.tf": main(wait) });
      expect((await tfwalk(["run", "--state", state, "--", program("terraform"), ...args], { cwd })).exitCode).toBe(0);
    }
    async function fixIn(directory) {
      const { stdout } = await tfwalk(["summary", "--json", "--state", state], { cwd: directory });
      return JSON.parse(stdout).fixes.find(({ id }) => id === "remove_depends_on:module.app");
    }
    await run("", "init");
    await run("depends_on = [module.db]", "apply", "-auto-approve");
    expect(await fixIn(cwd)).toMatchObject({ runs: 1, source: { file: "main.tf", line: 4 } });
    expect(await fixIn(state)).not.toHaveProperty("source");
    await run("", "apply", "-auto-approve");
    expect(await fixIn(cwd)).toBeUndefined();
  });
});

it("prints the same from a state directory and from a server, and keeps a log's text as text", async () => {
  const state = scratchDirectory();
  const history = await openHistory({ state });
  await history.addSpans([failed("a", "<img> \u001b[2J @all", { project: "**a** | ##[error]" }), prompted("b")]);
  const summary = await summaryOf(history);
  await history.close();
  expect(renderSummary(summary, { width: 100, color: false })).not.toMatch(/##\[|\p{Cc}(?<!\n)/u);
  expect(summaryMarkdown(summary).replace(/`[^`]*`/g, "")).not.toMatch(/<img|@all|\*\*a/);
  const twice = { ...summary, fixes: [...summary.fixes, ...summary.fixes] };
  expect([summary, twice].map((each) => summaryMarkdown(each).includes("do not add up"))).toEqual([false, true]);

  const server = await startServe(["--state", state, ...KEEP_ALL], { home: state });
  onTestFinished(() => server.kill());
  const to = ["--to", new Date().toISOString()];
  const ask = (...args) => tfwalk(["summary", "--state", state, ...to, ...args], { cwd: state });
  const [local, remote] = [await ask(), await ask("--server", server.url)];
  expect(local.stdout).toMatch(/^2 runs took 11s, and 1 failed.*Failures, by cause.*8s over 1 run of estate/s);
  expect(remote.stdout).toBe(local.stdout);
  expect((await ask("--limit", "0")).exitCode).toBe(2);
});
