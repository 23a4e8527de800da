import type { Span, SpanBatch } from "@tfwalk/model";
import { encodeLines } from "@tfwalk/trace/otlp";
import { pack } from "../chunks.ts";
import { jobRowOf, replacingJob } from "../database/job-row.ts";
import type { Db, Store } from "../database/store.ts";
import { forgottenAmong } from "./forgotten.ts";
import type { FinishedRun } from "./open-run.ts";

/** The id of the run that was wrapped, if this one was read from a copy of its log. That one knows more, and stays. */
async function originalOf(db: Db, { row, logHash }: FinishedRun): Promise<string | undefined> {
  if (row.wrapped_log) return undefined;
  const begunThen = db.selectFrom("runs").select("id").where("started_ms", "=", row.started_ms);
  return (await begunThen.where("wrapped_log", "=", logHash).executeTakeFirst())?.id;
}

/** Within a transaction. False if the run is there already, or has been forgotten. */
export async function insertRun(db: Db, run: FinishedRun): Promise<boolean> {
  const { row, pairs, startups, chunks, job } = run;
  const { id: run_id, started_ms } = row;
  if ((await forgottenAmong(db, [run_id])).size > 0 || (await originalOf(db, run))) return false;
  const inserted = await db
    .insertInto("runs")
    .values(row)
    .onConflict((conflict) => conflict.doNothing())
    .executeTakeFirst();
  if (!inserted.numInsertedOrUpdatedRows) return false;
  const attributes = pairs.map((pair) => ({ pair, started_ms, run_id }));
  if (attributes.length > 0) await db.insertInto("run_attributes").values(attributes).execute();
  if (startups.length > 0) await db.insertInto("provider_startups").values(startups).execute();
  if (job)
    await db
      .insertInto("jobs")
      .values(job)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  for (const [position, chunk] of chunks.entries()) {
    await db.insertInto("spans").values({ run_id, position, chunk }).execute();
  }
  return true;
}

/** Why a run was not stored. */
export interface Put {
  forgotten?: boolean;
  storedAs?: string;
}

/** A run that is traced again takes its own place, since it may now have a project, or its end. */
export function putRun(store: Store, run: FinishedRun): Promise<Put> {
  return store.write(async (db) => {
    const storedAs = await originalOf(db, run);
    if (storedAs) {
      // So that it is the latest run, which `tfwalk report` explains.
      await db.updateTable("runs").set({ recorded_ms: run.row.recorded_ms }).where("id", "=", storedAs).execute();
      return { storedAs };
    }
    // A serve with this history has just stored what this process sent it, with the token's attributes.
    const sent = db.selectFrom("runs").innerJoin("owners", "owners.id", "runs.id").where("runs.id", "=", run.row.id);
    if (run.row.wrapped_log && (await sent.select("runs.id").executeTakeFirst())) return {};
    await db.deleteFrom("runs").where("id", "=", run.row.id).execute();
    return { forgotten: !(await insertRun(db, run)) };
  }, run.row.span_bytes);
}

export async function putJob(store: Store, batch: SpanBatch, job: Span): Promise<void> {
  const chunk = await pack([...encodeLines({ ...batch, spans: [job] })].join(""));
  const row = { ...jobRowOf(job, batch.resource), recorded_ms: Date.now(), chunk };
  await store.write((db) => db.insertInto("jobs").values(row).onConflict(replacingJob).execute());
}
