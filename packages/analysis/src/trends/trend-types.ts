// The JSON that `tfwalk trends --json` prints. docs/reference/json.md describes it: add fields, and change none.
import type { SeriesKey } from "@tfwalk/model/stored-run";
import type { Cause, VersionChange } from "../diff/diff-types.ts";

export const TRENDS_VERSION = 1;

export interface Point {
  id: string;
  startedAt: string;
  /** Without waits at a prompt or for the state lock. */
  durationMs: number;
  commit?: string;
}

export interface TrendChange {
  direction: "slower" | "faster";
  firstRun: Omit<Point, "durationMs">;
  /** Medians, of the runs since the change before and of those until the next. */
  beforeMs: number;
  afterMs: number;
  runsBefore: number;
  runsAfter: number;
  /** No later change has undone it. */
  holds: boolean;
  /** The times are those of an apply with the series' usual amount of changes. */
  likeForLike?: true;
  /** The one branch other than the default, and the one pull request, that all the runs after it are of. */
  branch?: string;
  pullRequest?: string;
  /** The resources that were refreshed, where their number changed, and whether that accounts for the change. */
  work?: { before: number; after: number; explains: boolean };
  causes: Cause[];
  versions: VersionChange[];
  /** The change in one sentence, without the series' name. */
  text: string;
  /** Why, in a sentence each. */
  reasons: string[];
}

export interface Trend extends SeriesKey {
  /** The successful ones of the period that count. */
  runs: number;
  medianMs: number;
  p90Ms: number;
  totalMs: number;
  /** The latest runs, oldest first. */
  points: Point[];
  /** Oldest first. */
  changes: TrendChange[];
  notes: string[];
}

export interface Trends {
  version: typeof TRENDS_VERSION;
  series: Trend[];
}
