import type { RunSettings } from "@tfwalk/engine";
import { type Log, messageOf, pause, RefusedError } from "@tfwalk/service";
import {
  type Batch,
  type Cluster,
  deadLetterRecord,
  describeDeadLetters,
  encodeAbandon,
  encodeSpans,
  GroupConsumer,
  gathering,
  type OutgoingRecord,
  type Topics,
  topicsOf,
} from "@tfwalk/stream";
import { type OpenRun, type PartitionState, readCheckpoint } from "./checkpoint.ts";
import type { CheckpointStore, Claim } from "./checkpoint-store.ts";
import { type Outcome, type ParserFault, Partition, type RunOutput } from "./partition.ts";
import { Silences } from "./silence.ts";

export interface ParserOptions {
  cluster: Cluster;
  store: CheckpointStore;
  topicPrefix: string;
  sessionTimeoutMs: number;
  abandonAfterMs: number;
  settings: RunSettings;
  log: Log;
  /** Called once a run's progress is checkpointed, so that neither a zombie nor a replay calls it again. */
  onOutput(output: RunOutput): void;
}

interface Owned {
  partition: Partition;
  save: Claim["save"];
  /** What Kafka has as the place to rebuild from, if its commit is up to date. */
  committed?: bigint;
}

const SWEEP_MS = 500;
/** A parser that is further behind than this cannot tell a silent tailer from its own backlog. */
const CAUGHT_UP_SECONDS = 5;

