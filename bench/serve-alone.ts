// Many runs at once, each sent over HTTP at the pace at which it was recorded, to one `serve` with no Kafka.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { LogReader } from "@tfwalk/log";
import { openHistory } from "@tfwalk/store/history";
import { encodeEvents } from "@tfwalk/stream";
import { RECORDS_ROUTE, RECORDS_TYPE } from "@tfwalk/stream/http-protocol";
import { max, quantile, range, sum } from "d3-array";
import { OWN_LOGS } from "../test/support/log-files.ts";
import { createPipeline } from "../test/support/pipeline.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { grantOf, tokenIn } from "../test/support/records.ts";
import { KEEP_ALL, serveFleet } from "../test/support/serve.ts";
import { until } from "../test/support/server-process.ts";
import { pacedLogsIn, TICK_MS } from "./fleet-runners.ts";
import { startBackend } from "./pipeline-fleet.ts";
import { megabytes, type Row, seconds } from "./pipeline-support.ts";

export interface Options {
  /** A directory of logs, which the runs take in turn. By default the recorded fixtures. */
  logs?: string;
  /** How many runs are at work at once. Each is tried in turn, on each database, until one is too many. */
  loads: number[];
}

const TARGET_MS = 2000;
/** Between two requests of a runner. */
const SEND_MS = 500;
const [RAMP_MS, HOLD_MS] = [10_000, 30_000];
const TEAMS = 10;

/** What a runner sends in each of its requests. Logs are read here, once, since runners are other machines. */
function requestsOf({ name, bytes, pace }): { name: string; runId: string; requests: string[][] } {
  const reader = new LogReader({ source: name });
  const origin = { context: { resource: { "terraform.project": "PROJECT" }, supervised: true }, writtenAtMs: 0 };
  const requests: string[][] = [];
  for (let [tick, read] = [0, 0]; read < bytes.length; ) {
    tick += SEND_MS / TICK_MS;
    const due = pace[tick] ?? bytes.length;
    const batches = reader.push(bytes.subarray(read, due));
    if (due === bytes.length) batches.push(...reader.finish());
    else batches.push(...reader.heartbeat((tick - pace.indexOf(due)) * TICK_MS));
    requests.push(batches.flatMap((batch) => encodeEvents(batch, origin)));
    read = due;
  }
  return { name, runId: JSON.parse(requests.flat()[0]).runId, requests };
}

/** Gives the status. `fetch` would take a good part of the cores that are being measured. */
async function postRecords(url: string, token: string, values: string[]): Promise<number> {
  const headers = { authorization: `Bearer ${token}`, "content-type": RECORDS_TYPE, "content-encoding": "gzip" };
  const sending = request(url + RECORDS_ROUTE, { method: "POST", headers }).end(
    gzipSync(values.join("\n"), { level: 1 }),
  );
  const [response] = await once(sending, "response").catch(() => []);
  return response?.resume().statusCode ?? 0;
}

/** Of a process and its children, from Linux's /proc. */
function usageOf(pid: number): { cpuMs: number; peakBytes: number } {
  const read = (name: string) => readFileSync(`/proc/${pid}/${name}`, "utf8");
  const children = (read(`task/${pid}/children`).match(/\d+/g) ?? []).map(Number).map(usageOf);
  const ticks = read("stat").split(") ")[1].split(" ").slice(11, 15);
  return {
    cpuMs: 10 * sum(ticks, Number) + sum(children, ({ cpuMs }) => cpuMs),
    peakBytes:
      1024 * Number(/VmHWM:\s*(\d+)/.exec(read("status"))?.[1] ?? 0) + sum(children, ({ peakBytes }) => peakBytes),
  };
}

/** Keeps one run after another at work. One request is under way at a time, and has all that is due. */
async function runner(send, logs, played, untilMs: number, team: number): Promise<void> {
  while (Date.now() < untilMs) {
    const { name, runId, requests } = logs[played.length % logs.length];
    const run = { id: randomBytes(16).toString("hex"), startMs: Date.now(), lengthMs: requests.length * SEND_MS };
    played.push(run);
    const own = (value: string) =>
      value
        .replaceAll(runId, run.id)
        .replace('"PROJECT"', JSON.stringify(`team-${team}/${name}`))
        .replace('"writtenAtMs":0', `"writtenAtMs":${Date.now()}`);
    for (let sent = 0; sent < requests.length; ) {
      await sleep(Math.max(0, run.startMs + (sent + 1) * SEND_MS - Date.now()));
      // What is left at the end is sent at once, and is not watched.
      const due =
        Date.now() > untilMs ? requests.length : Math.max(sent + 1, Math.floor((Date.now() - run.startMs) / SEND_MS));
      const values = requests.slice(sent, due).flat().map(own);
      if (values.length === 0 || (await send(values)) === 200) sent = due;
      else await sleep(1000);
    }
  }
}

