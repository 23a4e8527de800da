import { messageOf } from "@tfwalk/host";
import type { SpanBatch } from "@tfwalk/model";
import type { DeadLetter, EventsRecord, IncomingRecord } from "@tfwalk/stream";
import { type DecodeFault, decodeLogRecord } from "@tfwalk/stream/decode";
import { abandon, advance, EventGapError, noteExpected, type RunSettings, startRun, stateUsedBy } from "@tfwalk/trace";
import type { Notice } from "@tfwalk/trace/alerts";
import { fireAgain, firingIn, inheritAlerts } from "@tfwalk/trace/alerts/watch";
import {
  type Changes,
  type EndedRun,
  eraseRun,
  type OpenRun,
  type PartitionState,
  writeEnded,
  writePosition,
  writeRun,
} from "./checkpoint.ts";
import { extendChecksums, isOfAnotherRun, startChecksums } from "./repeats.ts";
import { BUILD_REMARK, type ReplacedRuns } from "./upgrade.ts";

export const MAX_OPEN_RUNS = 2000;
/** Ended runs are remembered so that a repeat can be told from a loss. */
const MAX_ENDED_RUNS = 1000;

export type ParserFault = DecodeFault | "too_many_runs" | "unknown_run" | "after_end" | "id_in_use" | "gap" | "failed";

export interface RunOutput {
  batch: SpanBatch;
  notices: Notice[];
  writtenAtMs: number;
}

export interface BatchResult {
  outputs: RunOutput[];
  /** Spans that another build had sent, as this one makes them. They are not counted again. */
  resent: SpanBatch[];
  deadLetters: DeadLetter<ParserFault>[];
  abandoned: number;
}

const noOutcome = (): BatchResult => ({ outputs: [], resent: [], deadLetters: [], abandoned: 0 });

/** The runs of one partition. What it gives depends only on the records, and not on how they are batched. */
export class Partition {
  readonly state: PartitionState;
  readonly #settings: RunSettings;
  /** Until the open runs have been sent whole after an upgrade. */
  #replaced: ReplacedRuns | undefined;
  readonly #handledUpTo: bigint;
  readonly #touched = new Set<string>();
  #changes: Changes;

  /**
   * @param start a checkpoint, or the offset to start from without one
   * @param handledUpTo records before this were dealt with in an earlier life, and only rebuild the state
   * @param replaced given if that life was another build's
   */
  constructor(start: PartitionState | bigint, handledUpTo: bigint, settings: RunSettings, replaced?: ReplacedRuns) {
    this.state = typeof start === "bigint" ? { next: start, open: new Map(), ended: new Map() } : start;
    this.#changes = { afresh: typeof start === "bigint" || replaced !== undefined, fields: new Map() };
    this.#handledUpTo = handledUpTo;
    this.#settings = settings;
    this.#replaced = replaced;
    for (const [runId, open] of this.state.open) {
      if (replaced) this.#touched.add(runId);
      else open.remade = undefined;
    }
    if (replaced) for (const [runId, ended] of this.state.ended) writeEnded(this.#changes.fields, runId, ended);
  }

  get handled(): bigint {
    return this.rebuilding ? this.#handledUpTo : this.state.next;
  }

  get rebuilding(): boolean {
    return this.state.next < this.#handledUpTo;
  }

  /** Reading from here rebuilds every open run. */
  get rebuildFrom(): bigint {
    let oldest = this.state.next;
    for (const { firstOffset } of this.state.open.values()) if (firstOffset < oldest) oldest = firstOffset;
    return oldest;
  }

  /** For the commit. An upgrade that is cut short has to begin again. */
  get remark(): string | undefined {
    return this.#replaced ? undefined : BUILD_REMARK;
  }

  apply(records: IncomingRecord[]): BatchResult {
    const outcome = noOutcome();
    // The next save folds the journals that gave these.
    if (this.#changes.afresh) this.#resend(outcome);
    for (const record of records) {
      if (record.offset < this.state.next) continue;
      if (record.offset < this.#handledUpTo) {
        this.#rebuildWith(record);
      } else {
        this.#endUpgrade(outcome);
        this.#applyOne(record, outcome);
      }
      this.state.next = record.offset + 1n;
    }
    if (!this.rebuilding) this.#endUpgrade(outcome);
    return outcome;
  }

  /** What has to be written for the checkpoint to match the state. */
  takeChanges(): Changes {
    const changes = this.#changes;
    for (const runId of this.#touched) {
      const open = this.state.open.get(runId);
      if (open) writeRun(changes.fields, runId, open);
    }
    writePosition(changes.fields, this.state.next);
    this.#touched.clear();
    this.#changes = { afresh: false, fields: new Map() };
    return changes;
  }

  #rebuildWith(record: IncomingRecord): void {
    const earlier = noOutcome();
    this.#applyOne(record, earlier);
    for (const { batch } of this.#replaced ? earlier.outputs : []) {
      const open = this.state.open.get(batch.runId);
      if (!open) continue;
      open.remade ??= [];
      for (const span of batch.spans) open.remade.push(span);
    }
  }

  #resend(outcome: BatchResult): void {
    for (const [runId, open] of this.state.open) {
      if (open.remade?.length) outcome.resent.push({ runId, resource: open.run.context.resource, spans: open.remade });
      open.remade = undefined;
    }
  }

