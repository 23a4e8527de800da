// Tells Redis of a parser's runs: at each tick while someone looks, and otherwise seldom.

import { pause } from "@tfwalk/host";
import type { RedisConnection } from "@tfwalk/host/redis";
import type { SpanBatch } from "@tfwalk/model";
import { LIVE_VERSION, type LiveCommand } from "@tfwalk/model/live-view";
import type { TracedRun } from "@tfwalk/trace";
import {
  DROPPED_AFTER_MS,
  describeGraph,
  describeRun,
  ENDED_SHOWN_MS,
  isShown,
  LOST_AFTER_MS,
  type PublishedRun,
  type TrackedRun,
} from "../describe.ts";
import { unsentOf } from "../spans.ts";
import { ALL_RUNS, GRAPH_OF, KEPT_MS, keysOf, TICK_MS, timeOf } from "./keys.ts";

export interface HeldPartition {
  index: number;
  /** `writtenAtMs` is by the tailer's clock. */
  open: Iterable<{ run: TracedRun; writtenAtMs: number }>;
  /** How long its oldest unread record has waited. Absent while Kafka is away. */
  lagMs?: number;
}

interface Published extends TrackedRun {
  partition: number;
  /** The last tick at which it was among the open runs. */
  tick: number;
  answeredUntilMs: number;
}

interface Told {
  runs: PublishedRun[];
  commands: LiveCommand[];
}

const UNWATCHED_EVERY_MS = 5000;
/** A parser that is further behind than this cannot tell a silent tailer from its own backlog. */
const CAUGHT_UP_MS = 3000;

export class FleetPublisher {
  readonly #connection: RedisConnection;
  readonly #keys: ReturnType<typeof keysOf>;
  readonly #runs = new Map<string, Published>();
  /** Runs that were heard of since the last tick. */
  readonly #heardAtMs = new Map<string, number>();
  /** By partition: since when a record would have been noticed. */
  #attentiveSinceMs = new Map<number, number>();
  #ticks = 0;
  #toldAtMs = 0;

  constructor(connection: RedisConnection, topicPrefix: string) {
    this.#connection = connection;
    this.#keys = keysOf(topicPrefix);
  }

  /** Call it for each record that has been applied. */
  heard({ runId }: SpanBatch): void {
    this.#heardAtMs.set(runId, Date.now());
  }

  /** Never rejects: a parser goes on without its live view. */
  async run(held: () => HeldPartition[], stop: AbortSignal, onFault: (error: Error) => void): Promise<void> {
    while (!stop.aborted) {
      await pause(TICK_MS, stop);
      await this.#tick(held).catch(onFault);
    }
  }

  #track(partitions: HeldPartition[], nowMs: number): void {
    const tick = ++this.#ticks;
    const attentive = new Map<number, number>();
    for (const { index, open, lagMs } of partitions) {
      if (lagMs !== undefined && lagMs < CAUGHT_UP_MS) attentive.set(index, this.#attentiveSinceMs.get(index) ?? nowMs);
      for (const { run, writtenAtMs } of open) {
        if (!isShown(run) && !run.job) continue;
        const known = this.#runs.get(run.id);
        const heard = this.#heardAtMs.get(run.id);
        // Of a run out of a checkpoint, only its tailer's clock says when it was last heard from.
        const heardAtMs = heard
          ? heard - (lagMs ?? 0)
          : (known?.heardAtMs ?? Math.min(nowMs, writtenAtMs + run.silentMs));
        this.#runs.set(run.id, { answeredUntilMs: 0, ...known, run, heardAtMs, partition: index, tick });
      }
    }
    for (const [id, published] of this.#runs) {
      if (published.tick === tick) continue;
      published.heardAtMs = this.#heardAtMs.get(id) ?? published.heardAtMs;
      if (!published.run.ended || nowMs - published.heardAtMs > ENDED_SHOWN_MS) this.#runs.delete(id);
    }
    this.#attentiveSinceMs = attentive;
    this.#heardAtMs.clear();
  }

  #addTo(told: Told, published: Published, nowMs: number): void {
    const { job, ended } = published.run;
    const silentMs = nowMs - Math.max(published.heardAtMs, this.#attentiveSinceMs.get(published.partition) ?? nowMs);
    const isLost = silentMs > LOST_AFTER_MS && !ended;
    if (this.#attentiveSinceMs.has(published.partition) && nowMs - published.heardAtMs > DROPPED_AFTER_MS) return;
    if (!job) told.runs.push({ ...describeRun(published, nowMs), ...(isLost && { status: "lost" }) });
    else if (!isLost && !ended) told.commands.push({ spanId: job.spanId, startUs: job.startUs });
  }

  async #tick(held: () => HeldPartition[]): Promise<void> {
    const { redis } = this.#connection;
    const asking = timeOf(this.#connection).then(async (atMs) => ({
      atMs,
      subscriptions: await redis.zrangebyscore(this.#keys.subscriptions, atMs, "+inf"),
    }));
    const { atMs, subscriptions } = await asking.finally(() => this.#track(held(), Date.now()));
    const nowMs = Date.now();
    const writes = redis.pipeline();
    if (subscriptions.includes(ALL_RUNS) || nowMs - this.#toldAtMs >= UNWATCHED_EVERY_MS) {
      this.#toldAtMs = nowMs;
      const byPartition = new Map(held().map(({ index }) => [index, { runs: [], commands: [] } as Told]));
      for (const published of this.#runs.values()) {
        const told = byPartition.get(published.partition);
        if (told) this.#addTo(told, published, nowMs);
      }
      for (const [index, told] of byPartition)
        writes.hset(this.#keys.runs, index, JSON.stringify({ version: LIVE_VERSION, atMs, ...told }));
      writes.pexpire(this.#keys.runs, KEPT_MS);
    }
    for (const published of subscriptions.flatMap((id) => this.#runs.get(id) ?? [])) {
      if (nowMs < published.answeredUntilMs) continue;
      const { batch, keptMs } = unsentOf(published);
      published.answeredUntilMs = nowMs + keptMs;
      writes.set(this.#keys.spans(batch.runId), JSON.stringify(batch), "PX", keptMs + 2 * TICK_MS);
    }
    for (const wanted of subscriptions.filter((each) => each.startsWith(GRAPH_OF))) {
      const published = this.#runs.get(wanted.slice(GRAPH_OF.length));
      if (!published) continue;
      writes.set(this.#keys.graph(published.run.id), describeGraph(published), "PX", 3 * TICK_MS);
      // A graph is large, and is wanted only once.
      writes.zrem(this.#keys.subscriptions, wanted);
    }
    const [fault] = (await writes.exec())?.flatMap(([error]) => error ?? []) ?? [];
    if (fault) throw fault;
  }
}
