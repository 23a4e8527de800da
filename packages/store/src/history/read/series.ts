// Runs that may be compared with each other: those that did not fail, and whose log was their own.

import { LEAST_BASELINE_RUNS, standForDefaultBranch } from "@tfwalk/analysis/trends/branches";
import {
  type EarlierRun,
  type RunFilter,
  SERIES_FIELDS,
  type Series,
  type SeriesKey,
  type SeriesRun,
  STATE_COMMANDS,
  seriesId,
  seriesKeyOf,
} from "@tfwalk/model/stored-run";
import { sql } from "kysely";
import type { RunRow } from "../database/schema.ts";
import type { Store } from "../database/store.ts";
import { storable } from "../database/text.ts";
import { filtered } from "./filter.ts";

const COLUMNS = [
  "id",
  "result",
  "busy_ms",
  "changes_ms",
  "revision",
  "branch",
  "default_branch",
  "pull_request",
] as const;

const USUAL_DEFAULTS = ["main", "master", "trunk"];

export function onDefaultBranch(row: Pick<RunRow, "branch" | "default_branch" | "pull_request">): boolean | undefined {
  if (row.pull_request) return false;
  if (row.branch && row.default_branch) return row.branch === row.default_branch;
  // Several CI systems, and a repository that was not cloned, do not name their default branch.
  return USUAL_DEFAULTS.includes(row.branch) ? true : undefined;
}

/** The rows for which `onDefaultBranch` is true, and those that have no branch. */
const OF_DEFAULT_OR_NO_BRANCH = sql<boolean>`(pull_request = '' and
  (branch in ('', default_branch) or (default_branch = '' and branch in (${sql.join(USUAL_DEFAULTS.map(sql.lit))}))))`;

const oldestFirst = (a: SeriesRun, b: SeriesRun): number => a.startedAtMs - b.startedAtMs || (a.id < b.id ? -1 : 1);

export const seriesRunOf = (row: Pick<RunRow, (typeof COLUMNS)[number] | "started_ms">): SeriesRun => ({
  id: row.id,
  result: row.result,
  startedAtMs: row.started_ms,
  busyMs: row.busy_ms,
  changesMs: row.changes_ms,
  commit: row.revision || undefined,
  branch: row.branch || undefined,
  onDefaultBranch: onDefaultBranch(row),
  pullRequest: row.pull_request || undefined,
});

/** A filter that names a result gets the runs with that result, whatever it is. */
export async function seriesRuns({ db }: Store, filter: RunFilter): Promise<Series[]> {
  const rows = await filtered(db, filter)
    .query.select([...SERIES_FIELDS, ...COLUMNS, "runs.started_ms"])
    .$if(filter.result === undefined, (query) => query.where("comparable", "=", 1))
    .execute();
  const byKey = new Map<string, Series>();
  for (const row of rows) {
    const key = seriesId(row);
    const series = byKey.get(key) ?? { ...seriesKeyOf(row), runs: [] };
    byKey.set(key, series);
    series.runs.push(seriesRunOf(row));
  }
  for (const { runs } of byKey.values()) runs.sort(oldestFirst);
  return [...byKey.keys()].sort().map((key) => byKey.get(key) as Series);
}

export interface Latest {
  /** Only runs that began earlier. */
  beforeMs?: number;
  /** The branch of the run that is judged. */
  own?: Pick<SeriesRun, "branch" | "pullRequest">;
  limit: number;
  /** None that is only presumed to be of the series. */
  certain?: boolean;
}

/**
 * The latest runs of the default branch or of none, however many of other branches came since. If they are too few
 * to stand for the default branch, also the latest of all branches but `own`. Oldest first.
 */
async function latestOfKey({ db }: Store, key: SeriesKey, latest: Latest): Promise<SeriesRun[]> {
  const { beforeMs = Number.MAX_SAFE_INTEGER, own: { branch, pullRequest } = {}, limit } = latest;
  const query = db
    .selectFrom("runs")
    .select([...COLUMNS, "started_ms"])
    .where((eb) => eb.and(SERIES_FIELDS.map((field) => eb(field, "=", storable(key[field])))))
    .where("comparable", "=", 1)
    .where("started_ms", "<", beforeMs)
    .orderBy("started_ms", "desc")
    .orderBy("id", "desc")
    .limit(limit);
  const runs = (await query.where(OF_DEFAULT_OR_NO_BRANCH).execute()).map(seriesRunOf);
  if (standForDefaultBranch(runs)) return runs.reverse();
  const others = await query
    .where(({ not }) => not(OF_DEFAULT_OR_NO_BRANCH))
    .$if(branch !== undefined, (each) => each.where("branch", "!=", storable(branch)))
    .$if(pullRequest !== undefined, (each) => each.where("pull_request", "!=", storable(pullRequest)))
    .execute();
  return [...runs, ...others.map(seriesRunOf)].sort(oldestFirst);
}

/** The others do only a part of the work that most earlier runs did. */
const USUAL_MODES: unknown[] = ["normal", "saved plan"];

/** Whether some run shows that the project's name stands for another state too, or for another owner's repository. */
async function hasOtherState(
  { db }: Store,
  { project, workspace, command = "", owner, state }: SeriesKey,
): Promise<boolean> {
  const other = db
    .selectFrom("runs")
    .select("id")
    .where("project", "=", storable(project))
    .where("workspace", "=", storable(workspace))
    .where("command", "in", STATE_COMMANDS)
    .where("mode", "!=", "")
    // A run may fail before its log has named its state.
    .where((eb) => eb.or([eb("comparable", "=", 1), eb("state", "!=", "")]))
    .where((eb) =>
      eb.or([
        eb("owner", "!=", storable(owner)),
        ...(STATE_COMMANDS.includes(command) ? [eb("state", "!=", storable(state))] : []),
      ]),
    );
  return (await other.limit(1).executeTakeFirst()) !== undefined;
}

/** Until a series has enough runs of its own, also those that release 0.1.0 traced, unless they may be a mixture. */
export async function latestOfSeries(store: Store, key: SeriesKey, latest: Latest): Promise<EarlierRun[]> {
  const runs = await latestOfKey(store, key, latest);
  if (latest.certain || runs.length >= LEAST_BASELINE_RUNS || !USUAL_MODES.includes(key.mode)) return runs;
  const { project, workspace, command } = key;
  const old = await latestOfKey(store, { project, workspace, command }, latest);
  if (old.length === 0 || (await hasOtherState(store, key))) return runs;
  return [...old.map((run): EarlierRun => ({ ...run, presumed: true })), ...runs].sort(oldestFirst);
}

/** `version` is another whenever a run of the series has been stored, in whatever order they come. */
export async function seriesActiveSince({ db }: Store, sinceMs: number): Promise<(SeriesKey & { version: string })[]> {
  const rows = await db
    .selectFrom("runs")
    .select(({ fn }) => [...SERIES_FIELDS, fn.countAll().as("runs"), fn.max("recorded_ms").as("recorded")])
    .where("started_ms", ">=", sinceMs)
    .groupBy(SERIES_FIELDS)
    .execute();
  return rows.map((row) => ({ ...seriesKeyOf(row), version: `${row.runs} ${row.recorded}` }));
}
