import type { RunFilter, SeriesKey } from "@tfwalk/model/stored-run";
import { openSqlite, type SqliteOptions } from "./database/sqlite.ts";
import { historyFile } from "./location.ts";
import { findRuns, listRuns, type Page } from "./read/runs.ts";
import { type Latest, latestOfSeries } from "./read/series.ts";
import { isAnyDue, type RetentionOptions, setRetention } from "./retention.ts";
import { tracesToImport } from "./spool/files.ts";
import { pruneFiles } from "./spool/import.ts";
import { claim } from "./write/claims.ts";
import type { Write } from "./write/recorder.ts";

const MAINTENANCE = { topic: "upkeep", name: "upkeep" };
const MAINTENANCE_EVERY_MS = 10 * 60_000;

export type Recording = Awaited<ReturnType<typeof openRecording>>;

/** The state directory's history, for a process that adds runs to it. */
export async function openRecording(options: RetentionOptions & { state?: string }, waits: SqliteOptions) {
  const store = await openSqlite(historyFile(options.state), { ...waits, warn: options.warn });
  await setRetention(store, options);
  return {
    write: (write: Write) => write(store),
    pruneFiles: () => pruneFiles(store, options.state),
    /** True, for one process in a while, if runs are due to go or there are saved traces to take in. */
    async claimMaintenance(): Promise<boolean> {
      const toImport = tracesToImport(options.state).length > 0;
      return (toImport || (await isAnyDue(store))) && claim(store, MAINTENANCE, MAINTENANCE_EVERY_MS);
    },
    findRuns: (id: string) => findRuns(store, id),
    listRuns: (filter: RunFilter, page: Page) => listRuns(store, filter, page),
    latestOfSeries: (series: SeriesKey, latest: Latest) => latestOfSeries(store, series, latest),
    profilesWithin: async (ids: string[], bytes: number) =>
      (await import("./profiles.ts")).profilesWithin(store, ids, bytes),
    close: () => store.db.destroy(),
  };
}
