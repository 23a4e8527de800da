import { messageOf } from "@tfwalk/host";
import { LogReader, type ReaderOptions, type ReaderSnapshot, type RunEnd, type RunEvents } from "@tfwalk/log";
import type { Observation } from "@tfwalk/model";

/**
 * A finished span is held until no later line can change it, which takes longer where stamps have whole seconds. In this
 * part of a silence, every poll may release one.
 */
const SETTLING_MS = { from: 350, to: 700, coarseTo: 1600 };

export interface LiveReaderOptions {
  reader: ReaderOptions;
  saved?: ReaderSnapshot;
  heartbeatMs: number;
  /** The log is no Terraform log, or is past a limit. The reader has given up. */
  onUnreadable(reason: string): void;
}

/** The reader of a log that is still being written, for `run` and `tail` alike. It never throws for what a log holds. */
export class LiveReader {
  /** Nothing more is read, and a silence means nothing. The open runs can still be ended. */
  givenUp = false;
  readonly #options: LiveReaderOptions;
  readonly #reader: LogReader;
  #gaveAtMs = Number.NEGATIVE_INFINITY;
  #eventsAtMs = Number.NEGATIVE_INFINITY;
  #settledAfterMs = SETTLING_MS.to;

  constructor(options: LiveReaderOptions) {
    this.#options = options;
    this.#reader = new LogReader(options.reader, options.saved);
  }

  get runs(): number {
    return this.#reader.stats.runs;
  }

  get openRuns(): number {
    return this.#reader.openRuns;
  }

  get soleRunId(): string | undefined {
    return this.givenUp ? undefined : this.#reader.soleRunId;
  }

  get busy(): boolean {
    return this.#reader.busy;
  }

  get mayBeBusy(): boolean {
    return this.#reader.mayBeBusy;
  }

  /** In a long silence. */
  get nextBeatInMs(): number {
    return this.#gaveAtMs + this.#options.heartbeatMs - performance.now();
  }

  push(bytes: Uint8Array): RunEvents[] {
    return this.#read(() => this.#reader.push(bytes));
  }

  /** Call it at each poll that finds nothing new. It gives heartbeats when they are due. */
  heartbeat(silentMs: number, writtenAtMs?: number): RunEvents[] {
    const nowMs = performance.now();
    const settling = nowMs - this.#eventsAtMs >= SETTLING_MS.from && nowMs - this.#eventsAtMs <= this.#settledAfterMs;
    if (!settling && nowMs - this.#gaveAtMs < this.#options.heartbeatMs) return [];
    return this.#read(() => this.#reader.heartbeat(Math.round(silentMs), writtenAtMs));
  }

  observe(runId: string, observations: Observation[]): RunEvents[] {
    return this.#reader.observe(runId, observations);
  }

  noteLostLines(): RunEvents[] {
    return this.#reader.noteLostLines();
  }

  /** The rest of the log will not be read. Its open runs get a note that says so. */
  giveUp(): RunEvents[] {
    if (this.givenUp) return [];
    this.givenUp = true;
    return this.noteLostLines();
  }

  endRuns(end: RunEnd): RunEvents[] {
    return this.#reader.endRuns(end);
  }

  /** The log is over, so a last line with no newline is whole. */
  finish(end: RunEnd = { reason: "end_of_log" }): RunEvents[] {
    const batches = this.#read(() => this.#reader.finish(end));
    return this.givenUp ? [...batches, ...this.endRuns(end)] : batches;
  }

  snapshot(): ReaderSnapshot {
    return this.#reader.snapshot();
  }

  #read(read: () => RunEvents[]): RunEvents[] {
    if (this.givenUp) return [];
    try {
      const batches = read();
      if (batches.length > 0) this.#gaveAtMs = performance.now();
      if (batches.some(({ events }) => events.length > 0)) this.#eventsAtMs = this.#gaveAtMs;
      if (batches.some(({ events }) => events.some(({ coarse }) => coarse)))
        this.#settledAfterMs = SETTLING_MS.coarseTo;
      return batches;
    } catch (error) {
      this.#options.onUnreadable(messageOf(error));
      return this.giveUp();
    }
  }
}
