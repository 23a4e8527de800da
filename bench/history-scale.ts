// What `serve` takes to answer from a large history, on each store.
import { mkdirSync } from "node:fs";
import path from "node:path";
import { greatest, median } from "d3-array";
import { randomLcg, randomNormal } from "d3-random";
import { sql } from "kysely";
import { openPostgres } from "../packages/store/src/history/database/postgres.ts";
import { openSqlite } from "../packages/store/src/history/database/sqlite.ts";
import type { Store } from "../packages/store/src/history/database/store.ts";
import { pairOf } from "../packages/store/src/history/database/text.ts";
import { historyOn } from "../packages/store/src/history/history.ts";
import { historyFile } from "../packages/store/src/history/location.ts";
import { idOf, tracedLog } from "../packages/store/test/history/runs.ts";
import { startProcess } from "../test/support/pipeline.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { startServe } from "../test/support/serve.ts";
import { type Row, seconds } from "./pipeline-support.ts";

const [PROJECTS, RUNS_EACH, TEAMS, CAUSES] = [1000, 100, 20, 50];
const RUNS = PROJECTS * RUNS_EACH;
const SPREAD_MS = 80 * 86_400_000;
const REPEATS = 15;

const projectOf = (number: number): string => `team${number % TEAMS}/project${number}`;
const dateOf = (daysAgo: number): string => new Date(Date.now() - daysAgo * 86_400_000).toISOString().slice(0, 10);

/** Each with the number of runs that it must give. The last two have to look at many runs to find none. */
const LISTS = {
  [`project=${projectOf(70)}`]: 20,
  [`project=${projectOf(70)}&command=plan&result=success&since=30d`]: 20,
  "project=team7/*": 20,
  "project=team*": 20,
  "result=failure&since=7d": 20,
  "where=team=team7": 20,
  "where=service.name=terraform&where=team=team7&result=failure": 20,
  [`commit=${idOf("commit 7").slice(0, 7)}`]: 1,
  "branch=main&where=team=team7": 20,
  "branch=gone": 0,
  [`from=${dateOf(70)}&to=${dateOf(60)}&zone=Australia/Sydney`]: 20,
  "project=(no project)": 0,
  "command=plan&workspace=default&result=cancellation": 0,
  "where=service.name=terraform&where=team=nobody": 0,
};

/** A token's projects and its query, with the number of runs that it must get. */
const SCOPED_LISTS: [projects: string, query: string, count: number][] = [
  ["team7/*", "", 20],
  ["team7/*", "result=failure", 20],
  ["team7/*", "where=team=team8", 0],
  ["team*", "", 20],
  ["nobody/*", "command=plan", 0],
];

/** Each covers every run, and is asked by the server's own token or by a team's. */
const SUMMARIES: [query: string, isOfTeams: boolean][] = [
  ["since=90d", false],
  ["since=90d&by=team", false],
  ["since=90d&branch=main", true],
];

/**
 * One real run is stored and digested as any is. The others are copies of its rows, with 8% noise and 3% failures,
 * and every tenth project gets 30% slower halfway. Each has two fixes, and each failure passes in the next round.
 * They have no spans, which no list, trend or summary reads.
 */
async function fill(store: Store): Promise<void> {
  const history = historyOn(store);
  const [model] = await history.addSpans(tracedLog("estate.terraform-1.15"));
  await history.profileAll();
  const row = await store.db.selectFrom("runs").selectAll().where("id", "=", model).executeTakeFirstOrThrow();
  const tally = JSON.parse(row.tally);
  const savingsMs = { raise_parallelism: 9000, "remove_depends_on:module.app": 4000 };
  const random = randomLcg(1);
  const noise = randomNormal.source(random)(1, 0.08);
  const firstMs = Date.now() - SPREAD_MS;
  for (let round = 0; round < RUNS_EACH; round++) {
    const rows = Array.from({ length: PROJECTS }, (_, number) => {
      const [index, failed] = [round * PROJECTS + number, random() < 0.03];
      const ms = Math.round(60_000 * noise() * (number % 10 === 0 && round >= RUNS_EACH / 2 ? 1.3 : 1));
      return {
        ...row,
        ...{ id: idOf(index), trace_id: idOf(`trace ${index}`), job_id: idOf(`job ${index}`), span_bytes: 0 },
        ...{ project: projectOf(number), workspace: "default", command: "plan" },
        revision: idOf(`commit ${failed ? index + PROJECTS : index}`),
        tally: JSON.stringify({ ...tally, savingsMs, failures: failed ? [[`cause ${index % CAUSES}`]] : undefined }),
        ...{ result: failed ? "failure" : "success", comparable: Number(!failed) },
        ...{
          started_ms: firstMs + Math.round((SPREAD_MS * index) / RUNS),
          duration_ms: ms,
          busy_ms: ms,
          changes_ms: 0,
        },
        attributes: JSON.stringify({ team: `team${number % TEAMS}` }),
      };
    });
    await store.write((db) => db.insertInto("runs").values(rows).execute());
  }
  await store.write(async (db) => {
    const tag = (pair: string, projects: string) =>
      sql`insert into run_attributes (pair, started_ms, run_id)
        select ${pair}, started_ms, id from runs where id <> ${model} and project like ${projects}`.execute(db);
    await tag(pairOf("service.name", "terraform"), "%");
    await tag(pairOf("vcs.ref.head.name", "main"), "%");
    for (let team = 0; team < TEAMS; team++) await tag(pairOf("team", `team${team}`), `team${team}/%`);
    await sql`insert into digests (run_id, finding, digest)
      select id, finding, digest from runs, digests where run_id = ${model} and id <> ${model}`.execute(db);
    await db.deleteFrom("runs").where("id", "=", model).execute();
  });
}