/** Reads events from Kafka, and writes spans back. A batch is: apply, produce, save, and only then commit. */
export class Parser {
  readonly consumer: GroupConsumer;
  readonly stats = { bytesIn: 0, bytesOut: 0, spans: 0, checkpointBytes: 0, rebuilds: 0, abandoned: 0 };
  readonly dropped: Record<ParserFault, number> = {
    unreadable: 0,
    too_large: 0,
    newer_version: 0,
    too_many_runs: 0,
    unknown_run: 0,
    after_end: 0,
    gap: 0,
    failed: 0,
  };
  readonly #options: ParserOptions;
  readonly #topics: Topics;
  readonly #groupId: string;
  /** The partitions of one fetch share a request. */
  readonly #send = gathering<OutgoingRecord>((records) =>
    this.#options.cluster.send(records, ({ topic }) => {
      this.dropped.too_large++;
      this.#options.log.error(`Kafka refused a record as too large. Raise max.message.bytes of ${topic}.`);
    }),
  );
  #owned = new Map<number, Owned>();

  constructor(options: ParserOptions) {
    this.#options = options;
    this.#topics = topicsOf(options.topicPrefix);
    this.#groupId = `${options.topicPrefix}.parser`;
    this.consumer = new GroupConsumer(
      options.cluster,
      { topic: this.#topics.logs, groupId: this.#groupId, sessionTimeoutMs: options.sessionTimeoutMs },
      {
        handle: (batch) => this.#handle(batch),
        reassigned: () => {
          this.#owned = new Map();
        },
      },
      options.log,
    );
  }

  /** The open runs, but for those of a partition that is being rebuilt, which may have ended long ago. */
  get runs(): OpenRun[] {
    return [...this.#owned.values()].flatMap(({ partition }) =>
      partition.rebuilding ? [] : [...partition.state.open.values()],
    );
  }

  async run(stop: AbortSignal): Promise<void> {
    const over = new AbortController();
    const signal = AbortSignal.any([stop, over.signal]);
    const loops = [this.consumer.run(signal), this.#sweep(signal)].map((loop) => loop.finally(() => over.abort()));
    await Promise.allSettled(loops);
    this.#options.store.close();
    await Promise.all(loops);
  }

  async #handle(batch: Batch): Promise<bigint> {
    // Held by value: a rebalance may replace the map while this waits.
    const all = this.#owned;
    const owned = all.get(batch.partition) ?? (await this.#claim(batch.partition));
    const { partition } = owned;
    const fresh = !all.has(batch.partition);
    all.set(batch.partition, owned);
    if (batch.from > partition.state.next) {
      // Unless it was just claimed, Kafka has moved the position by itself, and a claim finds out why.
      if (!fresh) all.delete(batch.partition);
      return partition.state.next;
    }

    try {
      const outcome = partition.apply(batch.records);
      const produced = await this.#produce(batch.partition, outcome);
      const changes = partition.takeChanges();
      if (!(await owned.save(changes))) {
        this.#options.log.warn(`The checkpoint of partition ${batch.partition} is gone or has a new owner.`);
        all.delete(batch.partition);
        return batch.from;
      }
      for (const value of changes.fields.values()) this.stats.checkpointBytes += value.length;
      this.#report(batch, outcome, produced);

      // Heartbeats alone need no commit: to replay them does nothing.
      const { rebuildFrom } = partition;
      const eventful = produced.length > 0 || outcome.outputs.some(({ notices }) => notices.length > 0);
      if (eventful || rebuildFrom !== owned.committed) await batch.commit(partition.handled, rebuildFrom);
      owned.committed = rebuildFrom;
      return partition.state.next;
    } catch (error) {
      // The same records come again, and must not meet a state that they have already changed.
      all.delete(batch.partition);
      throw error;
    }
  }

  async #claim(index: number): Promise<Owned> {
    const { cluster, store, settings, log } = this.#options;
    const { fields, save } = await store.claim(index);
    const offsets = (await cluster.offsets(this.#topics.logs, this.#groupId)).get(index);
    if (!offsets) throw new Error(`Kafka has no partition ${index} of ${this.#topics.logs}.`);
    const { low, high, committed = low, handled } = offsets;
    const inRange = (offset: bigint | undefined): offset is bigint =>
      offset !== undefined && low <= offset && offset <= high;

    let checkpoint: PartitionState | undefined;
    try {
      // With no commit of ours, the topic is new or someone has reset the group, and the checkpoint is from before.
      if (handled !== undefined) checkpoint = readCheckpoint(fields);
    } catch (error) {
      log.warn(`Cannot read the checkpoint of partition ${index} (${messageOf(error)}).`);
    }
    const handledUpTo = inRange(handled) ? handled : 0n;
    if (checkpoint && inRange(checkpoint.next)) {
      return { partition: new Partition(checkpoint, handledUpTo, settings), save };
    }
    const from = inRange(committed) ? committed : low;
    if (handled !== undefined || fields.has("next")) {
      this.stats.rebuilds++;
      log.warn(`Rebuilding partition ${index} from Kafka, starting at offset ${from}.`);
    }
    return { partition: new Partition(from, handledUpTo, settings), save };
  }

  async #produce(partition: number, { outputs, deadLetters }: Outcome): Promise<OutgoingRecord[]> {
    const { logs, spans, dead } = this.#topics;
    const records: OutgoingRecord[] = [
      ...outputs.flatMap(({ batch }) =>
        encodeSpans({ ...batch, spans: batch.spans.filter((span) => !span.folded) }).map((value) => ({
          topic: spans,
          key: batch.runId,
          value,
        })),
      ),
      ...deadLetters.map((letter) => deadLetterRecord(dead, { topic: logs, partition }, letter)),
    ];
    await this.#send(records);
    return records;
  }

  #report(batch: Batch, { outputs, deadLetters, abandoned }: Outcome, produced: OutgoingRecord[]): void {
    for (const { value } of batch.records) this.stats.bytesIn += value?.length ?? 0;
    for (const { value } of produced) this.stats.bytesOut += Buffer.byteLength(value ?? "");
    for (const { reason } of deadLetters) this.dropped[reason]++;
    this.stats.abandoned += abandoned;
    if (deadLetters.length > 0) this.#options.log.warn(describeDeadLetters(this.#topics.dead, deadLetters));
    for (const output of outputs) {
      for (const span of output.batch.spans) if (!span.folded) this.stats.spans++;
      this.#options.onOutput(output);
    }
  }

  /** Asks, through the topic, for runs whose tailer has vanished to be closed. */
  async #sweep(signal: AbortSignal): Promise<void> {
    const { cluster, store, abandonAfterMs, log } = this.#options;
    const silences = new Silences(abandonAfterMs);
    while (!signal.aborted) {
      await pause(SWEEP_MS, signal);
      if (store.health.problem instanceof RefusedError) throw store.health.problem;
      if (!cluster.health.up) continue;
      const verdicts = this.consumer.lag.all.flatMap(({ partition, seconds }) => {
        const open = this.#owned.get(partition)?.partition.state.open;
        if (!open || seconds > CAUGHT_UP_SECONDS) return [];
        return silences.pass(SWEEP_MS, open).map(([runId, { lastOffset }]) => {
          log.warn(`Closing run ${runId} as incomplete: its tailer has sent nothing for --abandon-after.`);
          return { topic: this.#topics.logs, partition, key: runId, value: encodeAbandon(runId, lastOffset) };
        });
      });
      // If this fails, the runs are still silent at the next sweep.
      await cluster.send(verdicts, () => {}).catch(() => {});
    }
  }
}
