// What history expects of a run. A stage that can read history adds it to the run's records.

/** Whose earlier times these are: the resource's own, its block's, or its type's in the project or in all projects. */
export type UsualBasis = "resource" | "block" | "project" | "all";

/** How long a change is usually open, with its waits at a limit on concurrency. */
export interface UsualTime {
  ms: number;
  basis: UsualBasis;
  samples: number;
}

/** Plain JSON. */
export interface Expected {
  project?: string;
  /** In milliseconds, by `BASIS ACTION NAME`. */
  usualMs: Record<string, number>;
}

/** Stands for the action in a walk that changes nothing. */
export const REFRESH = "refresh";
