// `report ID`: runs from the history, of this machine or of a server.
import { existsSync } from "node:fs";
import { collectRuns, type RunTree } from "@tfwalk/report";
import type { SourceFlags } from "../flags/history.ts";
import type { ReportFlags } from "./report.ts";
import { readJob } from "./report-job.ts";

/** A file wins over a run whose id begins with its name. */
export const isId = (name: string): boolean => /^([0-9a-f]+|latest)$/i.test(name) && !existsSync(name);

/** With `job`, all the runs of their jobs. */
export async function readStored(ids: string[], flags: SourceFlags, job = false): Promise<RunTree[]> {
  const { askSpans } = await import("@tfwalk/query");
  const wanted = ids.map((id) => ({ id, job: job || undefined }));
  return collectRuns(await askSpans(wanted, flags));
}

export async function readStoredJob(id: string, flags: ReportFlags): Promise<RunTree[]> {
  if (!/^[0-9a-f]+$/.test(id) && existsSync(id))
    throw new Error(`--job ${id}: no run has that id. To report on files, name them without --job`);
  const { QueryError } = await import("@tfwalk/query");
  return readStored([id], flags, true).catch((error) => {
    if (flags.server || error instanceof QueryError) throw error;
    // A history that cannot be opened, as in a read-only state directory, leaves the saved traces.
    return readJob({ id }, flags);
  });
}
