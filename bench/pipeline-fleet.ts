// Many runs at once, each written at the pace at which it was recorded, through tailer, Kafka and one parser,
// to an exporter and to one `serve`.
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { topicsOf } from "@tfwalk/stream";
import { max, quantile, sum } from "d3-array";
import { OWN_LOGS } from "../test/support/log-files.ts";
import { createPipeline, idOf } from "../test/support/pipeline.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { KEEP_ALL, serveFleet } from "../test/support/serve.ts";
import { until } from "../test/support/server-process.ts";
import { runsOf, spansOf } from "../test/support/spans.ts";
import { type Load, pacedLogsIn, play, shipAgain } from "./fleet-runners.ts";
import { megabytes, PROBED, probe, type Row, seconds, withServers } from "./pipeline-support.ts";

export interface Options extends Partial<Load> {
  /** A directory of logs, which the runs take in turn. By default the recorded fixtures. */
  logs?: string;
  /**
   * A fleet's runners are other machines. So the logs are first written and tailed with nothing else at work, and what
   * the tailer shipped is then shipped again at that pace, its delay included.
   */
  runnersApart?: boolean;
}

const TARGET_MS = 2000;

/** Notes when each request came, and leaves the reading of it for afterwards. */
export async function startBackend() {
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

/** Writes the logs under a tailer. `beside` is given that work, and is waited for before the tailer is stopped. */
async function playTailed(pipeline, logs, load: Load, beside = async (_playing: Promise<unknown>) => []) {
  const directory = path.join(pipeline.directory, "logs");
  mkdirSync(directory);
  const tailer = await (await pipeline.tailer([directory, "--end-on-stop", "--ship-timeout", "2m"])).ready();
  const playing = play(directory, logs, load);
  const [played, looks] = await Promise.all([playing, beside(playing)]);
  await tailer.stop();
  return { played, looks };
}

/** Gives the function that feeds the pipeline and watches its server. */
async function prepareRunners(pipeline, runners, kafka, logs, load: Load) {
  if (!runners) return (server) => playTailed(pipeline, logs, load, (playing) => watch(server, playing));
  const { played } = await playTailed(runners, logs, load);
  const records = await kafka.read(topicsOf(runners.prefix).logs, { timed: true });
  return async (server) => {
    const shipping = shipAgain(records, kafka.brokers, pipeline.prefix);
    const [laterMs, looks] = await Promise.all([shipping, watch(server, shipping)]);
    return { played: played.map((run) => ({ ...run, startMs: run.startMs + laterMs })), looks };
  };
}

export const measure = ({
  logs: source = OWN_LOGS,
  runs = 500,
  rampMs = 10_000,
  holdMs = 30_000,
  runnersApart,
}: Options = {}): Promise<Row[]> =>
  withServers(async (servers) => {
    const backend = await startBackend();
    const env = { OTEL_EXPORTER_OTLP_PROTOCOL: "http/json", TFWALK_PARTITIONS: "12", TFWALK_SESSION_TIMEOUT: "30s" };
    const postgres = await startPostgres();
    const pipeline = createPipeline({ ...servers, env });
    const runners = runnersApart ? createPipeline({ ...servers, env }) : undefined;
    try {
      const feed = await prepareRunners(pipeline, runners, servers.kafka, pacedLogsIn(source), {
        runs,
        rampMs,
        holdMs,
      });
      const parser = await (await pipeline.parser([], PROBED)).ready();
      const exporter = await (await pipeline.exporter(["--otlp", backend.url])).ready();
      const database = await postgres.createDatabase();
      const server = await (await serveFleet(pipeline, ["--database", database, ...KEEP_ALL], PROBED)).ready();

      const idle = await probe(parser);
      const { played, looks } = await feed(server);
      const runCount = sum(played, ({ log }) => log.runs);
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
          work: `${runs} runs at once through the pipeline, with their runners ${runnersApart ? "apart" : "on the same cores"}`,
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
      await Promise.all([pipeline.close(), runners?.close()]);
      await postgres.stop();
    }
  });
