import { type Dependency, OutageError } from "@tfwalk/host";
import { reasonOf } from "@tfwalk/host/terminal";
import type { SpanBatch } from "@tfwalk/model";
import { type Grant, knownWith } from "@tfwalk/model/grant";
import type { RunFilter, SeriesKey, StoredRun } from "@tfwalk/model/stored-run";
import { scopedStore } from "./database/scope.ts";
import { openSqlite, type SqliteOptions } from "./database/sqlite.ts";
import type { Store } from "./database/store.ts";
import { historyFile } from "./location.ts";
import { profileAll, prune } from "./maintenance.ts";
import { ownersIn } from "./owners.ts";
import { findingsOf, fixWordsOf, makeTallies, profilesOf } from "./profiles.ts";
import { commandsOfJobs, partsOfJob } from "./read/jobs.ts";
import { findRuns, latestRun, listRuns, type Page, recordedWith, runsOfJob, storedAmong } from "./read/runs.ts";
import { type Latest, latestOfSeries, seriesActiveSince, seriesRuns } from "./read/series.ts";
import { spansOf } from "./read/spans.ts";
import { firstStartMs, talliedRuns, timeByGroup } from "./read/tallied.ts";
import { projectTotals, providerStartups } from "./read/totals.ts";
import { isAnyDue, type RetentionOptions, setRetention } from "./retention.ts";
import { tracesToImport } from "./spool/files.ts";
import { importSpool, pruneFiles } from "./spool/import.ts";
import { createToken, listTokens, type NewToken, revokeTokens } from "./tokens.ts";
import { waitingIn } from "./waiting/waiting.ts";
import { addSpans, arrivedSpans } from "./write/arriving.ts";
import { type Claim, claim, claimsOf, endClaim } from "./write/claims.ts";
import { forget, forgottenBeginning } from "./write/forgotten.ts";

export interface HistoryOptions extends RetentionOptions, SqliteOptions {
  /** The state directory, if not the user's. */
  state?: string;
  /** A `postgres://` URL, instead of the state directory. */
  database?: string;
  /** Is told when that database fails, and when it answers again. */
  dependency?: Dependency;
}

export type History = ReturnType<typeof historyOn>;

/** What a question may ask. */
export type HistoryReader = ReturnType<typeof readerOn>;

/** A profile that is made for an answer is kept in `whole`, since a scoped store takes no write. */
function readerOn(store: Store, whole: Store, waitingMs: () => number | undefined) {
  return {
    listRuns: (filter: RunFilter, page: Page) => listRuns(store, filter, page),
    findRuns: (id: string) => findRuns(store, id),
    latestRun: () => latestRun(store, waitingMs()),
    recordedWith: (run: StoredRun) => recordedWith(store, run),
    runsOfJob: (jobId: string) => runsOfJob(store, jobId),
    partsOfJob: (jobId: string) => partsOfJob(store, jobId),
    commandsOfJobs: (jobIds: string[]) => commandsOfJobs(store, jobIds),
    spansOf: (ids: string[], { withJobs = false, folded = false } = {}) => spansOf(store, ids, withJobs, folded),
    findingsOf: (ids: string[], stop?: AbortSignal) => findingsOf(store, ids, whole, stop),
    profilesOf: (ids: string[]) => profilesOf(store, ids, whole),
    talliedRuns: (filter: RunFilter, by: string) => talliedRuns(store, filter, by),
    timeByGroup: (filter: RunFilter, by: string) => timeByGroup(store, filter, by),
    firstStartMs: () => firstStartMs(store),
    makeTallies: (ids: string[], stop: AbortSignal) => makeTallies(store, ids, stop, whole),
    fixWordsOf: (ids: string[]) => fixWordsOf(store, ids),
    seriesRuns: (filter: RunFilter) => seriesRuns(store, filter),
    latestOfSeries: (series: SeriesKey, latest: Latest) => latestOfSeries(store, series, latest),
    seriesActiveSince: (sinceMs: number) => seriesActiveSince(store, sinceMs),
    projectTotals: (filter: RunFilter = {}) => projectTotals(store, filter),
    providerStartups: (sinceMs?: number) => providerStartups(store, sinceMs),
    storedAmong: (ids: string[]) => storedAmong(store, ids),
  };
}

/** Each method is described where it is written. */
export function historyOn(store: Store) {
  /** When the newest trace was saved that could not be taken in. */
  let waitingMs: number | undefined;
  const scopedTo = (projects: readonly string[]) => readerOn(scopedStore(store, projects), store, () => waitingMs);
  return {
    name: store.name,
    ...readerOn(store, store, () => waitingMs),
    scopedTo,
    /** What may be written into a run of this project, or shown with it. */
    async knownWith(project: string | undefined): Promise<HistoryReader> {
      const grants = (await listTokens(store)).map(({ grant }) => grant);
      return scopedTo(knownWith(project, grants));
    },
    addSpans: (batches: readonly SpanBatch[]) => addSpans(store, batches),
    arrivedSpans: (runId: string) => arrivedSpans(store, runId),
    /** For the history of this state directory. A store that cannot be written still answers with what it has. */
    async importSpool(state: string | undefined, warn: (line: string) => void): Promise<void> {
      waitingMs = undefined;
      await importSpool(store, state, warn).catch((error) => {
        warn(`some saved traces are not in the history: ${reasonOf(error)}`);
        waitingMs = tracesToImport(state)[0]?.modifiedMs;
      });
      await pruneFiles(store, state);
    },
    forget: (ids: string[]) => forget(store, ids),
    forgottenBeginning: (id: string) => forgottenBeginning(store, id),
    rewrite: () => store.rewrite(),
    waiting: waitingIn(store),
    claim: (wanted: Claim, leaseMs: number) => claim(store, wanted, leaseMs),
    endClaim: (ended: Claim, { done }: { done: boolean }) => endClaim(store, ended, done),
    claimsOf: (topic: string) => claimsOf(store, topic),
    createToken: (grant: Grant, options?: NewToken) => createToken(store, grant, options),
    listTokens: () => listTokens(store),
    revokeTokens: (name: string, options?: { older?: boolean }) => revokeTokens(store, name, options),
    owners: ownersIn(store),
    profileAll: (stop?: AbortSignal) => profileAll(store, stop),
    isAnyDue: () => isAnyDue(store),
    prune: (stop?: AbortSignal) => prune(store, stop),
    /** Rejects while the database does not answer. */
    ping: async () => void (await store.db.selectFrom("settings").select("name").limit(1).execute()),
    close: () => store.db.destroy(),
  };
}

/** Creates or migrates the store. An error's message is one whole line, with no password. */
export async function openHistory(options: HistoryOptions = {}): Promise<History> {
  const { database, state } = options;
  const postgres = database ? await import("./database/postgres.ts") : undefined;
  try {
    const store = await (postgres
      ? postgres.openPostgres(database as string, options.dependency)
      : openSqlite(historyFile(state), { ...options, mayReadCopy: true }));
    await setRetention(store, options);
    return historyOn(store);
  } catch (cause) {
    if (cause instanceof OutageError) throw cause;
    const name = postgres?.nameOfDatabase(database as string) ?? historyFile(state);
    throw new Error(`cannot open the history in ${name}: ${reasonOf(cause)}`, { cause });
  }
}
