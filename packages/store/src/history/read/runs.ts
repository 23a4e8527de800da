import { type RunFilter, type StoredRun, seriesKeyOf } from "@tfwalk/model/stored-run";
import { LAST_SAVED, type RunRow } from "../database/schema.ts";
import { inSlices } from "../database/slices.ts";
import type { Store } from "../database/store.ts";
import { fromJson, pastPrefix, SAVED_IN, storable } from "../database/text.ts";
import { LookupError } from "../lookup-error.ts";
import { filtered, rarestFirst } from "./filter.ts";
import { seriesRunOf } from "./series.ts";

/** As many as a report takes for one job. */
export const MAX_JOB_RUNS = 5000;
const IDS_NAMED = 3;

const storedRunOf = (row: RunRow): StoredRun => ({
  ...seriesRunOf(row),
  ...seriesKeyOf(row),
  traceId: row.trace_id,
  jobId: row.job_id || undefined,
  unit: row.unit || undefined,
  durationMs: row.duration_ms,
  ciUrl: row.ci_url || undefined,
  attributes: fromJson(row.attributes) ?? {},
  spansKept: row.span_bytes > 0,
  comparable: row.comparable === 1,
});

export interface Page {
  limit: number;
  /** The last run of the page before. */
  before?: Pick<StoredRun, "id" | "startedAtMs">;
}

/** Newest first, by the runs' own time. */
export async function listRuns({ db }: Store, filter: RunFilter, { limit, before }: Page): Promise<StoredRun[]> {
  let { query, time, id } = filtered(db, await rarestFirst(db, filter));
  if (before) {
    query = query.where(({ eb, refTuple, tuple }) => eb(refTuple(time, id), "<", tuple(before.startedAtMs, before.id)));
  }
  const rows = await query.selectAll("runs").orderBy(time, "desc").orderBy(id, "desc").limit(limit).execute();
  return rows.map(storedRunOf);
}

/** The run that was recorded last. A log's own clock may be in any zone, so its time cannot tell. */
export async function latestRun({ db }: Store, waitingMs = 0): Promise<StoredRun> {
  const lastMs = db.selectFrom("runs").select(({ fn }) => fn.max("recorded_ms").as("ms"));
  const runs = db.selectFrom("runs").selectAll().where("recorded_ms", "=", lastMs);
  const row = await runs.orderBy("started_ms", "desc").limit(1).executeTakeFirst();
  if (waitingMs > (row?.recorded_ms ?? 0)) throw new LookupError("none", "the latest run is not in the history yet");
  if (!row) throw new LookupError("none", "no run is stored yet. Make one: tfwalk run -- terraform plan");
  const lastSaved = await db.selectFrom("settings").select("value").where("name", "=", LAST_SAVED).executeTakeFirst();
  if (lastSaved?.value !== row.id) return storedRunOf(row);
  throw new LookupError(
    "none",
    'the latest run may have been lost when the history was damaged. Give an id from "tfwalk runs"',
  );
}

const oldestFirst = (rows: RunRow[]): StoredRun[] =>
  rows.map(storedRunOf).sort((a, b) => a.startedAtMs - b.startedAtMs);

/** An id that the user gave to a job is to be given whole. */
async function jobIdBy({ db }: Store, given: string): Promise<string> {
  const prefix = given.toLowerCase();
  if (!/^[0-9a-f]{8,}$/.test(prefix)) return given;
  const ids = db.selectFrom("runs").select("job_id").distinct().orderBy("job_id").limit(2);
  const [first, other] = await ids.where("job_id", ">=", prefix).where("job_id", "<", pastPrefix(prefix)).execute();
  if (!other || first?.job_id === given) return first?.job_id ?? given;
  throw new LookupError("ambiguous", `the ids of several jobs begin with ${prefix}. Give more of it`);
}

/**
 * The run whose id begins so, or all the runs of the trace whose id does, or those of the job whose id does.
 * Oldest first, and never none.
 */
export async function findRuns(store: Store, given: string): Promise<[StoredRun, ...StoredRun[]]> {
  const prefix = storable(given).toLowerCase();
  const beginning = (column: "id" | "trace_id") =>
    store.db
      .selectFrom("runs")
      .selectAll()
      .where(column, ">=", prefix)
      .where(column, "<", pastPrefix(prefix))
      .orderBy(column)
      .limit(MAX_JOB_RUNS)
      .execute();
  const [byId, byTrace] = prefix ? [await beginning("id"), await beginning("trace_id")] : [[], []];
  const whole = byId.find(({ id }) => id === prefix);
  const ownTrace = byId.length === 1 && byTrace.every(({ id }) => id === byId[0]?.id);
  const meant = whole ? [whole] : ownTrace ? byId : byTrace;
  const ids = [...new Set([...byId.map(({ id }) => id), ...byTrace.map(({ trace_id }) => trace_id)])];
  if (!whole && !ownTrace && ids.length > 1) {
    const named = `${ids.slice(0, IDS_NAMED).join(", ")}${ids.length > IDS_NAMED ? " and others" : ""}`;
    throw new LookupError("ambiguous", `several ids begin with ${prefix}: ${named}. Give more of it`);
  }
  const [first, ...others] =
    meant.length > 0 ? oldestFirst(meant) : await runsOfJob(store, await jobIdBy(store, given));
  if (!first) throw new LookupError("unknown", `no stored run has an id that begins with ${storable(given)}`);
  return [first, ...others];
}

/** This run, and the others that the same `run` or `trace` recorded. Oldest first. */
export async function recordedWith({ db }: Store, run: StoredRun): Promise<StoredRun[]> {
  const pairs = db.selectFrom("run_attributes");
  const saved = pairs.select("pair").where("run_id", "=", run.id).where("pair", "like", `${SAVED_IN}%`);
  const ids = pairs.select("run_id").where("pair", "in", saved);
  const runs = db.selectFrom("runs").selectAll().where("id", "in", ids);
  const rows = await runs.orderBy("recorded_ms", "desc").limit(MAX_JOB_RUNS).execute();
  return rows.length > 0 ? oldestFirst(rows.reverse()) : [run];
}

/** Oldest first. */
export async function runsOfJob({ db }: Store, jobId: string): Promise<StoredRun[]> {
  if (jobId === "") return [];
  const runs = db.selectFrom("runs").selectAll().where("job_id", "=", storable(jobId));
  return oldestFirst(await runs.limit(MAX_JOB_RUNS).execute());
}

export async function storedAmong({ db }: Store, ids: string[]): Promise<Set<string>> {
  const stored = new Set<string>();
  for (const slice of inSlices(ids.map(storable))) {
    for (const { id } of await db.selectFrom("runs").select("id").where("id", "in", slice).execute()) stored.add(id);
  }
  return stored;
}
