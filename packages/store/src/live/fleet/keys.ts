// What parsers and `serve` tell each other through Redis. docs/internals/formats.md describes it. All times in it are by
// Redis's own clock, so that no two machines need agree.

import type { RedisConnection } from "@tfwalk/host/redis";

/** How often a parser asks what is wanted of it. */
export const TICK_MS = 400;
/** Stands in the set of subscriptions for the list of runs. A run's id there asks for its spans. */
export const ALL_RUNS = "*";
/** What no parser has renewed for this long is dropped. */
export const KEPT_MS = 600_000;

export const keysOf = (prefix: string) => ({
  runs: `${prefix}:live`,
  subscriptions: `${prefix}:live:wishes`,
  spans: (runId: string) => `${prefix}:live:spans:${runId}`,
  graph: (runId: string) => `${prefix}:live:graph:${runId}`,
});

export async function timeOf({ redis }: RedisConnection): Promise<number> {
  const [seconds, microseconds] = await redis.time();
  return Number(seconds) * 1000 + Math.round(Number(microseconds) / 1000);
}
