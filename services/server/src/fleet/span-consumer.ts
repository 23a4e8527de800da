import { type Dependency, type Log, OutageError } from "@tfwalk/host";
import type { Expectations } from "@tfwalk/store/query/expectations";
import {
  type Batch,
  type DeadLetter,
  gathering,
  type IncomingRecord,
  kafkaSettingsOf,
  moveToDeadLetters,
  type Topics,
  topicsOf,
} from "@tfwalk/stream";
import { Cluster, GroupConsumer } from "@tfwalk/stream/kafka";
import type { ServeOptions } from "../options.ts";
import { Pool } from "../threads/pool.ts";
import type { StoreFault, StoreOutcome } from "./store-records.ts";

interface Systems {
  kafka: Dependency;
  /** Whether the database takes writes, which one that answers may not. */
  writing: Dependency;
  log: Log;
  stop: AbortSignal;
}

/**
 * Reads spans from Kafka, and commits them once the database has them. It keeps nothing of a run in memory, and to
 * store spans again changes nothing, so a replica can be lost at any point.
 */
export class SpanConsumer {
  readonly consumer: GroupConsumer;
  readonly stats = { bytesIn: 0, spans: 0 };
  readonly dropped: Record<StoreFault, number> = { unreadable: 0, too_large: 0, newer_version: 0, failed: 0 };
  readonly #systems: Systems;
  readonly #expectations: Expectations;
  readonly #topics: Topics;
  readonly #cluster: Cluster;
  /** Of its own, so that no number of requests holds it up. */
  readonly #thread: Pool;
  /** The partitions of one fetch share their statements. */
  readonly #store = gathering<IncomingRecord, Map<IncomingRecord, StoreOutcome | undefined>>(async (records) => {
    const { writing, stop } = this.#systems;
    const result = await this.#thread.run("store", [records.map(({ value }) => value)], stop);
    if ("outage" in result) {
      const problem = new OutageError(`${result.outage} Runs wait in Kafka.`);
      writing.failed(problem);
      throw problem;
    }
    writing.answered();
    for (const { runId, resource, used } of result.runs) {
      if (resource) this.#expectations.open(runId, resource, used);
      else this.#expectations.ended(runId);
    }
    return new Map(records.map((record, index) => [record, result.fates[index]]));
  });

  constructor(options: ServeOptions, systems: Systems, expectations: Expectations) {
    const { topicPrefix, sessionTimeout } = options;
    this.#systems = systems;
    this.#expectations = expectations;
    this.#topics = topicsOf(topicPrefix);
    this.#thread = new Pool(options, 1);
    this.#cluster = new Cluster(kafkaSettingsOf(options), [this.#topics.spans, this.#topics.dead], systems.kafka);
    this.consumer = new GroupConsumer(
      this.#cluster,
      { topic: this.#topics.spans, groupId: `${topicPrefix}.serve`, sessionTimeoutMs: sessionTimeout },
      {
        handle: (batch) => this.#handle(batch),
        // The records that it could not store may now be another replica's, and no others may come.
        reassigned: (assignment) => assignment && systems.writing.forget(),
      },
      systems.log,
    );
  }

  async #handle({ partition, from, records, commit }: Batch): Promise<bigint> {
    const fates = await this.#store(records);
    const letters: DeadLetter<StoreFault>[] = [];
    let spans = 0;
    for (const record of records) {
      const fate = fates.get(record) ?? 0;
      if (typeof fate === "number") spans += fate;
      else letters.push({ reason: fate.fault, detail: fate.detail, record });
    }
    await moveToDeadLetters(
      this.#cluster,
      this.#topics,
      letters.map((letter) => ({ ...letter, partition })),
      this.#systems.log,
    );

    this.stats.spans += spans;
    for (const { value } of records) this.stats.bytesIn += value?.length ?? 0;
    for (const { reason } of letters) this.dropped[reason]++;
    const next = (records.at(-1)?.offset ?? from - 1n) + 1n;
    await commit(next);
    return next;
  }
}
