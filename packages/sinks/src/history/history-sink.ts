import { addAbortListener } from "node:events";
import { existsSync } from "node:fs";
import { historyFile, isLocked, openRecording, Recorder, type Recording, stemOf } from "@tfwalk/history/record";
import { finishedTraces } from "@tfwalk/history/spool";
import type { Retention } from "@tfwalk/history/types";
import { type Sink, type SpanBatch, shortId } from "@tfwalk/model";
import { reasonOf, type TellUser } from "@tfwalk/service/terminal";
import { linesOf } from "../files/line-file.ts";
import { startUpkeep } from "./start-upkeep.ts";

export interface HistorySinkOptions extends Partial<Retention> {
  /** The state directory, if not the user's. */
  state?: string;
  /** The process goes on from run to run, and begins another saved trace whenever no run is open. */
  endless?: boolean;
  /** No Terraform waits for this process to end, so it waits its turn on a shared directory. */
  unhurried?: boolean;
  /** The saved trace that the latest spans went to. */
  savedTrace(): string | undefined;
  /** Called after a run is stored, and waited for by `close`. */
  onStored?(history: Recording, runId: string): Promise<void>;
  tellUser: TellUser;
}

/** At exit, how long another process's lock is waited for. The saved trace has what is given up. */
const LAST_WAIT_MS = 300;
const UNHURRIED_WAIT_MS = 1000;
/** After a failure, runs are left to their saved traces for this long. */
const REST_MS = 60_000;
const BETWEEN_LOOKS_MS = 10 * 60_000;
const MAX_WAITING_RUNS = 100;

/** Records each run in the state directory. A store that fails costs a warning; nothing is thrown. */
export class HistorySink implements Sink {
  readonly #options: HistorySinkOptions;
  readonly #recorder = new Recorder();
  readonly #giveUp = new AbortController();
  #history: Recording | undefined;
  #queue: Promise<void> = Promise.resolve();
  #closing: Promise<void> | undefined;
  #waiting = 0;
  #lookedAtMs = Number.NEGATIVE_INFINITY;
  #failedAtMs: number | undefined;
  /** A run of the current saved trace is not stored. */
  #missed = false;
  /** A run was given up only because others were using the store. */
  #crowdedOut = false;
  /** The saved traces that are known to be in the store. */
  #taken = new Set<string>();

  /** Opens the store at once, so that this is done by the time a run ends. */
  constructor(options: HistorySinkOptions) {
    this.#options = options;
    this.#inTurn(() => this.#open().catch(() => {}));
  }

  async add(batches: readonly SpanBatch[]): Promise<void> {
    let ended = false;
    for (const batch of batches) {
      const write = this.#recorder.add(batch, linesOf(batch));
      if (!write) continue;
      ended = true;
      const isRun = batch.spans.some(({ type }) => type === "run");
      this.#inTurn(() =>
        this.#attempt(async (history) => {
          if ((await history.write(write)) === false)
            return this.#options.tellUser(
              `warning: run ${shortId(batch.runId)} was forgotten, so it is not stored again`,
            );
          if (isRun) await this.#options.onStored?.(history, batch.runId).catch(() => {});
        }),
      );
    }
    if (ended && this.#options.endless && this.#recorder.isIdle) this.#endTrace();
    if (this.#waiting > MAX_WAITING_RUNS) await this.#queue;
  }

  close(giveUp?: AbortSignal): Promise<void> {
    this.#closing ??= this.#finish(giveUp);
    return this.#closing;
  }

  /** Whether this saved trace may be the only copy of a run. */
  readonly lacks = (file: string): boolean => !this.#taken.has(stemOf(file));

  /** Once the saved trace is closed: leaves a run that could not wait for the store to a process that can. */
  handOver(): void {
    if (this.#crowdedOut) startUpkeep(this.#options.state);
  }

  async #finish(giveUp?: AbortSignal): Promise<void> {
    if (!this.#options.endless) this.#endTrace();
    const stop = (): void => this.#giveUp.abort();
    const timer = setTimeout(stop, LAST_WAIT_MS);
    if (giveUp) addAbortListener(giveUp, stop);
    await this.#queue;
    await this.#history?.close();
    clearTimeout(timer);
  }

  #inTurn(work: () => Promise<unknown>): void {
    this.#waiting++;
    this.#queue = this.#queue.then(work).then(() => void this.#waiting--);
  }

  #endTrace(): void {
    const file = this.#options.savedTrace();
    this.#inTurn(async () => {
      // Without the mark the trace is only read once more.
      if (file && !this.#missed) {
        await this.#history?.markTaken(file).then(
          () => this.#taken.add(stemOf(file)),
          () => {},
        );
      }
      this.#missed = false;
      if (this.#options.endless) await this.#seeToUpkeep();
    });
  }

  async #open(): Promise<Recording> {
    // It may have been removed, to start again.
    if (this.#history && existsSync(historyFile(this.#options.state))) return this.#history;
    const warn = (line: string): void => this.#options.tellUser(`warning: ${line}`);
    const waits = this.#options.unhurried ? { patienceMs: UNHURRIED_WAIT_MS } : { giveUp: this.#giveUp.signal };
    this.#history = await openRecording({ ...this.#options, warn }, waits);
    await this.#seeToUpkeep();
    return this.#history;
  }

  async #seeToUpkeep(): Promise<void> {
    if (!this.#history || performance.now() - this.#lookedAtMs < BETWEEN_LOOKS_MS) return;
    this.#lookedAtMs = performance.now();
    const { state } = this.#options;
    try {
      const traces = finishedTraces(state);
      const lacking = new Set(await this.#history.notTaken(traces));
      this.#taken = new Set(traces.filter((file) => !lacking.has(file)).map(stemOf));
      if (await this.#history.claimUpkeep(lacking.size > 0)) startUpkeep(state);
    } catch {
      // The write of a run says what is wrong.
    }
  }

  async #attempt(work: (history: Recording) => Promise<void>): Promise<void> {
    const wasFailing = this.#failedAtMs !== undefined;
    if (performance.now() - (this.#failedAtMs ?? Number.NEGATIVE_INFINITY) < REST_MS) {
      this.#missed = true;
      return;
    }
    try {
      await work(await this.#open());
      this.#failedAtMs = undefined;
    } catch (error) {
      [this.#missed, this.#failedAtMs] = [true, performance.now()];
      this.#crowdedOut ||= isLocked(error);
      if (wasFailing) return;
      const { state, savedTrace, tellUser } = this.#options;
      const later = savedTrace() ? "; it is taken in later, from its saved trace" : "";
      tellUser(`warning: cannot record the run in ${historyFile(state)}: ${reasonOf(error)}${later}`);
    }
  }
}
