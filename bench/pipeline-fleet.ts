// Many runs at once, each written at the pace at which it was recorded, through tailer, Kafka and one parser,
// to an exporter and to one `serve`.
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, writeSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { LogReader } from "@tfwalk/tflog";
import { max, quantile, sum } from "d3-array";
import { logsIn, OWN_LOGS } from "../test/support/log-files.ts";
import { createPipeline, idOf } from "../test/support/pipeline.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { KEEP_ALL, serveFleet } from "../test/support/serve.ts";
import { until } from "../test/support/server-process.ts";
import { runsOf, spansOf } from "../test/support/spans.ts";
import { megabytes, PROBED, probe, type Row, seconds, withServers } from "./pipeline-support.ts";

export interface Options {
  /** A directory of logs, which the runs take in turn. By default the recorded corpus. */
  logs?: string;
  runs?: number;
  /** The runs begin evenly over this time. Each is begun again when it ends, so that all are at work together. */
  rampMs?: number;
  /** How long all of them are kept at work. */
  holdMs?: number;
}

const TARGET_MS = 2000;
const TICK_MS = 20;
const STAMP = /^(?:\{.*"@timestamp":")?(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d{3})?)/;

/** How many bytes of a log had been written by each tick of its run. The zone is ignored: it is the same throughout. */
function paceOf(bytes: Buffer): number[] {
  const ends: number[] = [];
  let firstMs: number | undefined;
  let offset = 0;
  for (const line of bytes.toString("latin1").split(/(?<=\n)/)) {
    const [, year, month, day, time] = STAMP.exec(line) ?? [];
    if (time) {
      const ms = Date.parse(`${year}-${month}-${day}T${time}Z`);
      firstMs ??= ms;
      while (ends.length < (ms - firstMs) / TICK_MS) ends.push(offset);
    }
    offset += line.length;
  }
  return [...ends, offset];
}

function runsIn(bytes: Buffer): number {
  const reader = new LogReader({ source: "" });
  reader.push(bytes);
  return reader.stats.runs;
}

/** Writes the runs, each to a file of its own, and gives when each began. */
async function play(directory: string, logs, { runs, rampMs, holdMs }: Required<Omit<Options, "logs">>) {
  const played = [];
  const beginMs = Date.now();
  const begin = (startMs: number) => {
    const log = logs[played.length % logs.length];
    const file = path.join(directory, `${played.length}.log`);
    played.push({ log, file, startMs, written: 0 });
    return played.at(-1);
  };
  let runners = Array.from({ length: runs }, (_, index) => begin(beginMs + (index * rampMs) / runs));
  while (runners.length > 0) {
    runners = runners.flatMap((run) => {
      const { bytes, pace } = run.log;
      const tick = Math.floor((Date.now() - run.startMs) / TICK_MS);
      if (tick < 0) return [run];
      const due = pace[tick] ?? bytes.length;
      run.descriptor ??= openSync(run.file, "a");
      if (due > run.written) run.written += writeSync(run.descriptor, bytes, run.written, due - run.written);
      if (run.written < bytes.length) return [run];
      closeSync(run.descriptor);
      return Date.now() < beginMs + rampMs + holdMs ? [begin(Date.now())] : [];
    });
    await sleep(TICK_MS);
  }
  return played;
}

/** Notes when each request came, and leaves the reading of it for afterwards. */
async function startBackend() {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ bytes: await buffer(request), atMs: Date.now() });
    response.writeHead(200, { "content-type": "application/json" }).end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    stop: () => server.close().closeAllConnections(),
  };
}

/** Asks for the live view every second, as a page does. An age is by the view's own account, plus the wait for it. */
async function watch(server, work: Promise<unknown>) {
  const looks = [];
  const over = work.then(() => true);
  while (!(await Promise.race([over, sleep(1000, false)]))) {
    const askedMs = performance.now();
    const running = (await server.json("/api/live")).runs.filter(({ status }) => status !== "ended");
    const waitedMs = performance.now() - askedMs;
    looks.push({ running: running.length, agesMs: running.map(({ ageMs }) => ageMs + waitedMs) });
  }
  return looks;
}

