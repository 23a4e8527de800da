import { once } from "node:events";
import { type Log, messageOf, OutageError, pause, RefusedError } from "@tfwalk/host";
import type { Consumer, EachBatchPayload } from "kafkajs";
import pRetry from "p-retry";
import pTimeout from "p-timeout";
import type { Cluster } from "./cluster.ts";
import { writeCommitNote } from "./commit-note.ts";
import { gathering } from "./gather.ts";
import { isKafkaError } from "./kafka-errors.ts";
import { LagTracker } from "./lag.ts";
import type { IncomingRecord } from "./topics.ts";

export interface Batch {
  partition: number;
  /** The offset that was asked for. */
  from: bigint;
  /** At least one. */
  records: IncomingRecord[];
  /** Aborted when the group wants the partition back, or the service stops. */
  signal: AbortSignal;
  /** @param restartAt where the group is to read from after a restart, if not from `handled` */
  commit(handled: bigint, restartAt?: bigint, remark?: string): Promise<void>;
}

export interface Assignment {
  partitions: number[];
}

interface BatchHandler {
  /** Gives the offset to read next. If it throws, the same records come again. */
  handle(batch: Batch): Promise<bigint>;
  /** The partitions have been dealt out anew. With no assignment, this member has left the group. */
  reassigned?(assignment?: Assignment): void;
}

export interface GroupSettings {
  topic: string;
  groupId: string;
  sessionTimeoutMs: number;
}

interface Commit {
  payload: EachBatchPayload;
  offset: { partition: number; offset: string; metadata: string };
}

const RETRY_MS = 1000;
const POLL_MS = 5000;
const LEAVE_MS = 10_000;

/** One member of a consumer group. It outlasts any outage, and stops only when told to or when Kafka refuses it. */
export class GroupConsumer {
  readonly lag = new LagTracker();
  /** Records that retention deleted before they were read. */
  expired = 0;
  joined = false;
  readonly #cluster: Cluster;
  readonly #settings: GroupSettings;
  readonly #handler: BatchHandler;
  readonly #log: Log;
  readonly #heartbeatMs: number;
  readonly #refused = new AbortController();
  #lastSurprise = "";

  constructor(cluster: Cluster, settings: GroupSettings, handler: BatchHandler, log: Log) {
    this.#cluster = cluster;
    this.#settings = settings;
    this.#handler = handler;
    this.#log = log;
    this.#heartbeatMs = Math.min(1000, settings.sessionTimeoutMs / 4);
  }

  async run(stop: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([stop, this.#refused.signal]);
    // Unlike a timer, a request to a broker that does not answer cannot be called off but by closing.
    signal.addEventListener("abort", () => this.joined || this.#cluster.close());
    const polling = setInterval(() => this.joined && this.#poll().catch((error) => this.#noteFailure(error)), POLL_MS);
    const join = async (): Promise<void> => {
      try {
        await this.#poll();
        await this.#beMember(signal);
      } catch (cause) {
        this.#noteFailure(cause);
        // p-retry would give up on a TypeError.
        throw new Error("not in the group", { cause });
      }
    };
    // Only the signal ends it.
    await pRetry(join, { retries: Infinity, minTimeout: RETRY_MS, factor: 1, signal }).catch(() => {});
    clearInterval(polling);
    this.#cluster.close();
    this.#refused.signal.throwIfAborted();
  }

  async #poll(): Promise<void> {
    const { topic, groupId } = this.#settings;
    const expired = this.lag.polled(await this.#cluster.offsets(topic, groupId));
    this.expired += expired;
    if (expired > 0) this.#log.error(`Kafka deleted ${expired} unread records of ${topic}. Raise its retention.`);
  }

  async #beMember(signal: AbortSignal): Promise<void> {
    const { topic, groupId, sessionTimeoutMs } = this.#settings;
    const consumer = this.#cluster.consumer({
      groupId,
      sessionTimeout: sessionTimeoutMs,
      rebalanceTimeout: Math.max(sessionTimeoutMs, 20_000),
      heartbeatInterval: this.#heartbeatMs,
      maxWaitTimeInMs: Math.min(500, this.#heartbeatMs),
      // These count compressed bytes, which unpack to ten times as many.
      maxBytesPerPartition: 256 * 1024,
      maxBytes: 4 * 1024 * 1024,
      allowAutoTopicCreation: false,
      retry: { retries: 4, initialRetryTime: 100, maxRetryTime: 1000, restartOnFailure: async () => false },
    });
    const crashed = new AbortController();
    consumer.on(consumer.events.CRASH, ({ payload }) => crashed.abort(payload.error));
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) =>
      this.#assign({ partitions: payload.memberAssignment[topic] ?? [] }),
    );
    try {
      await this.#consume(consumer, signal);
      const over = AbortSignal.any([signal, crashed.signal]);
      if (!over.aborted) await once(over, "abort");
      crashed.signal.throwIfAborted();
    } finally {
      await pTimeout(consumer.disconnect(), { milliseconds: LEAVE_MS }).catch(() => {});
      this.joined = false;
      this.#handler.reassigned?.();
    }
  }

