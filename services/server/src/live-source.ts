import { openFleetLive } from "@tfwalk/live/fleet";
import { openLocalLive } from "@tfwalk/live/local";
import type { LiveSource } from "@tfwalk/live/types";
import type { Span } from "@tfwalk/model";
import { Dependency, type Log } from "@tfwalk/service";
import { RedisConnection } from "@tfwalk/service/redis";
import { readPem } from "@tfwalk/stream";
import pMemoize from "p-memoize";
import QuickLRU from "quick-lru";
import type { ServeOptions } from "./options.ts";

/** However many pages are open, the tracers are asked no more often than this. */
const SHARED_FOR_MS = 200;

export function openLive(options: ServeOptions, log: Log, sentSpans?: (runId: string) => Promise<Span[]>): LiveSource {
  const { redis: url, redisPassword: password, redisCa, topicPrefix, state } = options;
  const connect = (url: string) =>
    new RedisConnection({ url, password, ca: readPem("--redis-ca", redisCa) }, new Dependency("redis", log));
  const source = url ? openFleetLive(connect(url), topicPrefix, sentSpans) : openLocalLive(state);
  return { ...source, runs: pMemoize(source.runs, { cache: new QuickLRU({ maxSize: 1, maxAge: SHARED_FOR_MS }) }) };
}
