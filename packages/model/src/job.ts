import type { RunResult } from "./attributes.ts";

/** The name of the event, on a job's span, for a time between two runs in which none ran. */
export const PAUSE_EVENT = "terraform.pause";

export interface JobEnd {
  result: RunResult;
  exitCode?: number;
  signal?: string;
  pauses: [startUs: number, endUs: number][];
}

/** How far a wrapped command has got. Each holds all that the one before did, so any may be lost but the last. */
export interface JobProgress {
  /** The command, without its directory or arguments. */
  name: string;
  spanId: string;
  startUs: number;
  /** It was running until then. */
  untilUs: number;
  end?: JobEnd;
}
