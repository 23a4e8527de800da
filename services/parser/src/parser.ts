import type { Notifier } from "@tfwalk/alerts";
import type { RunSettings } from "@tfwalk/engine";
import { type Log, pause, RefusedError } from "@tfwalk/service";
import {
  type Assignment,
  type Batch,
  type Cluster,
  deadLetterRecord,
  describeDeadLetters,
  encodeAbandon,
  encodeSpans,
  gathering,
  type OutgoingRecord,
  type PartitionOffsets,
  type Topics,
  topicsOf,
} from "@tfwalk/stream";
import { GroupConsumer } from "@tfwalk/stream/kafka";
import pTimeout from "p-timeout";
import type { OpenRun } from "./checkpoint.ts";
import type { CheckpointStore } from "./checkpoint-store.ts";
import { editionOfGroup, GROUP_PROTOCOLS } from "./editions.ts";
import { NoticeOutbox, noticeFields } from "./notice-outbox.ts";
import { type Owned, Ownership } from "./ownership.ts";
import type { Outcome, ParserFault, RunOutput } from "./partition.ts";
import { resume } from "./resume.ts";
import { Silences } from "./silence.ts";

export interface ParserOptions {
  cluster: Cluster;
  store: CheckpointStore;
  topicPrefix: string;
  sessionTimeoutMs: number;
  abandonAfterMs: number;
  settings: RunSettings;
  log: Log;
  /** Is closed when the parser stops. */
  notifier: Notifier;
  /** Called once a run's progress is checkpointed, so that neither a zombie nor a replay calls it again. */
  onOutput(output: RunOutput): void;
}

const SWEEP_MS = 500;
const NOTICE_WAIT_MS = 2000;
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
  readonly #outbox: NoticeOutbox;
  /** The partitions of one fetch share a request. */
  readonly #send = gathering<OutgoingRecord>((records) =>
    this.#options.cluster.send(records, ({ topic }) => {
      this.dropped.too_large++;
      this.#options.log.error(`Kafka refused a record as too large. Raise max.message.bytes of ${topic}.`);
    }),
  );
  /** So do the claims of one rebalance. */
  readonly #offsets = gathering<never, Map<number, PartitionOffsets>>(() =>
    this.#options.cluster.offsets(this.#topics.logs, this.#groupId),
  );
  #ownership = this.#ownershipOf();

  constructor(options: ParserOptions) {
    this.#options = options;
    this.#topics = topicsOf(options.topicPrefix);
    this.#groupId = `${options.topicPrefix}.parser`;
    this.#outbox = new NoticeOutbox(options.notifier, options.store, options.log);
    this.consumer = new GroupConsumer(
      options.cluster,
      {
        topic: this.#topics.logs,
        groupId: this.#groupId,
        sessionTimeoutMs: options.sessionTimeoutMs,
        protocols: GROUP_PROTOCOLS,
      },
      {
        handle: (batch) => this.#handle(batch),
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
      partition.rebuilding ? [] : [...partition.state.open.values()],
    );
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

  #ownershipOf({ partitions, protocol }: Assignment = { partitions: [], protocol: "" }): Ownership {
    return new Ownership(partitions, async (index) => {
      const { fields, save } = await this.#options.store.claim(index);
      this.#outbox.send(index, fields);
      const remembered = { fields, offsets: await this.#offsets([]) };
      return { ...resume(index, remembered, editionOfGroup(protocol), this.#options.settings), save };
    });
  }

  async #handle(batch: Batch): Promise<bigint> {
    // Held by value: a rebalance may replace it while this waits.
    const ownership = this.#ownership;
    const owned = await ownership.get(batch.partition);
    const { state } = owned.partition;
    const wasReading = owned.reading;
    if (!wasReading) this.#begin(batch.partition, owned);
    if (batch.from > state.next) {
      // Unless it was just claimed, Kafka has moved the position by itself, and a claim finds out why.
      if (wasReading) ownership.drop(batch.partition);
      return state.next;
    }

    try {
      if (await this.#apply(batch, owned)) return state.next;
      this.#options.log.warn(`The checkpoint of partition ${batch.partition} is gone or has a new owner.`);
      ownership.drop(batch.partition);
      return batch.from;
    } catch (error) {
      // The same records come again, and must not meet a state that they have already changed.
      ownership.drop(batch.partition);
      throw error;
    }
  }

  #begin(index: number, owned: Owned): void {
    const { log } = this.#options;
    const { rebuild, partition } = owned;
    owned.reading = true;
    if (!rebuild) return;
    this.stats.rebuilds++;
    if (rebuild.unreadable) log.warn(`Cannot read the checkpoint of partition ${index} (${rebuild.unreadable}).`);
    log.warn(`Rebuilding partition ${index} from Kafka, starting at offset ${partition.state.next}.`);
  }

  /** False if a save was refused. */
  async #apply(batch: Batch, owned: Owned): Promise<boolean> {
    const { partition } = owned;
    if (owned.remark !== partition.remark) {
      // Kafka must know a run's edition before its first span leaves. The save comes first, as a commit vouches for it.
      if (!(await this.#save(batch.partition, owned, []))) return false;
      await this.#commit(batch, owned);
    }
    const outcome = partition.apply(batch.records);
    const produced = await this.#produce(batch.partition, outcome);
    if (!(await this.#save(batch.partition, owned, outcome.outputs))) return false;
    this.#report(batch, outcome, produced);

    // Heartbeats alone need no commit: to replay them does nothing.
    const eventful = produced.length > 0 || outcome.outputs.some(({ notices }) => notices.length > 0);
    if (eventful || partition.rebuildFrom !== owned.committed) await this.#commit(batch, owned);
    return true;
  }

  async #save(index: number, { partition, save }: Owned, outputs: RunOutput[]): Promise<boolean> {
    const changes = partition.takeChanges();
    const notices = noticeFields(outputs, partition.state.next);
    const carried = changes.afresh ? this.#outbox.waitingIn(index) : [];
    for (const [field, text] of [...carried, ...notices]) changes.fields.set(field, text);
    if (!(await save(changes))) return false;
    this.#outbox.send(index, notices);
    for (const value of changes.fields.values()) this.stats.checkpointBytes += value.length;
    return true;
  }

  async #commit(batch: Batch, owned: Owned): Promise<void> {
    const { handled, rebuildFrom, remark } = owned.partition;
    await batch.commit(handled, rebuildFrom, remark);
    Object.assign(owned, { committed: rebuildFrom, remark });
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
      void this.#outbox.tidy();
      if (!cluster.health.up) continue;
      this.#ownership.claimIdle();
      const verdicts = this.consumer.lag.all.flatMap(({ partition, seconds }) => {
        const open = this.#ownership.held.get(partition)?.partition.state.open;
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
