// What history expects of a run. A stage that can read history adds it to the run's records.

/** Whose earlier times these are: the resource's own, its block's, or its type's in the project or in all projects. */
export type UsualBasis = "resource" | "block" | "project" | "all";

/** Plain JSON. */
export interface Expected {
  project?: string;
  /** In milliseconds, by `BASIS ACTION NAME`. */
  usualMs: Record<string, number>;
}

/** Stands for the action in a walk that changes nothing. */
export const REFRESH = "refresh";
