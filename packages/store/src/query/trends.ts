import { findTrend } from "@tfwalk/analysis/trends";
import { TRENDS_VERSION, type Trend, type Trends } from "@tfwalk/analysis/trends/trend-types";
import { trendOf } from "@tfwalk/present/trends";
import * as z from "zod";
import { count, filterOf, filterParameters, optional } from "./parameters.ts";
import type { Question } from "./question.ts";

export const TREND_WINDOW_MS = 90 * 24 * 3_600_000;
/** A change is measured from the runs before it, so at least this much more than the period is read. */
const LEAD_MS = TREND_WINDOW_MS / 3;
/** Of each series, for its chart. */
const POINTS = { ofOneProject: 1000, ofMany: 40 };
const MOST_RUNS = 100_000;

const parameters = z.strictObject({ ...filterParameters, limit: optional(count(MOST_RUNS)) });

/** What a slowdown that still holds adds to each run. */
function lossMs({ changes }: Trend): number {
  const latest = changes.at(-1);
  return latest?.direction === "slower" && latest.holds ? latest.afterMs - latest.beforeMs : 0;
}

export const TRENDS: Question<z.output<typeof parameters>, Trends> = {
  route: "/api/trends",
  parameters,
  async answer(history, { limit = MOST_RUNS, ...given }) {
    const filter = filterOf(given);
    const points = filter.project !== undefined && !filter.project.endsWith("*") ? POINTS.ofOneProject : POINTS.ofMany;
    const series: Trend[] = [];
    const usualSinceMs = Math.min(Date.now(), filter.untilMs ?? Number.POSITIVE_INFINITY) - TREND_WINDOW_MS;
    const period = { sinceMs: filter.sinceMs ?? usualSinceMs, limit };
    const withLead = { ...filter, sinceMs: Math.min(usualSinceMs, period.sinceMs - LEAD_MS) };
    for (const { runs, ...key } of await history.seriesRuns(withLead)) {
      const facts = await findTrend(runs, history.profilesOf, period);
      if (facts.runs.length > 0) series.push(trendOf(key, facts, points, given.zone));
    }
    return { version: TRENDS_VERSION, series: series.sort((a, b) => lossMs(b) - lossMs(a)) };
  },
};
