import type { SpanBatch } from "./span.ts";

/** Somewhere that finished spans go. */
export interface Sink {
  /** Resolves once the batch is safe there, or is waiting in a bounded queue. Calls must not overlap. */
  add(batch: SpanBatch): Promise<void>;
  /** Delivers what it can before the signal. */
  close(giveUp: AbortSignal): Promise<void>;
}
