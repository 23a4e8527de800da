import type { JobReport, RunReport } from "@tfwalk/analysis/report-types";
import { isBadResult } from "@tfwalk/analysis/run";
import { duration } from "@tfwalk/model/phrase";
import { jobHeadline, jobVerdict, resultWord, timelineRows } from "../job/wording.ts";
import { NO_FINDINGS } from "../report/headline.ts";
import { pageFindings } from "./page-data.ts";
import type { PageJob, PageRun } from "./page-types.ts";

/** `pages` are those of `reports`, in the same order. */
export function pageJob(job: JobReport, reports: RunReport[], pages: PageRun[]): PageJob {
  const indexes = new Map<number | undefined, number>(reports.map(({ number }, index) => [number, index]));
  return {
    verdict: String(jobVerdict(job)),
    headline: String(jobHeadline(job, reports)),
    result: job.result,
    durationMs: job.durationMs,
    warnings: job.warnings,
    notes: job.findings.length > 0 ? job.notes : [NO_FINDINGS, ...job.notes],
    ...pageFindings(job, (finding) => {
      const run = indexes.get(finding.run) ?? -1;
      const own = reports[run]?.findings.findIndex(({ span }) => span !== undefined && span === finding.span) ?? -1;
      return {
        run: run < 0 ? undefined : run,
        span: pages[run]?.findings[own]?.span,
      };
    }),
    rows: timelineRows(job, Infinity).map((row) => ({
      name: row.run === undefined ? row.name : `${row.run}. ${row.name}`,
      run: indexes.get(row.run),
      start: row.startMs,
      end: row.startMs + row.durationMs,
      look: isBadResult(row.result) ? "failed" : row.look,
      text: [duration(row.durationMs), resultWord(row)].filter(Boolean).join(", "),
    })),
  };
}
