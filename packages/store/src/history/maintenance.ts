import { setImmediate } from "node:timers/promises";
import { DAY_MS } from "@tfwalk/model";
import { sql } from "kysely";
import type { Store } from "./database/store.ts";
import { dropOldOwners } from "./owners.ts";
import { profileRun } from "./profiles.ts";
import { dueToGo, retentionOf } from "./retention.ts";
import { pruneWaiting } from "./waiting/remove.ts";

/** Short transactions, so that a run that ends meanwhile hardly waits. */
const RUNS_AT_ONCE = 50;
/** A parser ends a run whose tailer has vanished long before this. */
const LONGEST_OPEN_MS = 7 * DAY_MS;

/** The value is written out, so that the index of these runs is used. */
const withoutProfile = ({ db }: Store) => db.selectFrom("runs").select("id").where("tally", "=", sql.lit(""));

/** Makes the profiles and tallies that nobody has asked for yet, newest first. Gives how many. */
export async function profileAll(store: Store, stop?: AbortSignal): Promise<number> {
  for (let count = 0; ; ) {
    const runs = await withoutProfile(store).orderBy("started_ms", "desc").limit(RUNS_AT_ONCE).execute();
    for (const { id } of runs) {
      // SQLite answers at once, so no timer would otherwise have its turn.
      await setImmediate();
      if (stop?.aborted) return count;
      await profileRun(store, id);
      count++;
    }
    if (runs.length < RUNS_AT_ONCE) return count;
  }
}

async function dropSpans(store: Store, ids: string[]): Promise<void> {
  for (const { id } of await withoutProfile(store).where("id", "in", ids).execute()) await profileRun(store, id);
  for (const id of ids) {
    await store.write(async (db) => {
      // Unless it has just been traced again.
      const run = db.updateTable("runs").set({ span_bytes: 0 }).where("id", "=", id).where("tally", "!=", "");
      if ((await run.executeTakeFirst()).numUpdatedRows)
        await db.deleteFrom("spans").where("run_id", "=", id).execute();
    });
  }
}

async function dropLeftovers(store: Store): Promise<void> {
  const [{ keepRuns }, nowMs] = [await retentionOf(store), Date.now()];
  await store.write(async (db) => {
    const longSilent = db
      .selectFrom("arriving_spans")
      .select("run_id")
      .groupBy("run_id")
      .having(({ fn }) => fn.max("recorded_ms"), "<", nowMs - LONGEST_OPEN_MS);
    const runs = db.selectFrom("runs").select("trace_id");
    await db.deleteFrom("arriving_spans").where("run_id", "in", longSilent).execute();
    await db
      .deleteFrom("jobs")
      .where("recorded_ms", "<", nowMs - DAY_MS)
      .where(({ not, exists }) => not(exists(runs.where("runs.trace_id", "=", sql.ref<string>("jobs.trace_id")))))
      .execute();
    await db
      .deleteFrom("claims")
      .where("until_ms", "<", nowMs - Math.max(keepRuns, 400 * DAY_MS))
      .execute();
  });
}

/** Removes what is past its time or over its size. Several processes may do so at once. */
export async function prune(store: Store, stop?: AbortSignal): Promise<void> {
  while (!stop?.aborted) {
    const { runs, spans } = await dueToGo(store, RUNS_AT_ONCE);
    if (runs.length > 0) await store.write((db) => db.deleteFrom("runs").where("id", "in", runs).execute());
    else if (spans.length > 0) await dropSpans(store, spans);
    else break;
  }
  await dropLeftovers(store);
  await pruneWaiting(store);
  await store.write(dropOldOwners);
  await store.shrink();
}