export const measure = ({ logs: source, runs = 500, rampMs = 10_000, holdMs = 30_000 }: Options = {}): Promise<Row[]> =>
  withServers(async (servers) => {
    const logs = logsIn(source ?? OWN_LOGS).map((log) => ({
      ...log,
      pace: paceOf(log.bytes),
      runs: runsIn(log.bytes),
    }));
    const backend = await startBackend();
    const env = { OTEL_EXPORTER_OTLP_PROTOCOL: "http/json", TFWALK_PARTITIONS: "12", TFWALK_SESSION_TIMEOUT: "30s" };
    const postgres = await startPostgres();
    const pipeline = createPipeline({ ...servers, env });
    try {
      const directory = path.join(pipeline.directory, "logs");
      mkdirSync(directory);
      const parser = await (await pipeline.parser([], PROBED)).ready();
      const exporter = await (await pipeline.exporter(["--otlp", backend.url])).ready();
      const database = await postgres.createDatabase();
      const server = await (await serveFleet(pipeline, ["--database", database, ...KEEP_ALL], PROBED)).ready();
      const tailer = await (await pipeline.tailer([directory, "--end-on-stop", "--ship-timeout", "2m"])).ready();

      const idle = await probe(parser);
      const playing = play(directory, logs, { runs, rampMs, holdMs });
      const [played, looks] = await Promise.all([playing, watch(server, playing)]);
      const runCount = sum(played, ({ log }) => log.runs);
      await tailer.stop();
      await until("the parser", async () => (await parser.metric("tfwalk_run_duration_seconds_count")) >= runCount);
      const busy = await probe(parser);
      const produced = await parser.metric("tfwalk_spans_total");
      await until("the exporter", async () => (await exporter.metric("tfwalk_spans_total")) >= produced);
      const storedCount = async () => Number((await postgres.query(database, "select count(*) from runs"))[0].count);
      // What is still missing after this is reported as lost.
      await until("serve", async () => (await storedCount()) >= runCount, { everyMs: 500 }).catch(() => {});
      const [stored, served] = [await storedCount(), await probe(server)];

      const arrivals = new Map<string, number>();
      for (const { bytes, atMs } of backend.requests.toReversed()) {
        for (const span of spansOf(String(bytes))) arrivals.set(idOf(span), atMs);
      }
      const expected = await pipeline.traced(played.map(({ file }) => file));
      // `trace` takes the files in order, so their runs' spans are in that order too.
      const roots = expected.filter(({ type }) => type === "run");
      const shiftOf = new Map<string, number>();
      for (const { log, startMs } of played) {
        const own = roots.splice(0, log.runs);
        for (const { traceId } of own) shiftOf.set(traceId, startMs - own[0].startMs);
      }
      const lost = expected.filter((span) => !arrivals.has(idOf(span))).length;
      // A vertex that was left unfinished has no last line.
      const delays = expected
        .filter(({ type, attributes }) => type === "vertex" && attributes["terraform.outcome"] !== "unfinished")
        .map((span) => (arrivals.get(idOf(span)) ?? Number.POSITIVE_INFINITY) - span.endMs - shiftOf.get(span.traceId));
      const inTime = delays.filter((ms) => ms <= TARGET_MS).length / delays.length;
      const runMs = sum(runsOf(expected), ({ startMs, endMs }) => endMs - startMs);
      const ages = looks.flatMap(({ agesMs }) => agesMs);
      const cpuMs = busy.cpuMs - idle.cpuMs;
      return [
        {
          work: `${runs} runs at once through the pipeline, at their recorded pace`,
          baseline: `${runCount} runs in all, ${megabytes(sum(played, ({ written }) => written))}, ${expected.length} spans`,
          measured: `${lost} lost; ${(inTime * 100).toFixed(2)}% in time; median ${seconds(quantile(delays, 0.5))}, 99th percentile ${seconds(quantile(delays, 0.99))}`,
          target: "none lost; 99% of vertex spans within 2 s of their last line",
          holds: lost === 0 && inTime >= 0.99,
        },
        {
          work: "The same runs through one serve",
          baseline: `at most ${max(looks, ({ running }) => running)} shown as running at once`,
          measured: `${stored} of ${runCount} stored; the live view ${seconds(quantile(ages, 0.99))} old at the 99th percentile; ${seconds(served.cpuMs)} of processor time, ${megabytes(served.peakBytes)} at its peak`,
          target: "each stored once; 99% of what is shown at most 2 s old",
          holds: stored === runCount && quantile(ages, 0.99) <= TARGET_MS,
        },
        {
          work: "Runners that one parser can serve, if each runs those without pause",
          baseline: `${seconds(runMs)} of runs`,
          measured: `${Math.floor(runMs / cpuMs)} (${seconds(cpuMs)} of processor time, ${megabytes(busy.rssBytes)} resident)`,
          target: "none",
          holds: true,
        },
      ];
    } finally {
      backend.stop();
      await pipeline.close();
      await postgres.stop();
    }
  });