/**
 * Asks for the live view every second, as a page does. A run's age is how far its clock there is behind the runner's,
 * so it includes the runner's own pause. One that is missing is as old as it is.
 */
async function watch(server, played, untilMs: number) {
  const looks: { running: number; agesMs: number[] }[] = [];
  while (await sleep(1000, Date.now() + 1000 < untilMs)) {
    const { runs } = await server.json("/api/live");
    const [shown, nowMs] = [new Map<string, number>(runs.map(({ id, elapsedMs }) => [id, elapsedMs])), Date.now()];
    const going = played.filter(({ startMs, lengthMs }) => nowMs < startMs + lengthMs - SEND_MS);
    looks.push({
      running: runs.filter(({ status }) => status === "running").length,
      agesMs: going.map(({ id, startMs }) => nowMs - startMs - (shown.get(id) ?? 0)),
    });
  }
  return looks;
}

async function measureLoad(logs, runs: number, postgres): Promise<Row> {
  const [pipeline, backend] = [createPipeline({}), await startBackend()];
  const store = postgres
    ? { database: await postgres.createDatabase() }
    : { state: path.join(pipeline.directory, "state") };
  const history = await openHistory(store);
  try {
    const tokens = [];
    for (const team of range(TEAMS)) tokens.push(await tokenIn(store, grantOf(`team-${team}`)));
    const flags = [...Object.entries(store).flatMap(([name, value]) => [`--${name}`, value]), "--otlp", backend.url];
    const server = await (await serveFleet(pipeline, [...flags, ...KEEP_ALL])).ready();

    const [played, beginMs] = [[], Date.now()];
    let requests = 0;
    const playing = Promise.all(
      range(runs).map(async (index) => {
        function send(values: string[]) {
          requests++;
          return postRecords(server.url, tokens[index % TEAMS], values);
        }
        await sleep((index * RAMP_MS) / runs);
        await runner(send, logs, played, beginMs + RAMP_MS + HOLD_MS, index % TEAMS);
      }),
    );
    const watching = watch(server, played, beginMs + RAMP_MS + HOLD_MS);
    await sleep(RAMP_MS);
    const [before, fromMs] = [usageOf(server.child.pid), Date.now()];
    const looks = await watching;
    const busy = usageOf(server.child.pid);
    const cores = (busy.cpuMs - before.cpuMs) / (Date.now() - fromMs);
    await playing;
    const storedCount = async () => (await history.storedAmong(played.map(({ id }) => id))).size;
    // What is still missing after this is reported as lost.
    await until("serve", async () => (await storedCount()) >= played.length, { everyMs: 500 }).catch(() => {});
    const stored = await storedCount();
    const ages = looks.flatMap(({ agesMs }) => agesMs);
    return {
      work: `${runs} runs at once, sent to one serve alone on ${postgres ? "PostgreSQL" : "SQLite"}`,
      baseline: `${played.length} runs in all, ${requests} requests; at most ${max(looks, ({ running }) => running)} shown as running at once`,
      measured: `${stored} stored; the live view ${seconds(quantile(ages, 0.5))} old at the median, ${seconds(quantile(ages, 0.99))} at the 99th percentile; ${cores.toFixed(2)} cores, ${megabytes(busy.peakBytes)} at the peaks of its processes`,
      target: "each stored; 99% of the live view at most 2 s old",
      holds: stored === played.length && quantile(ages, 0.99) <= TARGET_MS,
    };
  } finally {
    backend.stop();
    await history.close();
    await pipeline.close();
  }
}

export async function measure({ logs: source = OWN_LOGS, loads }: Options): Promise<Row[]> {
  const logs = pacedLogsIn(source)
    .filter(({ runs }) => runs === 1)
    .map(requestsOf);
  const [rows, postgres]: [Row[], Awaited<ReturnType<typeof startPostgres>>] = [[], await startPostgres()];
  try {
    for (const database of [undefined, postgres]) {
      for (const runs of loads) {
        rows.push(await measureLoad(logs, runs, database));
        console.error(`${rows.at(-1).work}: ${rows.at(-1).measured}`);
        if (!rows.at(-1).holds) break;
      }
    }
    return rows;
  } finally {
    await postgres.stop();
  }
}
