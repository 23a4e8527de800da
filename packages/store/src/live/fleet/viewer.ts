import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { RedisConnection } from "@tfwalk/host/redis";
import type { ApplyGraph, Span, SpanBatch } from "@tfwalk/model";
import type { LiveSource, SourceRun } from "@tfwalk/model/live-view";
import { GRAPH_OF } from "../graph-question.ts";
import { joinSpans } from "../join-spans.ts";
import { DROPPED_AFTER_MS, type Published, readPublished, viewOf } from "../view.ts";
import { ALL_RUNS, KEPT_MS, keysOf, TICK_MS, timeOf } from "./keys.ts";

export { lockHolder } from "../view.ts";

/** A subscription holds this long, so that one who keeps looking never waits for a parser. */
const SUBSCRIPTION_MS = 5000;
const ANSWER_WAIT_MS = 3000;
const FIRST_CONNECTION_WAIT_MS = 1000;
const POLL_MS = 50;
/** A parser is connected again this long after Redis is back. */
const RECONNECTION_MS = 600;

/** The live runs of every parser. `sentSpans` gives those spans of a run that have come through Kafka. */
export function openFleetLive(
  connection: RedisConnection,
  topicPrefix: string,
  sentSpans: (runId: string) => Promise<Span[]> = async () => [],
): LiveSource {
  const { redis } = connection;
  const keys = keysOf(topicPrefix);
  const connected =
    redis.status !== "ready" &&
    once(redis, "ready", { signal: AbortSignal.timeout(FIRST_CONNECTION_WAIT_MS) }).catch(() => {});

  /** Gives Redis's time. */
  async function subscribe(what: string): Promise<number> {
    const nowMs = await timeOf(connection);
    await Promise.all([
      redis.zremrangebyscore(keys.subscriptions, "-inf", nowMs),
      redis.zadd(keys.subscriptions, nowMs + SUBSCRIPTION_MS, what),
      redis.pexpire(keys.subscriptions, SUBSCRIPTION_MS),
    ]);
    return nowMs;
  }

  async function read(nowMs: number): Promise<Required<Published> & { oldestMs: number }> {
    const parts = (await redis.hvals(keys.runs))
      .flatMap((text) => readPublished<{ atMs: number }>(text) ?? [])
      .map(({ atMs, ...told }) => ({ sinceMs: Math.max(0, nowMs - atMs), ...told }))
      .filter(({ sinceMs }) => sinceMs < KEPT_MS);
    return {
      runs: parts.flatMap(({ sinceMs, runs }) => runs.map((run) => ({ ...run, ageMs: run.ageMs + sinceMs }))),
      commands: parts.flatMap(({ sinceMs, commands = [] }) => (sinceMs < DROPPED_AFTER_MS ? commands : [])),
      oldestMs: parts.length > 0 ? Math.max(...parts.map(({ sinceMs }) => sinceMs)) : KEPT_MS,
    };
  }

  async function published(fresh: boolean): Promise<Required<Published>> {
    await connected;
    return connection.attempt(async () => {
      const told = await read(await (fresh ? subscribe(ALL_RUNS) : timeOf(connection)));
      if (!fresh || told.oldestMs <= 2 * TICK_MS) return told;
      // Nobody was looking, so the parsers have a tick in which to answer. An empty Redis may have just restarted.
      await sleep(TICK_MS + POLL_MS + (told.oldestMs === KEPT_MS ? RECONNECTION_MS : 0));
      return read(await subscribe(ALL_RUNS));
    });
  }

  const runs = async (): Promise<SourceRun[]> => viewOf((await published(true)).runs);

  async function spansOf(id: string): Promise<SpanBatch | undefined> {
    const run = (await runs()).find((each) => each.id === id);
    if (!run) return undefined;
    await connection.attempt(() => subscribe(id));
    for (const untilMs = Date.now() + ANSWER_WAIT_MS; Date.now() < untilMs; await sleep(POLL_MS)) {
      const unsent = await connection.attempt(() => redis.get(keys.spans(id)));
      const whole = unsent && joinSpans(await sentSpans(id), JSON.parse(unsent));
      if (whole) return whole;
    }
    return undefined;
  }

  async function graphOf(id: string): Promise<ApplyGraph | undefined> {
    await connection.attempt(() => subscribe(GRAPH_OF + id));
    for (const untilMs = Date.now() + ANSWER_WAIT_MS; Date.now() < untilMs; await sleep(POLL_MS)) {
      const graph = await connection.attempt(() => redis.get(keys.graph(id)));
      if (graph) return JSON.parse(graph) ?? undefined;
    }
    return undefined;
  }

  return { runs, graphOf, unfinished: ({ fresh }) => published(fresh), spansOf, close: () => connection.close() };
}
