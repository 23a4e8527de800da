import { setImmediate as nextTick } from "node:timers/promises";
import { messageOf, pause } from "@tfwalk/host";
import type { SpanBatch } from "@tfwalk/model";
import {
  describeSilence,
  goingOn,
  NoticeOutbox,
  type OpenRun,
  type Reporting,
  Silences,
  settingsOf,
} from "@tfwalk/parser";
import type { WaitingRecord, WaitingRun } from "@tfwalk/store/history/waiting";
import { type HeldPartition, RunTracker } from "@tfwalk/store/live";
import { addExpectations, type Expectations, type ExpectationsOptions } from "@tfwalk/store/query/expectations";
import { encodeAbandon, encodeExpected } from "@tfwalk/stream";
import { storeBatches } from "../fleet/store-records.ts";
import type { ServeOptions } from "../options.ts";
import type { Counts } from "./counts.ts";
import { HeldRun, type Step } from "./held-run.ts";
import type { Term } from "./term.ts";
import { nextTurn } from "./turns.ts";

export interface ParsingParts {
  options: ServeOptions;
  reporting: Reporting;
  counts: Counts;
  lookUp: ExpectationsOptions["lookUp"];
}

/** From one turn's start to the next, unless records are left. Longer turns share more statements. */
const TURN_MS = 250;
/** No more of a turn counts as a run's silence: the rest was a wait for the processor or the database. */
const LONGEST_ATTENTION_MS = 1000;
const NOTICES_MS = 2000;
/** To store a run with more records than this takes too long for the others to wait. */
const LARGE_RUN_BYTES = 2 ** 20;

const endsRun = ({ progress }: Step): boolean => !progress.isGoingOn;

/** The parser's stage, on the records that wait in history: apply, store the spans, and only then save how far it got. */
export class Parsing {
  readonly tracker = new RunTracker();
  /** Resolves once history has all that has been applied of the runs that are going on. */
  stored: Promise<unknown> = Promise.resolve();
  readonly #term: Term;
  readonly #parts: ParsingParts;
  readonly #runs = new Map<string, HeldRun>();
  /** By sender: its large run that is being stored beside the turns. */
  readonly #finishing = new Map<string, { runId: string; isDone: boolean }>();
  readonly #outbox: NoticeOutbox;
  readonly #silences: Silences;
  readonly #expectations: Expectations;

