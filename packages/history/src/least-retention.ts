// Quick to load: the flags check their values against it.
import type { Retention } from "./types.ts";

export const DAY_MS = 86_400_000;

/** Anything less is a slip of the unit, such as minutes for months, and would remove nearly every run. */
export const LEAST_RETENTION: Retention = {
  keepRuns: DAY_MS,
  keepSpans: DAY_MS,
  maxRunsSize: 10 * 2 ** 20,
  maxSpansSize: 10 * 2 ** 20,
};
