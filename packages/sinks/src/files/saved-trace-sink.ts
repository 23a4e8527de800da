import { pruneTraces, tracesDirectory } from "@tfwalk/history/spool";
import type { Sink, SpanBatch } from "@tfwalk/model";
import { reasonOf, type TellUser } from "@tfwalk/service/terminal";
import type { KeptTrace } from "../backend/local-sink.ts";
import { type BeforeWrite, linesOf } from "./line-file.ts";
import { SavedTrace } from "./saved-trace.ts";

export interface SavedTraceOptions {
  /** The state directory, if not the user's. */
  state?: string;
  /** Begin another file whenever no run is open. */
  fileForEachRun?: boolean;
  beforeWrite?: BeforeWrite;
  /** Whether history may lack a run of this trace. */
  isOnlyCopy(file: string): boolean;
  tellUser: TellUser;
}

/** Saves spans where `tfwalk report` finds them. A trace that cannot be saved costs a warning; nothing is thrown. */
export class SavedTraceSink implements Sink {
  /** The trace that the latest spans went to. */
  latest: KeptTrace | undefined;
  readonly #options: SavedTraceOptions;
  readonly #openRuns = new Set<string>();
  readonly #discarded = new WeakSet<SavedTrace>();
  #current: SavedTrace | undefined;

  constructor(options: SavedTraceOptions) {
    this.#options = options;
  }

  async add(batches: readonly SpanBatch[]): Promise<void> {
    for (const batch of batches) {
      if (batch.spans.some((span) => span.type === "run" || span.type === "job")) this.#openRuns.delete(batch.runId);
      else this.#openRuns.add(batch.runId);
      for (const lines of linesOf(batch)) {
        this.#current ??= this.#begin();
        this.#orDiscard(this.#current, (trace) => trace.write(lines));
      }
    }
    if (this.#options.fileForEachRun && this.#openRuns.size === 0) await this.close();
  }

  async close(): Promise<void> {
    const trace = this.#current;
    if (!trace) return;
    this.#current = undefined;
    this.#orDiscard(trace, () => trace.close());
    if (this.#discarded.has(trace)) return;
    this.#attempt(() => pruneTraces(this.#options.state, this.#options.isOnlyCopy));
  }

  #begin(): SavedTrace {
    const trace = new SavedTrace(this.#options.state, this.#options.beforeWrite);
    const discarded = this.#discarded;
    this.latest = {
      get file() {
        return discarded.has(trace) ? undefined : trace.file;
      },
      markUnsent: () => void (discarded.has(trace) || this.#attempt(() => trace.markUnsent())),
    };
    return trace;
  }

  /** Half a trace is of no use, and the disk that it filled may be the one that Terraform needs. */
  #orDiscard(trace: SavedTrace, work: (trace: SavedTrace) => void): void {
    if (this.#discarded.has(trace) || this.#attempt(() => work(trace))) return;
    this.#discarded.add(trace);
    this.#attempt(() => trace.discard());
  }

  #attempt(work: () => void): boolean {
    try {
      work();
      return true;
    } catch (error) {
      const { state, tellUser } = this.#options;
      tellUser(`warning: cannot save the trace in ${tracesDirectory(state)}: ${reasonOf(error)}`);
      return false;
    }
  }
}
