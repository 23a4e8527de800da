import type { RunOrigin } from "@tfwalk/model";
import type { RunEvents } from "./reader-types.ts";

/** Where a tailer puts what it has read: the stages in its own process, or a fleet. */
export interface RunDestination {
  /** Resolves once the events are safe, so that the reader's position may move. Calls must not overlap. */
  send(batches: RunEvents[], origin: RunOrigin): Promise<void>;
  /** Delivers what it can within the time given, and keeps the rest on disk. */
  close(waitMs: number): Promise<void>;
}
