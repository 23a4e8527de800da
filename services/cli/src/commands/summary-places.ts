// History has only the lines that a log names. That of a `depends_on`, for one, takes the configuration.
import { readConfiguration } from "@tfwalk/analysis/config";
import { collectRuns } from "@tfwalk/analysis/run";
import type { SummaryFix } from "@tfwalk/analysis/summary/summary-types";
import { findConfiguration } from "@tfwalk/library/source";
import { analyse } from "@tfwalk/present/report";
import { askSpans, type SourceOptions } from "@tfwalk/store/query";

/** Each costs a report. */
const MOST_PLACED = 10;

/** Gives the fixes of this directory's blocks the line that a report of their latest run has here. */
export async function placeFixes(fixes: SummaryFix[], options: SourceOptions): Promise<void> {
  const unplaced = fixes.filter(({ id, source }) => !source && id.includes(":"));
  const here = unplaced.length > 0 ? await readConfiguration(".") : undefined;
  for (const fix of unplaced.filter(({ id }) => here?.fileLineOf(id.replace(/^\w+:/, ""))).slice(0, MOST_PLACED)) {
    // Its spans may have expired.
    const [run] = await askSpans([{ id: fix.lastRunId }], options).then(collectRuns, () => []);
    if (!run) continue;
    const { report } = analyse(run, 1, { parallelism: [], configuration: await findConfiguration(".", run) });
    fix.source = report.fixes.find(({ id }) => id === fix.id)?.source;
  }
}
