// The JSON of `tfwalk summary`. docs/reference/json.md describes it: add fields, and change none.
import type { PhrasePart } from "@tfwalk/model/phrase";
import type { Part, Source } from "../report-types.ts";

/** `unknown` is the time of runs that have no profile. */
export type SummaryPart = Part | "unknown";

export interface TimeSpent {
  runs: number;
  failed: number;
  /** The runs' lengths added up, with their waits at a prompt and for the state lock. */
  totalMs: number;
  /** The same for the period before, which is as long. */
  beforeMs: number;
  /** Those that took any time. They add up to `totalMs`. */
  wallTimePartsMs: Partial<Record<SummaryPart, number>>;
}

export interface SummaryGroup extends TimeSpent {
  /** Absent for the runs that lack what they are grouped by. */
  name?: string;
}

export interface SummaryFailure {
  title: string;
  /** The title again, with the text from a log set apart. */
  titleParts: PhrasePart[];
  runs: number;
  /** Their names. Those with most of its runs come first. */
  projects: string[];
  /** How many of its runs were followed by a success of the same series and commit. */
  passedOnRetry: number;
  lastRunId: string;
  lastStartedAt: string;
}

export interface SummaryFix {
  /** As in a report. A fix is of one project, so several may have the same. */
  id: string;
  project?: string;
  /** As the report of `lastRunId` has it, so a saving in it is that one run's. */
  text: string;
  textParts: PhrasePart[];
  source?: Source;
  runs: number;
  /** Of all those runs. It is an estimate. */
  savingMs: number;
  lastRunId: string;
}

export interface Summary extends TimeSpent {
  version: 1;
  from: string;
  to: string;
  /** What the runs are grouped by. */
  by: string;
  /** Those that took longest come first. With `rest`, they add up to the whole. */
  groups: SummaryGroup[];
  /** The groups beyond the limit, as one. */
  rest?: TimeSpent & { groups: number };
  /** Those of most runs come first. */
  failures: SummaryFailure[];
  /** Those that save most come first. */
  fixes: SummaryFix[];
  /** How many there are, listed or not. */
  failureCount: number;
  fixCount: number;
  /** How many runs are still to be analysed, if any. They are among those of `uncounted`. */
  notAnalysed?: number;
  /** How many runs could not be counted in the parts, among the failures, and for fixes. */
  uncounted: { parts: number; failures: number; fixes: number };
  /** What a reader must know, in sentences. */
  notes: string[];
}