  #endUpgrade(outcome: BatchResult): void {
    if (!this.#replaced) return;
    this.#resend(outcome);
    for (const [runId, before] of this.#replaced) {
      const open = this.state.open.get(runId);
      if (!open) continue;
      inheritAlerts(open.run.watch, before.watch);
      this.#snapshotNext(runId, open);
    }
    this.#replaced = undefined;
  }

  #applyOne(incoming: IncomingRecord, outcome: BatchResult): void {
    const reject = (reason: ParserFault, detail: string): void => {
      outcome.deadLetters.push({ reason, detail, record: incoming });
    };
    const decoded = decodeLogRecord(incoming.value);
    if ("fault" in decoded) {
      reject(decoded.fault, decoded.detail);
      return;
    }
    const { record, text } = decoded;
    const { runId } = record;
    // It went on from its snapshot, while others are rebuilt.
    if (incoming.offset <= (this.state.open.get(runId)?.lastOffset ?? -1n)) return;

    if (record.type === "abandon") {
      const open = this.state.open.get(runId);
      if (!open || String(open.lastOffset) !== record.after) return;
      // The first verdict closes the run for others, and a second ends the wait for its tailer.
      if (open.abandonedAtMs === undefined) this.#abandon(runId, open, incoming, outcome);
      else this.#close(runId, open, incoming.offset);
      return;
    }

    if (record.expected) {
      // It is not from the run's tailer, so it starts no run, and brings back none that was given up.
      const open = this.state.open.get(runId);
      if (!open) return;
      if (noteExpected(open.run, record.expected)) open.unsaved.push(text);
      // As in an earlier parser, whose `abandon` may name this offset.
      open.lastOffset = incoming.offset;
      this.#touched.add(runId);
      return;
    }

