// Several large logs wait in Kafka, so that one parser reads them side by side as fast as it can.
import { statSync, symlinkSync } from "node:fs";
import path from "node:path";
import { createPipeline } from "../test/support/pipeline.ts";
import { until } from "../test/support/server-process.ts";
import { megabytes, PROBED, probe, type Row, seconds, withServers } from "./pipeline-support.ts";

const TARGET_BYTES = 400e6;
const RUNS = 6;

/** `nodeArguments` and `env` are the parser's own. */
export const parserUsage = (log: string, { nodeArguments = [], env = {} } = {}) =>
  withServers(async (servers) => {
    // Enough partitions that the runs seldom share one, which would make it easier.
    const pipeline = createPipeline({ ...servers, env: { TFWALK_PARTITIONS: "60", TFWALK_SESSION_TIMEOUT: "30s" } });
    try {
      const shipments = Array.from({ length: RUNS }, async (_, index) => {
        // A run's id comes from its file's path.
        symlinkSync(log, path.join(pipeline.directory, `${index}.log`));
        const { exitCode, stderr } = await pipeline.run(["tail", "--once", "--state", `${index}`, `${index}.log`]);
        if (exitCode !== 0) throw new Error(stderr);
      });
      await Promise.all(shipments);
      const options = { env, nodeArguments: [...nodeArguments, ...PROBED.nodeArguments] };
      const parser = await (await pipeline.parser([], options)).ready();
      await until("the parser", async () => (await parser.metric("tfwalk_run_duration_seconds_count")) === RUNS, {
        everyMs: 1000,
        timeoutMs: 600_000,
      });
      return await probe(parser);
    } finally {
      await pipeline.close();
    }
  });

export async function measure({ log }: { log: string }): Promise<Row[]> {
  const { peakBytes, cpuMs } = await parserUsage(log);
  return [
    {
      work: `Peak memory of a parser that reads ${RUNS} large logs at once`,
      baseline: `${RUNS} logs of ${megabytes(statSync(log).size)}`,
      measured: `${megabytes(peakBytes)} (${seconds(cpuMs)} of processor time)`,
      target: "400 MB",
      holds: peakBytes <= TARGET_BYTES,
    },
  ];
}
