// Which change is worth a notice.
import type { Trend, TrendChange } from "./trend-types.ts";

/** bench/trends.ts measures how often a flat series gets this far. */
export const LASTING_RUNS = 5;
/** One that began longer ago is history, unless it has only just had the runs to show it. */
const NEWS_MS = 7 * 24 * 3_600_000;
const NEWS_RUNS = 2 * LASTING_RUNS;

/** The series' latest change, if that is a slowdown of like work that has lasted and is still news. */
export function lastingSlowdown({ changes }: Pick<Trend, "changes">, nowMs: number): TrendChange | undefined {
  const change = changes.at(-1);
  if (change?.direction !== "slower" || change.runsAfter < LASTING_RUNS) return undefined;
  if (change.work?.explains || change.pullRequest !== undefined) return undefined;
  const isNews = nowMs - Date.parse(change.firstRun.startedAt) < NEWS_MS || change.runsAfter <= NEWS_RUNS;
  return isNews ? change : undefined;
}
