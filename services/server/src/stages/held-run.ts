import { messageOf } from "@tfwalk/host";
import { type BatchResult, goingOn, noticeFields, Partition, resume } from "@tfwalk/parser";
import type { RunProgress, WaitingRecord, WaitingRun } from "@tfwalk/store/history/waiting";
import { encodeSpans } from "@tfwalk/stream";
import type { RunSettings } from "@tfwalk/trace";

/** What some of a run's records gave. */
export interface Step {
  run: HeldRun;
  result: BatchResult;
  progress: RunProgress;
}

function fieldsIn(checkpoint: string): Map<string, string> {
  try {
    return new Map(JSON.parse(checkpoint));
  } catch {
    return new Map();
  }
}

let partitions = 0;

/**
 * A run is a partition of its own, so that it can wait, be rebuilt or fail without any other. While it is open its
 * records are all that is stored of its state. Once it is closed, the checkpoint tells a repeat from another run.
 */
export class HeldRun {
  readonly id: string;
  readonly sender: string;
  readonly index = partitions++;
  partition: Partition;
  /** When the last record that was applied had come. */
  receivedMs = 0;
  readonly #settings: RunSettings;
  readonly #fields: Map<string, string>;

  constructor({ run_id, sender, next, kept_from, handled, remark, checkpoint }: WaitingRun, settings: RunSettings) {
    [this.id, this.sender, this.#settings, this.#fields] = [run_id, sender, settings, fieldsIn(checkpoint)];
    const offsets = { low: BigInt(kept_from), high: BigInt(next), handled: handled ? BigInt(handled) : undefined };
    this.partition = resume(this.#fields, { ...offsets, remark }, settings).partition;
  }

  get next(): number {
    return Number(this.partition.state.next);
  }

  /** Never throws. Gives nothing while the records only rebuild the run. `to` is where they were read up to. */
  apply(records: WaitingRecord[], to: number, { exporting }: { exporting: boolean }): Step | undefined {
    // A record's offset is its last byte, so that the partition's next offset is the next record's position.
    const incoming = records.map(({ position, receivedMs, value }) => ({
      offset: BigInt(position + value.length - 1),
      timestampMs: receivedMs,
      key: null,
      value,
    }));
    this.receivedMs = records.at(-1)?.receivedMs ?? this.receivedMs;
    try {
      const result = this.partition.apply(incoming);
      // A damaged store may have lost some.
      if (this.next < to) this.partition.state.next = BigInt(to);
      for (const open of this.partition.state.open.values()) open.unsaved = [];
      return this.partition.rebuilding ? undefined : this.#stepOf(result, exporting);
    } catch (error) {
      const record = incoming.at(-1) ?? { offset: 0n, key: null, value: null };
      const past = Math.max(to, Number(record.offset) + 1, Number(this.partition.handled));
      this.partition = new Partition(BigInt(past), 0n, this.#settings);
      const deadLetters = [{ reason: "failed" as const, detail: `run ${this.id}: ${messageOf(error)}`, record }];
      return this.#stepOf({ outputs: [], resent: [], deadLetters, abandoned: 0 }, false);
    }
  }

  #stepOf(result: BatchResult, exporting: boolean): Step {
    const { partition } = this;
    const batches = exporting ? [...result.resent, ...result.outputs.map(({ batch }) => batch)] : [];
    const progress: RunProgress = {
      runId: this.id,
      handled: this.next,
      isGoingOn: goingOn(partition).length > 0,
      remark: partition.remark ?? "",
      spans: batches.flatMap((batch) => encodeSpans({ ...batch, spans: batch.spans.filter((span) => !span.folded) })),
      notices: noticeFields(result.outputs, partition.state.next),
      checkpoint: partition.state.open.size > 0 ? undefined : this.#checkpoint(),
    };
    return { run: this, result, progress };
  }

  #checkpoint(): string {
    const { afresh, fields } = this.partition.takeChanges();
    if (afresh) this.#fields.clear();
    for (const [field, value] of fields) this.#fields.set(field, value);
    return JSON.stringify([...this.#fields].filter(([, value]) => value !== ""));
  }
}
