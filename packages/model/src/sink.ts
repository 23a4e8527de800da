import type { SpanBatch } from "./span.ts";

/** Somewhere that finished spans go. A run's own span comes after all its others. */
export interface Sink {
  /**
   * Resolves once the spans are safe there, or are waiting in a bounded queue. A sink that waits for another system
   * rejects when `giveUp` aborts. The calls for one run must not overlap.
   */
  add(batches: readonly SpanBatch[], giveUp?: AbortSignal): Promise<void>;
  /** Delivers what it can before the signal. */
  close(giveUp?: AbortSignal): Promise<void>;
}
