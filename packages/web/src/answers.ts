// What the routes under /api/page give. They are private to one release: the same server gives the page.

import type { Trend, TrendChange } from "@tfwalk/analysis/trends/trend-types";
import type { LiveRun } from "@tfwalk/model/live-view";
import type { ProjectTotal, ProviderStartup, SeriesKey, StoredFinding, StoredRun } from "@tfwalk/model/stored-run";
import type { PageData, PageDiff, PageRun } from "@tfwalk/present/page/page-types";

/** Of the 2 s that the page may be behind, this is what its asking takes. */
export const LIVE_EVERY_MS = 500;
export const NOW_ROWS = 40;

export interface NowAnswer {
  counts: { running: number; alerting: number; lost: number };
  matches: number;
  runs: LiveRun[];
}

export interface About
  extends Pick<StoredRun, "id" | "traceId" | "jobId" | "commit" | "pullRequest" | "ciUrl">,
    SeriesKey {
  result: string;
  startedAt: string;
  durationMs: number;
  spansKept: boolean;
  /** It is a plan that did not fail, and whose changes are known. */
  hasEstimate?: boolean;
  traceUrl?: string;
}

export interface RunAnswer {
  /** One for each of the page's runs. */
  runs: About[];
  live: boolean;
  /** Absent once any of the spans are dropped. Of one run, the first finding is then all that is left. */
  page?: PageData;
  finding?: StoredFinding;
  /** In place of all the rest: the run is not stored, and its tfwalk has given no spans. */
  unheard?: { id: string; isLost: boolean };
}

export interface Side {
  role: string;
  run: About;
  phases: PageRun["phases"];
}

export interface DiffAnswer {
  diff: PageDiff;
  sides: Side[];
}

export interface TotalsAnswer {
  projects: ProjectTotal[];
  providers: ProviderStartup[];
}

export interface SeriesRow extends SeriesKey, Pick<Trend, "medianMs" | "p90Ms"> {
  durationsMs: number[];
  /** The latest. `at` is the place of its first run among the durations. */
  change?: Pick<TrendChange, "direction" | "beforeMs" | "afterMs"> & { at: number };
}

export interface TrendsAnswer {
  series: SeriesRow[];
  /** By the time that each has cost since. */
  slower: (Trend & { change: TrendChange })[];
}
