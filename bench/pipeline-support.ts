// What the pipeline's benchmarks share. They run the built command, so `npm run build` comes first.
import { fileURLToPath } from "node:url";
import { startKafka } from "../test/support/kafka.ts";
import { startRedis } from "../test/support/redis.ts";
import { until } from "../test/support/server-process.ts";

export interface Row {
  work: string;
  baseline: string;
  measured: string;
  target: string;
  holds: boolean;
}

export const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;
export const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;

export async function withServers<Result>(use: (servers) => Promise<Result>): Promise<Result> {
  const redis = await startRedis();
  try {
    const kafka = await startKafka({ local: true });
    return await use({ kafka, redis }).finally(() => kafka.stop());
  } finally {
    await redis.stop();
  }
}

/** Start a service with these options to be able to `probe` it. */
export const PROBED = {
  nodeArguments: ["--expose-gc", "--import", fileURLToPath(new URL("pipeline-probe.mjs", import.meta.url))],
};

/** A service's processor time and peak memory so far, and its memory after a full collection. */
export async function probe(
  service,
): Promise<{ cpuMs: number; heapBytes: number; rssBytes: number; peakBytes: number }> {
  const readings = () => service.log().filter((line) => line.probe);
  const before = readings().length;
  service.child.kill("SIGUSR2");
  return (await until("a probe's answer", () => readings()[before], { everyMs: 10 })).probe;
}
