// One large log into Kafka: how long it takes, what it takes up there, and what it costs a parser.
import { rmSync, statSync } from "node:fs";
import path from "node:path";
import { median } from "d3-array";
import { execa } from "execa";
import { program } from "../test/support/find-program.ts";
import { createPipeline } from "../test/support/pipeline.ts";
import { until } from "../test/support/server-process.ts";
import { runsOf } from "../test/support/spans.ts";
import { megabytes, PROBED, probe, type Row, seconds, withServers } from "./pipeline-support.ts";

export interface Options {
  /** An unpacked log of one run. */
  log: string;
  /** Pairs of runs, after one that warms the broker up. */
  repeats?: number;
}

const MAX_STORED_SHARE = 0.02;

async function timed(work: () => Promise<{ exitCode?: number; stderr: string }>): Promise<number> {
  const startMs = performance.now();
  const { exitCode, stderr } = await work();
  if (exitCode !== 0) throw new Error(stderr);
  return performance.now() - startMs;
}

export const measure = ({ log, repeats = 3 }: Options): Promise<Row[]> =>
  withServers(async (servers) => {
    const { kafka } = servers;
    const file = path.resolve(log);
    const size = statSync(file).size;
    const [pipeline, trial] = [createPipeline(servers), createPipeline(servers)];
    try {
      const raw = `${trial.prefix}.raw`;
      await kafka.withAdmin((admin) =>
        admin.createTopics({ topics: [{ topic: raw, numPartitions: 4 }], waitForLeaders: false }),
      );
      const kcat = ["-P", "-b", kafka.brokers, "-t", raw, "-z", "gzip", "-l", file];
      const pairs: [number, number][] = [];
      for (let pair = 0; pair <= repeats; pair++) {
        rmSync(path.join(trial.directory, "state"), { recursive: true, force: true });
        const ours = await timed(() => trial.run(["tail", "--once", "--state", "state", file]));
        pairs.push([ours, await timed(() => execa(program("kcat"), kcat))]);
      }
      const [oursMs, kcatMs] = [0, 1].map((side) => median(pairs.slice(1), (pair) => pair[side]));

      const parser = await (await pipeline.parser([], PROBED)).ready();
      const idle = await probe(parser);
      await timed(() => pipeline.run(["tail", "--once", file]));
      await until("the parser", async () => (await parser.metric("tfwalk_run_duration_seconds_count")) > 0, {
        everyMs: 500,
      });
      const cpuMs = (await probe(parser)).cpuMs - idle.cpuMs;
      const [inRecords, inCheckpoints] = [
        await parser.metric('tfwalk_bytes_total{direction="in"'),
        await parser.metric("tfwalk_checkpoint_bytes_total"),
      ];
      await pipeline.exporter();
      const run = await until("the run's span", () => runsOf(pipeline.exported())[0], { everyMs: 500 });
      const [events, spans] = await Promise.all(
        ["logs", "spans"].map((name) => kafka.storedBytes(`${pipeline.prefix}.${name}`)),
      );
      const share = (events + spans) / size;
      const runners = Math.floor((run.endMs - run.startMs) / cpuMs);
      return [
        {
          work: `tail --once of ${megabytes(size)} into Kafka`,
          baseline: `kcat -P -z gzip: ${seconds(kcatMs)}`,
          measured: `${seconds(oursMs)}, ${(oursMs / kcatMs).toFixed(2)} times`,
          target: "no slower",
          holds: oursMs <= kcatMs,
        },
        {
          work: "Bytes stored in Kafka",
          baseline: `the raw log: ${megabytes(size)}`,
          measured: `${megabytes(events)} of events and ${megabytes(spans)} of spans, ${(share * 100).toFixed(2)}%`,
          target: "at most 2%",
          holds: share <= MAX_STORED_SHARE,
        },
        {
          work: "Runners that one parser can serve, if each runs that apply without pause",
          baseline: `the run took ${seconds(run.endMs - run.startMs)}`,
          measured: `${runners} (${seconds(cpuMs)} of processor time; ${megabytes(inCheckpoints)} to Redis for ${megabytes(inRecords)} of records)`,
          target: "none",
          holds: true,
        },
      ];
    } finally {
      await Promise.all([pipeline.close(), trial.close()]);
    }
  });