  constructor(term: Term, parts: ParsingParts) {
    const { history, log } = term.systems;
    [this.#term, this.#parts] = [term, parts];
    const erase = async (_: number, names: string[]) => (await history()).waiting.removeNotices(names);
    this.#outbox = new NoticeOutbox(parts.reporting.notifier, { erase }, log);
    this.#outbox.assign([0]);
    this.#silences = new Silences(parts.options.abandonAfter);
    this.#expectations = addExpectations({
      lookUp: parts.lookUp,
      add: async (runIds, expected) =>
        (await history()).waiting.append(
          runIds.map((runId) => ({ runId, value: encodeExpected(runId, expected, Date.now()) })),
        ),
      onFault: (error) =>
        log.warn(`Cannot read the usual times, so stalls are judged without history: ${messageOf(error)}`),
      stop: term.signal,
    });
  }

  /** But for those that are being rebuilt, which may have ended long ago. */
  get openRuns(): OpenRun[] {
    const open = [...this.#runs.values()].flatMap(({ partition }) => (partition.rebuilding ? [] : goingOn(partition)));
    return open.filter(({ run }) => !run.job);
  }

  /** Until the term is over. */
  async run(): Promise<void> {
    const { signal } = this.#term;
    // Those of an earlier term leave first.
    this.#outbox.send(0, await this.#term.persist(({ waiting }) => waiting.notices()));
    for (let [lastMs, noticesMs] = [performance.now(), 0]; !signal.aborted; ) {
      const startMs = performance.now();
      const isBehind = await this.#turn(Math.min(startMs - lastMs, LONGEST_ATTENTION_MS));
      lastMs = startMs;
      if (startMs - noticesMs > NOTICES_MS) {
        noticesMs = startMs;
        await this.#tendNotices();
      }
      await (isBehind ? nextTick() : pause(Math.max(0, startMs + TURN_MS - performance.now()), signal));
    }
  }

  /** Leaves the notices that have not been delivered to the next term. */
  async close(): Promise<void> {
    await this.#outbox.tidy();
    this.#outbox.assign([]);
  }

  /** Gives whether records are left. */
  async #turn(elapsedMs: number): Promise<boolean> {
    // Before the runs are read, so that none is seen as it was before its save.
    for (const [sender, { isDone }] of this.#finishing) if (isDone) this.#finishing.delete(sender);
    const active = await this.#term.persist(({ waiting }) => waiting.activeRuns());
    const rows = new Map(active.map((row) => [row.run_id, row]));
    for (const id of this.#runs.keys()) if (!rows.has(id)) this.#release(id);
    const unread = () =>
      active
        .filter(({ sender, next }) => next <= LARGE_RUN_BYTES || !this.#finishing.has(sender))
        .map(({ run_id: runId, sender, kept_from, next }) => ({
          ...{ runId, sender, to: next },
          from: this.#runs.get(runId)?.next ?? kept_from,
        }));

    const ranges = nextTurn(unread());
    const records = new Map(ranges.map(({ runId }): [string, WaitingRecord[]] => [runId, []]));
    for (const record of await this.#term.persist(({ waiting }) => waiting.records(ranges)))
      records.get(record.runId)?.push(record);
    const exporting = Boolean(this.#parts.options.backend);
    const steps = ranges.flatMap(({ runId, to }) => {
      const own = records.get(runId) ?? [];
      for (const { value } of own) this.#parts.counts.bytesIn += value.length;
      return this.#hold(rows.get(runId) as WaitingRun).apply(own, to, { exporting }) ?? [];
    });
    this.#show(steps, rows);
    this.stored = this.#commit(steps.filter((step) => !this.#finishApart(step)));
    await this.stored;
    await this.#giveUpSilent(rows, elapsedMs);
    return unread().some(({ from, to }) => from < to);
  }

  #hold(row: WaitingRun): HeldRun {
    const run = this.#runs.get(row.run_id) ?? new HeldRun(row, settingsOf(this.#parts.options));
    this.#runs.set(run.id, run);
    return run;
  }

  #release(runId: string): void {
    this.#runs.delete(runId);
    this.#expectations.ended(runId);
  }

  #show(steps: Step[], rows: Map<string, WaitingRun>): void {
    const nowMs = Date.now();
    for (const { result } of steps) for (const { batch } of result.outputs) this.tracker.heard(batch);
    const stepped = new Set(steps.map(({ run }) => run.id));
    const isHearing = !this.#term.systems.writing.problem;
    const held = [...this.#runs.values()].flatMap(({ id, index, next, partition, receivedMs }): HeldPartition[] => {
      const lagMs = stepped.has(id) || next < (rows.get(id)?.next ?? 0) ? nowMs - receivedMs : 0;
      return partition.rebuilding ? [] : [{ index, open: goingOn(partition), lagMs: isHearing ? lagMs : undefined }];
    });
    this.tracker.track(held, nowMs);
  }

  /** Gives whether it has taken the step. */
  #finishApart(step: Step): boolean {
    const { id, sender, next } = step.run;
    if (!endsRun(step) || next <= LARGE_RUN_BYTES || this.#finishing.has(sender)) return false;
    const finishing = { runId: id, isDone: false };
    this.#finishing.set(sender, finishing);
    this.#commit([step]).then(
      () => Object.assign(finishing, { isDone: true }),
      () => this.#term.end(),
    );
    return true;
  }

  async #commit(steps: Step[]): Promise<void> {
    if (steps.length === 0) return;
    const term = this.#term;
    const batches = steps.flatMap(({ result }) => [...result.resent, ...result.outputs.map(({ batch }) => batch)]);
    const faults = await term.persist((history) => storeBatches(history, batches));
    const progress = steps.map((step) => step.progress);
    const known = await term.persist(({ waiting }) => waiting.saveProgress(term.owner, progress));
    if (!known) return term.end();

    const { counts } = this.#parts;
    counts.drop([
      ...steps.flatMap(({ result }) => result.deadLetters),
      ...[...faults].map(([runId, fault]) => ({ reason: "failed", detail: `run ${runId}: ${fault}` })),
    ]);
    for (const step of steps.filter(({ run }) => known.has(run.id))) {
      try {
        this.#report(step);
      } catch (error) {
        term.systems.log.error(`Cannot report on run ${step.run.id}: ${messageOf(error)}`);
      }
    }
  }

  #report(step: Step): void {
    const { run, result, progress } = step;
    const { counts, reporting } = this.#parts;
    this.#outbox.send(0, progress.notices);
    counts.abandoned += result.abandoned;
    let latest: SpanBatch | undefined;
    for (const output of result.outputs) {
      counts.spans += output.batch.spans.length;
      if (output.batch.spans.length > 0) latest = output.batch;
      reporting.measure(output);
    }
    if (endsRun(step)) this.#expectations.ended(run.id);
    else if (latest) this.#expectations.open(run.id, latest.resource, latest.used);
  }

  /** The verdict is a record, so that every replay ends the run at one point. */
  async #giveUpSilent(rows: Map<string, WaitingRun>, elapsedMs: number): Promise<void> {
    const { writing, log } = this.#term.systems;
    if (writing.problem) return;
    const silent = [...this.#runs.values()].flatMap(({ id, next, partition }) =>
      next === rows.get(id)?.next ? this.#silences.pass(elapsedMs, partition.state.open) : [],
    );
    if (silent.length === 0) return;
    for (const [, open] of silent) log.warn(describeSilence(open));
    const verdicts = silent.map(([runId, { lastOffset }]) => ({ runId, value: encodeAbandon(runId, lastOffset) }));
    await this.#term.persist(({ waiting }) => waiting.append(verdicts));
  }

  /** A notice whose run has been forgotten is withdrawn, by beginning again with those that are stored. */
  async #tendNotices(): Promise<void> {
    await this.#outbox.tidy();
    const names = [...this.#outbox.waitingIn(0).keys()];
    if (names.length === 0) return;
    const stored = await this.#term.persist(({ waiting }) => waiting.notices());
    if (names.every((name) => stored.has(name) || !this.#outbox.waitingIn(0).has(name))) return;
    this.#outbox.assign([]);
    this.#outbox.assign([0]);
    this.#outbox.send(0, stored);
  }
}
