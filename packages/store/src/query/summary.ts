import { failuresOf, rankedFixes, timeSpent } from "@tfwalk/analysis/summary";
import type { Summary } from "@tfwalk/analysis/summary/summary-types";
import { DAY_MS } from "@tfwalk/model";
import { Phrase } from "@tfwalk/model/phrase";
import { summaryNotes } from "@tfwalk/present/overview";
import * as z from "zod";
import { canGroupBy } from "../history/index.ts";
import { count, filterOf, filterParameters, optional, text } from "./parameters.ts";
import type { Question } from "./question.ts";

const USUAL_PERIOD_MS = 30 * DAY_MS;
const MOST_LISTED = 1000;
/** For the runs that have not been analysed yet. What is done is kept, so the next question goes on from there. */
const ANALYSING_MS = 10_000;

const parameters = z.strictObject({
  ...filterParameters,
  by: optional(text.trim().refine(canGroupBy, "history can filter by that attribute, but not group by it")),
  limit: optional(count(MOST_LISTED)),
});

export const SUMMARY: Question<z.output<typeof parameters>, Summary> = {
  route: "/api/summary",
  parameters,
  async answer(history, { by: key, limit = MOST_LISTED, ...given }) {
    const [asked, by] = [filterOf(given), key || "project"];
    const endMs = Math.min(asked.untilMs ?? Number.POSITIVE_INFINITY, Date.now());
    const sinceMs = asked.sinceMs ?? endMs - USUAL_PERIOD_MS;
    const filter = { ...asked, sinceMs };
    const before = { ...asked, sinceMs: 2 * sinceMs - endMs, untilMs: sinceMs };

    const runs = await history.talliedRuns(filter, by);
    const untallied = runs.filter((run) => !run.tally).reverse();
    const made = await history.makeTallies(
      untallied.map(({ id }) => id),
      AbortSignal.timeout(ANALYSING_MS),
    );
    for (const run of untallied) run.tally = made.get(run.id)?.tally;

    const [failures, fixes] = [failuresOf(runs), rankedFixes(runs)];
    const listed = fixes.slice(0, limit);
    const stored = await history.fixWordsOf(listed.map(({ lastRunId }) => lastRunId));
    const summary = {
      version: 1 as const,
      from: new Date(sinceMs).toISOString(),
      to: new Date(Math.max(sinceMs, endMs)).toISOString(),
      by,
      ...timeSpent(runs, await history.timeByGroup(before, by), limit),
      failures: failures.slice(0, limit),
      fixes: listed.map((fix) => {
        const words = made.get(fix.lastRunId)?.words ?? stored.get(fix.lastRunId);
        const { textParts = [{ literal: fix.id }], source } = words?.find(({ id }) => id === fix.id) ?? {};
        return { ...fix, text: String(new Phrase(textParts)), textParts, source };
      }),
      failureCount: failures.length,
      fixCount: fixes.length,
      notAnalysed: untallied.length - made.size || undefined,
      uncounted: {
        parts: runs.filter(({ tally }) => !tally?.partsMs).length,
        failures: runs.filter(({ tally, failed }) => failed && !tally?.failures).length,
        fixes: runs.filter(({ tally }) => !tally?.savingsMs).length,
      },
    };
    const firstMs = summary.beforeMs > 0 ? await history.firstStartMs() : undefined;
    return { ...summary, notes: summaryNotes(summary, firstMs) };
  },
};
