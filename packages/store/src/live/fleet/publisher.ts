// Tells Redis of a parser's runs: at each tick while someone looks, and otherwise seldom.

import { pause } from "@tfwalk/host";
import type { RedisConnection } from "@tfwalk/host/redis";
import type { SpanBatch } from "@tfwalk/model";
import { LIVE_VERSION } from "@tfwalk/model/live-view";
import { describeGraph } from "../describe.ts";
import { GRAPH_OF } from "../graph-question.ts";
import { unsentOf } from "../spans.ts";
import { type HeldPartition, type Publication, RunTracker } from "../tracker.ts";
import { ALL_RUNS, KEPT_MS, keysOf, TICK_MS, timeOf } from "./keys.ts";

export type { HeldPartition };

const UNWATCHED_EVERY_MS = 5000;

export class FleetPublisher {
  readonly #connection: RedisConnection;
  readonly #keys: ReturnType<typeof keysOf>;
  readonly #tracker = new RunTracker();
  #toldAtMs = 0;

  constructor(connection: RedisConnection, topicPrefix: string) {
    this.#connection = connection;
    this.#keys = keysOf(topicPrefix);
  }

  /** Call it for each record that has been applied. */
  heard(batch: SpanBatch): void {
    this.#tracker.heard(batch);
  }

  /** Never rejects: a parser goes on without its live view. */
  async run(held: () => HeldPartition[], stop: AbortSignal, onFault: (error: Error) => void): Promise<void> {
    while (!stop.aborted) {
      await pause(TICK_MS, stop);
      await this.#tick(held).catch(onFault);
    }
  }

  async #tick(held: () => HeldPartition[]): Promise<void> {
    const { redis } = this.#connection;
    const asking = timeOf(this.#connection).then(async (atMs) => ({
      atMs,
      subscriptions: await redis.zrangebyscore(this.#keys.subscriptions, atMs, "+inf"),
    }));
    const { atMs, subscriptions } = await asking.finally(() => this.#tracker.track(held(), Date.now()));
    const nowMs = Date.now();
    const writes = redis.pipeline();
    if (subscriptions.includes(ALL_RUNS) || nowMs - this.#toldAtMs >= UNWATCHED_EVERY_MS) {
      this.#toldAtMs = nowMs;
      const byPartition = new Map(held().map(({ index }) => [index, { runs: [], commands: [] } as Publication]));
      for (const published of this.#tracker.runs.values()) {
        const told = byPartition.get(published.partition);
        if (told) this.#tracker.addTo(told, published, nowMs);
      }
      for (const [index, told] of byPartition)
        writes.hset(this.#keys.runs, index, JSON.stringify({ version: LIVE_VERSION, atMs, ...told }));
      writes.pexpire(this.#keys.runs, KEPT_MS);
    }
    for (const published of subscriptions.flatMap((id) => this.#tracker.runs.get(id) ?? [])) {
      if (nowMs < published.answeredUntilMs) continue;
      const { batch, keptMs } = unsentOf(published);
      published.answeredUntilMs = nowMs + keptMs;
      writes.set(this.#keys.spans(batch.runId), JSON.stringify(batch), "PX", keptMs + 2 * TICK_MS);
    }
    for (const wanted of subscriptions.filter((each) => each.startsWith(GRAPH_OF))) {
      const published = this.#tracker.runs.get(wanted.slice(GRAPH_OF.length));
      if (!published) continue;
      writes.set(this.#keys.graph(published.run.id), describeGraph(published), "PX", 3 * TICK_MS);
      // A graph is large, and is wanted only once.
      writes.zrem(this.#keys.subscriptions, wanted);
    }
    const [fault] = (await writes.exec())?.flatMap(([error]) => error ?? []) ?? [];
    if (fault) throw fault;
  }
}
