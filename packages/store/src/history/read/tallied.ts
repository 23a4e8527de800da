// The runs that a summary adds up.
import { openTally, type TalliedRun } from "@tfwalk/analysis/summary";
import { isResourceName } from "@tfwalk/model";
import { type RunFilter, SERIES_FIELDS } from "@tfwalk/model/stored-run";
import { sql } from "kysely";
import type { Store } from "../database/store.ts";
import { fromJson, storable } from "../database/text.ts";
import { filtered } from "./filter.ts";
import { onDefaultBranch } from "./series.ts";

/** What runs can be grouped by, beside the user's own attributes. History has only a hash of any other attribute. */
const COLUMNS = new Map<string, "project" | "workspace" | "command" | "branch" | "owner" | "revision" | "pull_request">(
  [
    ["project", "project"],
    ["workspace", "workspace"],
    ["command", "command"],
    ["branch", "branch"],
    ["terraform.project", "project"],
    ["terraform.workspace", "workspace"],
    ["terraform.command", "command"],
    ["vcs.ref.head.name", "branch"],
    ["vcs.ref.head.revision", "revision"],
    ["vcs.owner.name", "owner"],
    ["vcs.change.id", "pull_request"],
  ],
);

function grouping(by: string) {
  const [column, name] = [COLUMNS.get(by), storable(by)];
  function ownValue(json: string): string {
    const value = fromJson<Record<string, unknown>>(json)?.[name];
    return typeof value === "string" ? value : "";
  }
  return { column: column ?? ("attributes" as const), nameOf: column ? String : ownValue };
}

export const canGroupBy = (by: string): boolean => COLUMNS.has(by) || !isResourceName(by);

export async function firstStartMs({ db }: Store): Promise<number | undefined> {
  const first = db.selectFrom("runs").select("started_ms").orderBy("started_ms").limit(1);
  return (await first.executeTakeFirst())?.started_ms;
}

/** By group, how long its runs took. */
export async function timeByGroup({ db }: Store, filter: RunFilter, by: string): Promise<Map<string, number>> {
  const { column, nameOf } = grouping(by);
  const rows = await filtered(db, filter)
    .query.select(({ fn, ref }) => [ref(column).as("value"), fn.sum("duration_ms").as("ms")])
    .groupBy(column)
    .execute();
  const times = new Map<string, number>();
  for (const { value, ms } of rows) times.set(nameOf(value), (times.get(nameOf(value)) ?? 0) + Number(ms));
  return times;
}

/** The ids of the failed runs after which their series succeeded with the same commit, whether that run passes the filter or not. */
async function passedOnRetry({ db }: Store, filter: RunFilter): Promise<Set<string>> {
  const failed = filtered(db, filter).query.where("result", "=", "failure").where("revision", "!=", "");
  const passes = await db
    .selectFrom("runs")
    .select(({ fn }) => [...SERIES_FIELDS, "revision", fn.max("started_ms").as("last_ms")])
    .where("result", "=", "success")
    .where("started_ms", ">=", filter.sinceMs ?? 0)
    .where("revision", "in", failed.select("revision"))
    .groupBy([...SERIES_FIELDS, "revision"])
    .execute();
  const keyOf = (run: { project: string; command: string; revision: string }) =>
    `${run.project}\n${run.command}\n${run.revision}`;
  const byCommit = new Map<string, typeof passes>();
  for (const pass of passes) byCommit.get(keyOf(pass))?.push(pass) ?? byCommit.set(keyOf(pass), [pass]);
  const runs = await failed.select([...SERIES_FIELDS, "revision", "id", "runs.started_ms", "duration_ms"]).execute();
  const passed = runs.filter((run) =>
    byCommit.get(keyOf(run))?.some(
      // A run may fail before its log has named its workspace or its state. One that ran beside it was no second try.
      (pass) =>
        pass.last_ms >= run.started_ms + run.duration_ms &&
        SERIES_FIELDS.every((field) => !run[field] || run[field] === pass[field]),
    ),
  );
  return new Set(passed.map(({ id }) => id));
}

/** As one value, since a driver takes long over each that it reads. No stored text has a tab. */
const SERIES = sql<string>`${sql.join(SERIES_FIELDS.filter((field) => field !== "mode").map(sql.ref), sql` || '\t' || `)}`;

/** Oldest first. */
export async function talliedRuns(store: Store, filter: RunFilter, by: string): Promise<TalliedRun[]> {
  const { column, nameOf } = grouping(by);
  const passed = await passedOnRetry(store, filter);
  const rows = await filtered(store.db, filter)
    .query.select([
      SERIES.as("series"),
      "mode",
      "project",
      "id",
      "result",
      "runs.started_ms",
      "duration_ms",
      "comparable",
      "tally",
    ])
    .select(({ ref }) => ["branch", "default_branch", "pull_request", ref(column).as("value")])
    .execute();
  return rows
    .map((row) => ({
      id: row.id,
      project: row.project,
      series: row.series,
      mode: row.mode,
      group: nameOf(row.value),
      startedAtMs: row.started_ms,
      durationMs: row.duration_ms,
      failed: row.result === "failure",
      passedOnRetry: row.result === "failure" && passed.has(row.id),
      comparable: row.comparable === 1,
      proposed: onDefaultBranch(row) === false,
      tally: row.tally ? openTally(fromJson(row.tally)) : undefined,
    }))
    .sort((a, b) => a.startedAtMs - b.startedAtMs || (a.id < b.id ? -1 : 1));
}