  async #consume(consumer: Consumer, signal: AbortSignal): Promise<void> {
    const { topic } = this.#settings;
    const commitAll = gathering<Commit>(async (commits) => {
      // Unlike consumer.commitOffsets, this leads to a normal rejoin during a rebalance. Any batch's will do for all.
      const partitions = commits.map(({ offset }) => offset);
      await commits[0]?.payload.commitOffsetsIfNecessary({ topics: [{ topic, partitions }] });
    });
    await consumer.connect();
    // Without fromBeginning, an offset that is out of range would skip to the end.
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({
      autoCommit: false,
      eachBatchAutoResolve: false,
      partitionsConsumedConcurrently: 16,
      eachBatch: (payload) => this.#handle(payload, commitAll, signal),
    });
  }

  #assign(assignment: Assignment): void {
    const { partitions } = assignment;
    this.joined = true;
    this.lag.assign(partitions);
    this.#handler.reassigned?.(assignment);
    this.#log.info(`Reading ${this.#settings.topic}, partitions [${partitions.toSorted((a, b) => a - b).join(",")}].`);
  }

  async #handle(
    payload: EachBatchPayload,
    commitAll: (commits: Commit[]) => Promise<void>,
    stop: AbortSignal,
  ): Promise<void> {
    if (stop.aborted) return;
    const { partition, messages, highWatermark } = payload.batch;
    const from = BigInt(String((payload.batch as unknown as { fetchedOffset: unknown }).fetchedOffset));
    const high = BigInt(highWatermark);
    const records = messages.map(({ offset, timestamp, key, value }) => ({
      offset: BigInt(offset),
      timestampMs: Number(timestamp),
      key,
      value,
    }));
    this.lag.moved(partition, from, high, records[0]?.timestampMs ?? 0);

    // kafkajs sends no heartbeats while a handler runs.
    const lost = new AbortController();
    const heartbeats = setInterval(() => payload.heartbeat().catch((error) => lost.abort(error)), this.#heartbeatMs);
    const onStop = (): void => lost.abort();
    stop.addEventListener("abort", onStop);
    const commit = (handled: bigint, restartAt = handled, remark?: string): Promise<void> =>
      commitAll([
        { payload, offset: { partition, offset: String(restartAt), metadata: writeCommitNote(handled, remark) } },
      ]);

    let next = from;
    try {
      next = await this.#handler.handle({ partition, from, records, signal: lost.signal, commit });
      this.lag.moved(partition, next, high, records.at(-1)?.timestampMs ?? 0);
    } catch (error) {
      if (isKafkaError(error)) throw error;
      if (!lost.signal.aborted) this.#noteFailure(error);
      await pause(RETRY_MS, lost.signal);
    } finally {
      clearInterval(heartbeats);
      stop.removeEventListener("abort", onStop);
      // Left unresolved, kafkajs would fall back to the last commit.
      payload.resolveOffset(String(next - 1n));
    }
    if (isKafkaError(lost.signal.reason)) throw lost.signal.reason;
  }

  #noteFailure(error: unknown): void {
    const problem = isKafkaError(error) ? this.#cluster.failed(error) : error;
    if (problem instanceof RefusedError) this.#refused.abort(problem);
    if (problem instanceof OutageError || messageOf(problem) === this.#lastSurprise) return;
    this.#lastSurprise = messageOf(problem);
    this.#log.error(`Will try again after this error: ${problem instanceof Error ? problem.stack : problem}`);
  }
}
