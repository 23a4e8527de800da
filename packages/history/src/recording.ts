import { openSqlite, type SqliteOptions } from "./database/sqlite.ts";
import { historyFile } from "./location.ts";
import { findRuns } from "./read/runs.ts";
import { type Latest, latestOfSeries } from "./read/series.ts";
import { isAnyDue, type RetentionOptions, setRetention } from "./retention.ts";
import type { SeriesKey } from "./types.ts";
import { claim } from "./write/claims.ts";
import type { Write } from "./write/recorder.ts";
import { markTaken, notTaken } from "./write/take-in.ts";

const UPKEEP = { topic: "upkeep", name: "upkeep" };
const BETWEEN_UPKEEPS_MS = 10 * 60_000;

export type Recording = Awaited<ReturnType<typeof openRecording>>;

/** The state directory's history, for a process that adds runs to it. */
export async function openRecording(options: RetentionOptions & { state?: string }, waits: SqliteOptions) {
  const store = await openSqlite(historyFile(options.state), { ...waits, warn: options.warn });
  await setRetention(store, options);
  return {
    write: (write: Write) => write(store),
    /** Every run of this saved trace is stored, so it need not be read. */
    markTaken: (file: string) => markTaken(store, file),
    notTaken: (savedTraces: string[]) => notTaken(store, savedTraces),
    /** True, for one process in a while, if runs are due to go or there are saved traces to take in. */
    async claimUpkeep(toTakeIn: boolean): Promise<boolean> {
      return (toTakeIn || (await isAnyDue(store))) && claim(store, UPKEEP, BETWEEN_UPKEEPS_MS);
    },
    findRuns: (id: string) => findRuns(store, id),
    latestOfSeries: (series: SeriesKey, latest: Latest) => latestOfSeries(store, series, latest),
    close: () => store.db.destroy(),
  };
}
