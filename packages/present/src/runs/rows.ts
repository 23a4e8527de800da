// The list of runs as a person sees it, in a terminal or on the page: each job, with its runs below it.
import { counted } from "@tfwalk/model/phrase";
import { descending } from "d3-array";
import type { ListedJob, ListedRun, RunList } from "./types.ts";

export type Row = { job: ListedJob; run?: undefined } | { run: ListedRun; inJob: boolean; job?: undefined };

/** Newest first. A job stands where its newest run would. */
export function rowsOf({ runs, jobs = [] }: Pick<RunList, "runs"> & Partial<RunList>): Row[] {
  const listed = new Set<string | undefined>(jobs.map(({ id }) => id));
  const alone = runs.flatMap((run) =>
    listed.has(run.jobId) ? [] : { at: run.startedAt, rows: [{ run, inJob: false }] },
  );
  const together = jobs.map((job) => {
    const own = runs.filter(({ jobId }) => jobId === job.id);
    return { at: own[0]?.startedAt ?? job.startedAt, rows: [{ job }, ...own.map((run) => ({ run, inJob: true }))] };
  });
  return [...alone, ...together].sort((a, b) => descending(a.at, b.at)).flatMap(({ rows }): Row[] => rows);
}

/** Of a job that no command was wrapped around, only the runs are known, so the row speaks of those. */
export const jobTitle = ({ name }: ListedJob): string => name ?? "runs of a job";

export function jobSummary({ result, exitCode, runs, failedRuns }: ListedJob): string {
  const count = `${counted(runs, "run")}${failedRuns > 0 ? `, ${failedRuns} failed` : ""}`;
  if (result === "running") return `${count} so far`;
  if (result === "incomplete") return `No end was recorded, after ${count}`;
  return exitCode ? `Exit code ${exitCode}, after ${count}` : count;
}

export const errandsNote = (count: number): string =>
  `Left out: ${counted(count, "short run")} of init, output and the like`;
