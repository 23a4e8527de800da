// What history gives and is asked. It imports nothing, so a page can use it.

/** What runs must share to be compared. What a run lacks is absent, and matches only runs that lack it too. */
export interface SeriesKey {
  project?: string;
  workspace?: string;
  command?: string;
  /** Of its repository. */
  owner?: string;
  /** A hash of where its state is. Absent for the default local state, and where it is not known. */
  state?: string;
  /** As `terraform.mode` gives it. Absent in what release 0.1.0 traced, which knew no owner or state either. */
  mode?: string;
}

export const SERIES_FIELDS = ["project", "workspace", "command", "owner", "state", "mode"] as const;

/** Those whose time depends on the state. No other command has one in its key: an `init` is what chooses it. */
export const STATE_COMMANDS = ["plan", "apply", "destroy", "refresh", "import"];

/** The key alone, of a run or of a row whose empty text stands for nothing. */
export const seriesKeyOf = (run: SeriesKey): SeriesKey =>
  Object.fromEntries(SERIES_FIELDS.flatMap((field) => (run[field] ? [[field, run[field]]] : [])));

/** Equal for the runs of one series, and for no others. */
export const seriesId = (run: SeriesKey): string => JSON.stringify(SERIES_FIELDS.map((field) => run[field] ?? ""));

/** What the runs that have no project are listed as, and are asked for by. */
export const NO_PROJECT = "(no project)";

/** The zone to ask for dates in. None for UTC, which is the default, and is the clock's zone when `TZ` is not known. */
export function localZone(): string | undefined {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  return ["UTC", "Etc/Unknown"].includes(timeZone) ? undefined : timeZone;
}

/** A part of the key that is absent matches any run, and one that is empty matches the runs that lack it. */
export interface RunFilter extends SeriesKey {
  /** A name, or with a last `*` the beginning of one. */
  project?: string;
  result?: string;
  /** A wrapped command of its job had this result. */
  commandResult?: string;
  pullRequest?: string;
  /** Any beginning of it. */
  commit?: string;
  branch?: string;
  /** Epoch milliseconds: the run began then or later. */
  sinceMs?: number;
  /** It began before then. */
  untilMs?: number;
  /** Resource attributes, all of which the run must have. */
  where?: [name: string, value: string][];
}

/** What is needed to judge a run among the others of its series. */
export interface SeriesRun {
  id: string;
  result: string;
  startedAtMs: number;
  /** Its length, without waits at a prompt or for the state lock. */
  busyMs: number;
  /** The length of its walks that change resources. */
  changesMs: number;
  commit?: string;
  branch?: string;
  /** False for any pull request, whatever its branch is called. Absent where it is not known. */
  onDefaultBranch?: boolean;
  pullRequest?: string;
}

/** One of the earlier runs that another is compared with. */
export interface EarlierRun extends SeriesRun {
  /** Release 0.1.0 traced it, so it is only presumed to be of the series. */
  presumed?: true;
}

export interface Series extends SeriesKey {
  /** Oldest first. */
  runs: SeriesRun[];
}

export interface StoredRun extends SeriesKey, SeriesRun {
  traceId: string;
  jobId?: string;
  unit?: string;
  durationMs: number;
  /** The page of its CI job, as the job's environment gave it. */
  ciUrl?: string;
  /** The user's own. */
  attributes: Record<string, string>;
  spansKept: boolean;
  /** It did not fail, and its log was its own. Only such runs count in a trend or a baseline. */
  comparable: boolean;
}

/** A finding as `report --json` gives it. */
export interface StoredFinding {
  /** This, `facts` and the advice's `id` are absent in what 0.1.0 stored. */
  rule?: string;
  facts?: object;
  kind: string;
  stakeMs: number;
  title: string;
  details: string[];
  advice?: { id?: string; text: string; savingMs: number };
  estimated: boolean;
  source?: { file: string; line: number };
}

export interface ProjectTotal {
  project?: string;
  runs: number;
  failed: number;
  /** Without waits at a prompt or for the state lock. */
  totalMs: number;
  lastStartedAtMs: number;
}

export interface ProviderStartup {
  provider: string;
  version?: string;
  runs: number;
  launches: number;
  totalMs: number;
  maxMs: number;
}

export interface Retention {
  /** Milliseconds. */
  keepRuns: number;
  keepSpans: number;
  /** Bytes. */
  maxRunsSize: number;
  maxSpansSize: number;
}
