// `report ID`: runs from the history, of this machine or of a server.

import { collectRuns, jobIdOf, type RunTree } from "@tfwalk/analysis/run";
import { tracesToImport } from "@tfwalk/store/history/spool/files";
import type { ReaderSettings } from "@tfwalk/trace/input/reader-settings";
import type { SourceFlags } from "../flags/history.ts";
import { readFiles } from "./report-files.ts";
import { underStrict } from "./stored-runs.ts";

type Flags = SourceFlags & ReaderSettings;

/** With `job`, all the runs of their jobs. */
export async function readStored(ids: string[], flags: Flags, job = false): Promise<RunTree[]> {
  const { askSpans } = await import("@tfwalk/store/query");
  const wanted = ids.map((id) => ({ id, job: job || undefined }));
  return collectRuns(underStrict(await askSpans(wanted, flags), flags));
}

export async function readLatest(flags: Flags, job = false): Promise<RunTree[]> {
  if (flags.server) return readStored(["latest"], flags, job);
  const { askLatestSpans, isHistoryLacking } = await import("@tfwalk/store/query");
  try {
    return await collectRuns(underStrict(await askLatestSpans(flags.state, job), flags));
  } catch (error) {
    // A history that cannot be opened or written has left the latest runs in their saved traces.
    const files = tracesToImport(flags.state).map(({ file }) => file);
    if (!isHistoryLacking(error as Error) || files.length === 0) throw error;
    const runs = await readFiles(files.slice(0, 1), flags);
    const jobId = job && runs.map(jobIdOf).findLast(Boolean);
    if (!jobId) return runs;
    const ofJob: RunTree[] = [];
    for (const file of files) ofJob.push(...(await readFiles([file], flags)).filter((run) => jobIdOf(run) === jobId));
    return ofJob.sort((a, b) => a.span.startUs - b.span.startUs);
  }
}
