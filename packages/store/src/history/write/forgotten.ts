// A run that is forgotten leaves its id behind, as a claim that never runs out, so that nothing stores it again.
import { inSlices } from "../database/slices.ts";
import type { Db, Store } from "../database/store.ts";
import { pastPrefix, storable } from "../database/text.ts";
import { forgetWaiting } from "../waiting/remove.ts";

const TOPIC = "forgotten";

const forgotten = (db: Db) => db.selectFrom("claims").select("name").where("topic", "=", TOPIC);

export async function forgottenAmong(db: Db, ids: string[]): Promise<Set<string>> {
  const found = new Set<string>();
  for (const slice of inSlices(ids.map(storable)))
    for (const { name } of await forgotten(db).where("name", "in", slice).execute()) found.add(name);
  return found;
}

export async function forgottenBeginning({ db }: Store, given: string): Promise<string[]> {
  const prefix = storable(given).toLowerCase();
  const rows = await forgotten(db).where("name", ">=", prefix).where("name", "<", pastPrefix(prefix)).execute();
  return prefix ? rows.map(({ name }) => name) : [];
}

/** By whole ids. What it deletes stays in the database's files until `Store.rewrite`. */
export function forget(store: Store, ids: string[]): Promise<void> {
  return store.write(async (db) => {
    await store.lockRuns(db);
    for (const slice of inSlices(ids)) {
      const marks = slice.map((name) => ({ topic: TOPIC, name, until_ms: Number.MAX_SAFE_INTEGER, done: 1 }));
      await db
        .insertInto("claims")
        .values(marks)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      const runs = await db.deleteFrom("runs").where("id", "in", slice).returning("trace_id").execute();
      await db.deleteFrom("arriving_spans").where("run_id", "in", slice).execute();
      await forgetWaiting(db, slice);
      for (const { trace_id } of runs) {
        const others = db.selectFrom("runs").select("trace_id").where("trace_id", "=", trace_id);
        await db.deleteFrom("jobs").where("trace_id", "=", trace_id).where("trace_id", "not in", others).execute();
      }
    }
  });
}