    if (this.#isOfAnotherRun(record)) {
      if (record.events.length > 0 || record.job)
        reject("id_in_use", `it is no repeat of what came before as ${runId}`);
      return;
    }
    const open = this.state.open.get(runId) ?? this.#admit(record, incoming.offset, reject);
    if (!open) return;
    const resolvedTooSoon = open.abandonedAtMs === undefined ? [] : firingIn(open.run.watch);
    try {
      const { batch, notices } = advance(open.run, record);
      if (resolvedTooSoon.length > 0) {
        notices.push(...fireAgain(open.run.watch, resolvedTooSoon, String(incoming.offset)));
        this.#snapshotNext(runId, open);
      }
      outcome.outputs.push({
        batch: { ...batch, used: stateUsedBy(open.run) },
        notices,
        writtenAtMs: record.writtenAtMs,
      });
    } catch (error) {
      reject(error instanceof EventGapError ? "gap" : "failed", `run ${runId}: ${messageOf(error)}`);
      if (open.abandonedAtMs === undefined) this.#abandon(runId, open, incoming, outcome);
      this.#close(runId, open, incoming.offset);
      return;
    }
    if (open.checksums?.build !== record.build) open.checksums = undefined;
    if (open.checksums) extendChecksums(open.checksums, record, open.run.nextEvent);
    open.abandonedAtMs = undefined;
    open.lastOffset = incoming.offset;
    open.writtenAtMs = record.writtenAtMs;
    if (record.events.length > 0) open.ageMs = incoming.timestampMs - record.writtenAtMs;
    open.unsaved.push(text);
    this.#touched.add(runId);
    if (open.run.ended) this.#close(runId, open, incoming.offset);
  }

  /** After a change that its journal would not repeat. */
  #snapshotNext(runId: string, open: OpenRun): void {
    eraseRun(this.#changes.fields, runId, open);
    open.stored = undefined;
    this.#touched.add(runId);
  }

  #isOfAnotherRun(record: EventsRecord): boolean {
    const { runId } = record;
    const [open, ended] = [this.state.open.get(runId), this.state.ended.get(runId)];
    // serve cannot know of a run that has only just come straight through Kafka.
    if (record.admitted && open && !open.run.context.admitted) return true;
    const { checksums } = open ?? ended ?? {};
    if (!checksums || checksums.build !== record.build) return false;
    const answer = isOfAnotherRun(checksums, record, !open);
    if (open) this.#touched.add(runId);
    else writeEnded(this.#changes.fields, runId, ended);
    return answer;
  }

  #admit(
    { runId, first, events, context, job, build }: EventsRecord,
    offset: bigint,
    reject: (reason: ParserFault, detail: string) => void,
  ): OpenRun | undefined {
    if (events.length === 0 && !job) return undefined;
    const ended = this.state.ended.get(runId);
    if (ended) {
      const isLateJobEnd = job?.end && ended.checksums?.all === 0;
      if (isLateJobEnd || (ended.checksums?.build === build && first + events.length > ended.nextEvent))
        reject("after_end", `run ${runId} was already closed`);
    } else if (first > 0 || !context) {
      // A rebuild meets the tails of runs that began before it and have since ended.
      if (offset < this.#handledUpTo) this.#remember(runId, { offset, nextEvent: Number.MAX_SAFE_INTEGER });
      else reject("unknown_run", `the start of run ${runId} was not seen`);
    } else if (this.state.open.size >= MAX_OPEN_RUNS) {
      reject("too_many_runs", `a partition holds at most ${MAX_OPEN_RUNS} open runs`);
    } else {
      const run = startRun(runId, context, this.#settings);
      const open: OpenRun = { run, firstOffset: offset, lastOffset: offset, writtenAtMs: 0, ageMs: 0, unsaved: [] };
      open.checksums = startChecksums(context, build);
      this.state.open.set(runId, open);
      return open;
    }
    return undefined;
  }

  #abandon(runId: string, open: OpenRun, incoming: IncomingRecord, outcome: BatchResult): void {
    open.abandonedAtMs = incoming.timestampMs;
    open.lastOffset = incoming.offset;
    this.#touched.add(runId);
    outcome.abandoned++;
    try {
      // An alert that paged is resolved now; one that was too old to page stays too old.
      outcome.outputs.push({ ...abandon(open.run), writtenAtMs: incoming.timestampMs - open.ageMs });
    } catch (error) {
      outcome.deadLetters.push({ reason: "failed", detail: `run ${runId}: ${messageOf(error)}`, record: incoming });
    }
  }

  #close(runId: string, open: OpenRun, offset: bigint): void {
    this.state.open.delete(runId);
    eraseRun(this.#changes.fields, runId, open);
    this.#remember(runId, { offset, nextEvent: open.run.nextEvent, checksums: open.checksums });
  }

  #remember(runId: string, run: EndedRun): void {
    const { ended } = this.state;
    ended.set(runId, run);
    writeEnded(this.#changes.fields, runId, run);
    for (const oldest of ended.keys()) {
      if (ended.size <= MAX_ENDED_RUNS) break;
      ended.delete(oldest);
      writeEnded(this.#changes.fields, oldest, undefined);
    }
  }
}
