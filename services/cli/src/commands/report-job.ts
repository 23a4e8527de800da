// `report --job`: the saved runs that belong to one job.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { finishedTraces, tracesDirectory } from "@tfwalk/history/spool";
import { jobIdOf, type RunTree } from "@tfwalk/report";
import type { ReportFlags } from "./report.ts";
import { readRuns } from "./report-output.ts";

/** Searching a trace's bytes costs a small part of reading its spans. */
async function holding(files: string[], text: string): Promise<string[]> {
  const found: string[] = [];
  // Another tfwalk may be pruning.
  for (const file of files) if ((await readFile(file).catch(() => undefined))?.includes(text)) found.push(file);
  return found;
}

async function findRuns(id: string, files: string[], flags: ReportFlags): Promise<RunTree[]> {
  const isMeant = (run: RunTree) => run.id.startsWith(id) || run.traceId.startsWith(id) || jobIdOf(run) === id;
  const matches: RunTree[][] = [];
  for (const file of await holding(files, `"${id}`)) {
    const runs = await readRuns([file], flags);
    if (runs.some(isMeant)) matches.push(runs.toSorted((a, b) => Number(isMeant(a)) - Number(isMeant(b))));
  }
  const jobs = new Set(matches.map((runs) => runs.map((run) => jobIdOf(run) ?? run.id).at(-1)));
  if (jobs.size > 1) throw new Error(`--job ${id}: runs of ${jobs.size} jobs have ids that begin so`);
  if (matches[0]) return matches[0].toSorted((a, b) => a.span.startUs - b.span.startUs);
  const hint = existsSync(id) ? ". To report on files, name them without --job" : "";
  throw new Error(`--job ${id}: no run in ${tracesDirectory(flags.state)} has that id${hint}`);
}

/** `id` begins the id of a run or of its trace, and `latest` is a saved trace. */
export async function readJob(of: { id: string } | { latest: string }, flags: ReportFlags): Promise<RunTree[]> {
  const files = finishedTraces(flags.state);
  const runs = "id" in of ? await findRuns(of.id, files, flags) : await readRuns([of.latest], flags);
  const jobId = runs.map(jobIdOf).findLast(Boolean);
  if (jobId === undefined) return runs;
  const together = await readRuns(await holding(files, JSON.stringify(jobId)), flags);
  return together.filter((run) => jobIdOf(run) === jobId);
}
