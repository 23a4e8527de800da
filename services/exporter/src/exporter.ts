import type { SpanBatch } from "@tfwalk/model";
import { encodeLines, type TraceFile } from "@tfwalk/otlp";
import type { Log } from "@tfwalk/service";
import {
  type Batch,
  type Cluster,
  type DeadLetter,
  deadLetterRecord,
  describeDeadLetters,
  encodeSpans,
  type IncomingRecord,
  type Topics,
  topicsOf,
} from "@tfwalk/stream";
import { type DecodeFault, decodeSpansRecord } from "@tfwalk/stream/decode";
import { GroupConsumer } from "@tfwalk/stream/kafka";
import { type Backend, deliver, type Refusal } from "./deliver.ts";

export interface ExporterOptions {
  cluster: Cluster;
  topicPrefix: string;
  /** Exporters of one name share the spans. Each further name gets them all again. */
  group?: string;
  sessionTimeoutMs: number;
  backend?: Backend;
  file?: TraceFile;
  log: Log;
}

type ExporterFault = DecodeFault | Refusal<unknown>["reason"];
type Letter = DeadLetter<ExporterFault>;

/** Reads spans from Kafka, and commits them only once the backend has them. */
export class Exporter {
  readonly consumer: GroupConsumer;
  readonly stats = { bytesIn: 0, spans: 0 };
  readonly dropped: Record<ExporterFault, number> = {
    unreadable: 0,
    too_large: 0,
    newer_version: 0,
    refused: 0,
    partly_rejected: 0,
  };
  readonly #options: ExporterOptions;
  readonly #topics: Topics;

  constructor(options: ExporterOptions) {
    const { cluster, topicPrefix, group, sessionTimeoutMs, log } = options;
    this.#options = options;
    this.#topics = topicsOf(topicPrefix);
    this.consumer = new GroupConsumer(
      cluster,
      { topic: this.#topics.spans, groupId: `${topicPrefix}.exporter${group ? `.${group}` : ""}`, sessionTimeoutMs },
      { handle: (batch) => this.#handle(batch) },
      log,
    );
  }

  async #handle({ partition, from, records, signal, commit }: Batch): Promise<bigint> {
    const { cluster, backend, file, log } = this.#options;
    const unread: Letter[] = [];
    const batches: (SpanBatch & { from: IncomingRecord })[] = [];
    for (const record of records) {
      const decoded = decodeSpansRecord(record.value);
      if ("fault" in decoded) unread.push({ reason: decoded.fault, detail: decoded.detail, record });
      else batches.push({ ...decoded.record, from: record });
    }

    const refusals = backend ? await deliver(backend, batches, signal) : [];
    await file?.write(batches.flatMap((batch) => [...encodeLines(batch)]).join(""));

    const refused = refusals.flatMap(({ reason, detail, batches }) =>
      batches.flatMap((batch) =>
        encodeSpans(batch).map((value) => ({ reason, detail, record: { ...batch.from, value: Buffer.from(value) } })),
      ),
    );
    const letters = [...unread, ...refused];
    const { spans: topic, dead } = this.#topics;
    await cluster.send(
      letters.map((letter) => deadLetterRecord(dead, { topic, partition }, letter)),
      () => log.error(`Kafka refused a dead letter as too large. Raise max.message.bytes of ${dead}.`),
    );
    if (letters.length > 0) log.warn(describeDeadLetters(dead, letters));

    for (const { value } of records) this.stats.bytesIn += value?.length ?? 0;
    for (const { spans } of batches) this.stats.spans += spans.length;
    for (const { reason } of unread) this.dropped[reason]++;
    for (const { reason, count } of refusals) {
      this.dropped[reason] += count;
      this.stats.spans -= count;
    }
    const next = (records.at(-1)?.offset ?? from - 1n) + 1n;
    await commit(next);
    return next;
  }
}
