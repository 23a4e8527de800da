// The JSON of `tfwalk estimate`. docs/reference/json.md describes it: add fields, and change none.

import type { UsualBasis } from "@tfwalk/model/expected";

export const ESTIMATE_VERSION = 1;

/** Whose earlier times a change goes by: its own, its block's or its type's in the project, or its type's anywhere. */
export type Basis = UsualBasis;

export interface EstimatedChange {
  name: string;
  action: string;
  durationMs: number;
  /** Absent where it has no history, and counts as nothing. */
  basis?: Basis;
  /** How many earlier changes that is. */
  samples: number;
}

export interface Estimate {
  version: typeof ESTIMATE_VERSION;
  /** The id of the plan's run. */
  plan: string;
  project?: string;
  workspace?: string;
  /** When the plan began. */
  plannedAt: string;
  parallelism: number;
  estimateMs: number;
  lowMs: number;
  highMs: number;
  /** A replacement is one change. */
  changes: number;
  /** Addresses with no history. With any, the times are the least to expect. */
  unknown: string[];
  /** The same, by the action that has none. A replacement may have a history of its create alone. */
  unknownByAction: Record<string, string[]>;
  /** How many actions are expected to take turns at a limit on concurrency, as they seemed to before. */
  takingTurns: number;
  /** How many actions go by each. A replacement has two. */
  bases: Partial<Record<Basis, number>>;
  /** The longest chain of changes that each wait for the one before. */
  criticalPath: EstimatedChange[];
}
