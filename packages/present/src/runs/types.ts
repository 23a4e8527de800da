// The JSON of `tfwalk runs`. docs/reference/json.md describes it: add fields, and change none.
import type { StoredFinding, StoredRun } from "@tfwalk/model/stored-run";

export interface ListedRun extends Omit<StoredRun, "startedAtMs" | "busyMs" | "changesMs"> {
  startedAt: string;
  finding?: StoredFinding;
  /** Its first finding is not known: the list ran out of time, or its spans cannot be read. */
  notAnalysed?: boolean;
}

export interface ListedJob {
  id: string;
  /** The wrapped command, if one started every run. */
  name?: string;
  project?: string;
  result: string;
  exitCode?: number;
  startedAt: string;
  durationMs: number;
  /** How many are stored, whether or not they are listed. */
  runs: number;
  failedRuns: number;
  lastRunId: string;
  spansKept: boolean;
}

export interface RunList {
  version: 1;
  runs: ListedRun[];
  /** Those of these runs, and those whose own result is the one that was asked for. */
  jobs: ListedJob[];
  /** How many runs `brief` has left out. */
  errands?: number;
  /** Where there are older runs: the value of `before` that gives them. */
  next?: string;
}
