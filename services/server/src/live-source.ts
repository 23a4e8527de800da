import { Dependency, type Log } from "@tfwalk/host";
import { RedisConnection } from "@tfwalk/host/redis";
import type { Span } from "@tfwalk/model";
import type { LiveSource } from "@tfwalk/model/live-view";
import { openFleetLive } from "@tfwalk/store/live/fleet/viewer";
import { openLocalLive } from "@tfwalk/store/live/local/viewer";
import { readPem } from "@tfwalk/stream";
import pMemoize from "p-memoize";
import QuickLRU from "quick-lru";
import type { ServeOptions } from "./options.ts";
import { withSentRuns } from "./stages/live.ts";

/** However many pages are open, the tracers are asked no more often than this. */
const SHARED_FOR_MS = 200;

export function openLive(options: ServeOptions, log: Log, sentSpans: (runId: string) => Promise<Span[]>): LiveSource {
  const { redis: url, redisPassword: password, redisCa, topicPrefix, state } = options;
  const connect = (url: string) =>
    new RedisConnection({ url, password, ca: readPem("--redis-ca", redisCa) }, new Dependency("redis", log));
  const own = url ? openFleetLive(connect(url), topicPrefix, sentSpans) : openLocalLive(state);
  const source = options.brokers ? own : withSentRuns(own, options.liveSocket, sentSpans);
  return { ...source, runs: pMemoize(source.runs, { cache: new QuickLRU({ maxSize: 1, maxAge: SHARED_FOR_MS }) }) };
}
