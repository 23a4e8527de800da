import { addAbortListener } from "node:events";
import { existsSync } from "node:fs";
import { reasonOf, type TellUser } from "@tfwalk/host/terminal";
import { type Sink, type SpanBatch, shortId } from "@tfwalk/model";
import type { Retention } from "@tfwalk/model/stored-run";
import { historyFile, isLocked, openRecording, Recorder, type Recording } from "@tfwalk/store/history/record";
import { linesOf } from "../files/line-file.ts";
import type { SavedTraceSink } from "../files/saved-trace-sink.ts";
import { startMaintenance } from "./start-maintenance.ts";

export interface HistorySinkOptions extends Partial<Retention> {
  /** The state directory, if not the user's. */
  state?: string;
  /** No Terraform waits for this process to end, so it waits its turn on a shared directory. */
  unhurried?: boolean;
  /** It has had each batch before this sink does. */
  saved: SavedTraceSink;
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
  hasStored = false;
  readonly #options: HistorySinkOptions;
  readonly #recorder = new Recorder();
  readonly #giveUp = new AbortController();
  #history: Recording | undefined;
  #queue: Promise<void> = Promise.resolve();
  #closing: Promise<void> | undefined;
  #waiting = 0;
  #lookedAtMs = Number.NEGATIVE_INFINITY;
  #failedAtMs: number | undefined;
  /** A run was given up only because others were using the store. */
  #metLock = false;

  /** Opens the store at once, so that this is done by the time a run ends. */
  constructor(options: HistorySinkOptions) {
    this.#options = options;
    this.#inTurn(() => this.#open().catch(() => {}));
  }

  /** For reading, while runs are going on. */
  get opened(): Recording | undefined {
    return this.#closing ? undefined : this.#history;
  }

  async add(batches: readonly SpanBatch[]): Promise<void> {
    const { saved, onStored, tellUser } = this.#options;
    for (const batch of batches) {
      const trace = saved.traceOf(batch);
      const write = this.#recorder.add(batch, { lines: linesOf(batch), stem: trace?.stem });
      if (!write) continue;
      const isRun = batch.spans.some(({ type }) => type === "run");
      this.#inTurn(() =>
        this.#attempt(trace, async (history) => {
          const { forgotten, storedAs } = await history.write(write);
          saved.taken(batch, "history");
          this.hasStored ||= isRun && !forgotten && !storedAs;
          if (forgotten) tellUser(`warning: run ${shortId(batch.runId)} was forgotten, so it is not stored again`);
          else if (storedAs)
            tellUser(
              `run ${shortId(batch.runId)} is in the history already, as ${shortId(storedAs)}, and stays as it is`,
            );
          else if (isRun) await onStored?.(history, batch.runId).catch(() => {});
        }),
      );
    }
    if (this.#waiting > MAX_WAITING_RUNS) await this.#queue;
  }

  close(giveUp?: AbortSignal): Promise<void> {
    this.#closing ??= this.#finish(giveUp);
    return this.#closing;
  }

  /** Once the saved trace is closed: leaves a run that could not wait for the store to a process that can. */
  handOver(): void {
    if (this.#metLock) startMaintenance(this.#options.state);
  }

  async #finish(giveUp?: AbortSignal): Promise<void> {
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

  async #open(): Promise<Recording> {
    // It may have been removed, to start again.
    if (this.#history && existsSync(historyFile(this.#options.state))) return this.#history;
    const warn = (line: string): void => this.#options.tellUser(`warning: ${line}`);
    const waits = this.#options.unhurried ? { timeoutMs: UNHURRIED_WAIT_MS } : { giveUp: this.#giveUp.signal };
    this.#history = await openRecording({ ...this.#options, warn }, waits);
    await this.#maintainIfDue();
    return this.#history;
  }

  async #maintainIfDue(): Promise<void> {
    if (!this.#history || performance.now() - this.#lookedAtMs < BETWEEN_LOOKS_MS) return;
    this.#lookedAtMs = performance.now();
    try {
      await this.#history.pruneFiles();
      if (await this.#history.claimMaintenance()) startMaintenance(this.#options.state);
    } catch {
      // The write of a run says what is wrong.
    }
  }

  async #attempt(trace: { file?: string } | undefined, work: (history: Recording) => Promise<void>): Promise<void> {
    const wasFailing = this.#failedAtMs !== undefined;
    if (performance.now() - (this.#failedAtMs ?? Number.NEGATIVE_INFINITY) < REST_MS) return;
    try {
      await work(await this.#open());
      this.#failedAtMs = undefined;
      await this.#maintainIfDue();
    } catch (error) {
      this.#failedAtMs = performance.now();
      this.#metLock ||= isLocked(error);
      if (wasFailing) return;
      const { state, tellUser } = this.#options;
      const later = trace?.file ? "; it will be imported later from its saved trace" : "";
      tellUser(`warning: cannot record the run in ${historyFile(state)}: ${reasonOf(error)}${later}`);
    }
  }
}
