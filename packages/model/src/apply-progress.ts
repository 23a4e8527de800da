import type { PlannedStep } from "./span.ts";

/** What a tracer tells a viewer of an apply, for it to work out the time left. Steps are named by their indexes. */
export interface ApplyProgress {
  /** Changes when the run's steps do. */
  graph: string;
  parallelism: number;
  /** A `1` for each step that is over. */
  done: string;
  /** The steps at work, and for how long. */
  open: [index: number, ms: number][];
  /** The changes that ended last, and how long they took. */
  latest: [index: number, ms: number][];
}

/** The steps that an `ApplyProgress` with this `graph` speaks of. */
export interface ApplyGraph {
  graph: string;
  steps: PlannedStep[];
}