async function ask(name: string, args: string[], home: string): Promise<Row[]> {
  const server = await startServe(["--request-timeout", "2m", ...args], { home });
  async function medianMs(
    route: string,
    isRight: (answer) => boolean,
    repeats = REPEATS,
    headers = {},
  ): Promise<number> {
    const times: number[] = [];
    for (let round = 0; round <= repeats; round++) {
      const began = performance.now();
      const response = await server.get(route, headers);
      const text = await response.text();
      // The first warms the server up.
      if (round > 0) times.push(performance.now() - began);
      if (!response.ok || !isRight(text)) throw new Error(`${name}: ${route} gave ${text.slice(0, 300)}`);
    }
    return median(times);
  }
  try {
    const healthMs = await medianMs("/healthz", Boolean);
    const lists: [string, number][] = [];
    for (const [query, count] of Object.entries(LISTS)) {
      lists.push([query, await medianMs(`/api/runs?${query}`, (text) => JSON.parse(text).runs.length === count)]);
    }
    const scoped: [string, number][] = [];
    const tokens = new Map<string, object>();
    for (const [at, [projects, query, count]] of SCOPED_LISTS.entries()) {
      const create = ["token", "create", `team${at}`, "--projects", projects, "--read", ...args];
      const headers = { authorization: `Bearer ${(await startProcess(create, { home }).child).stdout}` };
      tokens.set(projects, headers);
      const isRight = (text: string) => JSON.parse(text).runs.length === count;
      scoped.push([`${projects} ${query}`.trim(), await medianMs(`/api/runs?${query}`, isRight, REPEATS, headers)]);
    }
    const oneMs = await medianMs(`/api/trends?project=${projectOf(70)}`, (text) => text.includes('"slower"'));
    const allMs = await medianMs("/api/trends", (text) => JSON.parse(text).series.length === PROJECTS, 1);
    const summaries: [string, number][] = [];
    for (const [query, isOfTeams] of SUMMARIES) {
      const isRight = (text: string) => {
        const { runs, failureCount, fixCount, failures } = JSON.parse(text);
        return runs === RUNS && failureCount === CAUSES && fixCount === 2 * PROJECTS && failures[0].passedOnRetry > 0;
      };
      const headers = isOfTeams ? tokens.get("team*") : {};
      summaries.push([
        `${query}${isOfTeams ? ", by a token" : ""}`,
        await medianMs(`/api/summary?${query}`, isRight, 3, headers),
      ]);
    }
    const [summaryQuery, summaryMs] = greatest(summaries, ([, ms]) => ms);
    const row = (work: string, ms: number): Row => ({
      work: `${name}: ${work}`,
      baseline: `/healthz: ${healthMs.toFixed(1)} ms`,
      measured: `${ms.toFixed(0)} ms`,
      target: "under 10 times, plus 100 ms",
      holds: ms < 10 * healthMs + 100,
    });
    function slowest(what: string, times: [string, number][]): Row {
      const [query, ms] = times.reduce((a, b) => (b[1] > a[1] ? b : a));
      return row(`the slowest of ${times.length} ${what}, \`${query}\``, ms);
    }
    return [
      row(`one project's runs, of ${RUNS.toLocaleString("en")}`, lists[0][1]),
      slowest("filtered lists", lists),
      slowest("lists by a team's token", scoped),
      row("one project's trend", oneMs),
      { ...row(`the trends of all ${PROJECTS.toLocaleString("en")}`, allMs), measured: seconds(allMs), target: "none" },
      {
        ...row(`the slowest of ${summaries.length} summaries of all runs, \`${summaryQuery}\``, summaryMs),
        ...{ measured: seconds(summaryMs), target: "under 2 s", holds: summaryMs < 2000 },
      },
    ];
  } finally {
    await server.stop();
  }
}

export async function measure({ directory }): Promise<Row[]> {
  const state = path.join(directory, "scale");
  mkdirSync(state);
  const sqlite = await openSqlite(historyFile(state));
  await fill(sqlite);
  await sqlite.shrink();
  await sqlite.db.destroy();
  const local = await ask("SQLite", ["--state", state], state);

  const server = await startPostgres();
  try {
    const url = await server.createDatabase();
    const postgres = await openPostgres(url);
    await fill(postgres).finally(() => postgres.db.destroy());
    // What autovacuum does within a minute.
    await server.query(url, "vacuum analyze");
    return [...local, ...(await ask("PostgreSQL", ["--database", url], state))];
  } finally {
    await server.stop();
  }
}
