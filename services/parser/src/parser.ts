import type { Notifier } from "@tfwalk/export/alerts";
import { pause, RefusedError } from "@tfwalk/host";
import type { HeldPartition } from "@tfwalk/store/live/fleet/publisher";
import {
  type Assignment,
  encodeAbandon,
  gathering,
  type PartitionOffsets,
  type Topics,
  topicsOf,
} from "@tfwalk/stream";
import { GroupConsumer } from "@tfwalk/stream/kafka";
import type { RunSettings } from "@tfwalk/trace";
import pTimeout from "p-timeout";
import { Batches, type BatchOptions } from "./batches.ts";
import type { OpenRun } from "./checkpoint.ts";
import type { CheckpointStore } from "./checkpoint-store.ts";
import { NoticeOutbox } from "./notice-outbox.ts";
import { Ownership } from "./ownership.ts";
import { resume } from "./resume.ts";
import { describeSilence, goingOn, Silences, waitedTooLong } from "./silence.ts";

interface ParserOptions extends BatchOptions {
  store: CheckpointStore;
  topicPrefix: string;
  sessionTimeoutMs: number;
  abandonAfterMs: number;
  settings: RunSettings;
  /** Is closed when the parser stops. */
  notifier: Notifier;
}

const SWEEP_MS = 500;
const NOTICE_WAIT_MS = 2000;
/** A parser that is further behind than this cannot tell a silent tailer from its own backlog. */
const CAUGHT_UP_SECONDS = 5;

/** Reads events from Kafka, and writes spans back. */
export class Parser {
  readonly consumer: GroupConsumer;
  readonly batches: Batches;
  readonly #options: ParserOptions;
  readonly #topics: Topics;
  readonly #groupId: string;
  readonly #outbox: NoticeOutbox;
  /** The claims of one rebalance share a request. */
  readonly #offsets = gathering<never, Map<number, PartitionOffsets>>(() =>
    this.#options.cluster.offsets(this.#topics.logs, this.#groupId),
  );
  #ownership = this.#ownershipOf();

  constructor(options: ParserOptions) {
    this.#options = options;
    this.#topics = topicsOf(options.topicPrefix);
    this.#groupId = `${options.topicPrefix}.parser`;
    this.#outbox = new NoticeOutbox(options.notifier, options.store, options.log);
    this.batches = new Batches(options, this.#topics, this.#outbox);
    this.consumer = new GroupConsumer(
      options.cluster,
      {
        topic: this.#topics.logs,
        groupId: this.#groupId,
        sessionTimeoutMs: options.sessionTimeoutMs,
      },
      {
        handle: (batch) => this.batches.handle(batch, this.#ownership),
        reassigned: (assignment) => {
          // Out of the group, as while Kafka is down, it goes on delivering what it has.
          if (assignment) this.#outbox.assign(assignment.partitions);
          this.#ownership = this.#ownershipOf(assignment);
          this.#ownership.claimIdle();
        },
      },
      options.log,
    );
  }

  /** The open runs, but for those of a partition that is being rebuilt, which may have ended long ago. */
  get openRuns(): OpenRun[] {
    return [...this.#ownership.held.values()].flatMap(({ partition }) =>
      partition.rebuilding ? [] : goingOn(partition).filter(({ run }) => !run.job),
    );
  }

  /** The same by partition, with how far behind each is. */
  get heldPartitions(): HeldPartition[] {
    return this.consumer.lag.all.flatMap(({ partition: index, seconds }) => {
      const partition = this.#ownership.held.get(index)?.partition;
      if (!partition || partition.rebuilding) return [];
      const hearing = this.#options.cluster.health.up && this.#options.store.health.up;
      return { index, open: goingOn(partition), lagMs: hearing ? seconds * 1000 : undefined };
    });
  }

  async run(stop: AbortSignal): Promise<void> {
    const over = new AbortController();
    const signal = AbortSignal.any([stop, over.signal]);
    const loops = [this.consumer.run(signal), this.#sweep(signal)].map((loop) => loop.finally(() => over.abort()));
    await Promise.allSettled(loops);
    await this.#options.notifier.close(NOTICE_WAIT_MS);
    await pTimeout(this.#outbox.tidy(), { milliseconds: NOTICE_WAIT_MS, message: false });
    this.#options.store.close();
    await Promise.all(loops);
  }

  #ownershipOf({ partitions }: Assignment = { partitions: [] }): Ownership {
    return new Ownership(partitions, async (index) => {
      const { fields, save } = await this.#options.store.claim(index);
      this.#outbox.send(index, fields);
      const offsets = (await this.#offsets([])).get(index);
      if (!offsets) throw new Error(`Kafka has no partition ${index} of the logs topic.`);
      return { ...resume(fields, offsets, this.#options.settings), save };
    });
  }

  /** Asks, through the topic, for runs whose tailer has vanished to be closed, and later to be forgotten. */
  async #sweep(signal: AbortSignal): Promise<void> {
    const { cluster, store, abandonAfterMs, log } = this.#options;
    const silences = new Silences(abandonAfterMs);
    while (!signal.aborted) {
      await pause(SWEEP_MS, signal);
      if (store.health.problem instanceof RefusedError) throw store.health.problem;
      void this.#outbox.tidy();
      if (!cluster.health.up) continue;
      this.#ownership.claimIdle();
      const verdicts = this.consumer.lag.all.flatMap(({ partition, seconds }) => {
        const held = this.#ownership.held.get(partition)?.partition;
        if (!held || held.rebuilding || seconds > CAUGHT_UP_SECONDS) return [];
        const silent = silences.pass(SWEEP_MS, held.state.open);
        for (const [, open] of silent) log.warn(describeSilence(open));
        return [...silent, ...waitedTooLong(held.state.open, Date.now())].map(([runId, { lastOffset }]) => ({
          topic: this.#topics.logs,
          partition,
          key: runId,
          value: encodeAbandon(runId, lastOffset),
        }));
      });
      // If this fails, the runs are still silent at the next sweep.
      await cluster.send(verdicts, () => {}).catch(() => {});
    }
  }
}
