import { DAY_MS } from "@tfwalk/model";
import type { WaitingRunRow } from "../database/schema.ts";
import { inSlices } from "../database/slices.ts";
import type { Db, Store } from "../database/store.ts";
import { retentionOf } from "../retention.ts";
import { lockWaiting } from "./lease.ts";

/** No longer than the spans that have arrived of a run are kept, which a runner that comes back needs too. */
const KEPT_MS = 7 * DAY_MS;
/** Of the records of runs that were given up. */
const MAX_ABANDONED_BYTES = 2 ** 30;

/** Within `write`: all that waits of these runs. */
export async function forgetWaiting(db: Db, ids: string[]): Promise<void> {
  await lockWaiting(db);
  for (const table of ["waiting_runs", "waiting_spans", "waiting_notices"] as const)
    await db.deleteFrom(table).where("run_id", "in", ids).execute();
}

/** Removes the logs of these runs, but for any that has grown since it was read. */
export async function removeLogs(
  store: Store,
  runs: Pick<WaitingRunRow, "run_id" | "next" | "heard_ms">[],
): Promise<void> {
  for (const slice of inSlices(runs)) {
    await store.write(async (db) => {
      await lockWaiting(db);
      await db
        .deleteFrom("waiting_runs")
        .where((eb) => eb.or(slice.map(({ run_id, next, heard_ms }) => eb.and({ run_id, next, heard_ms }))))
        .execute();
    });
  }
}

export async function pruneWaiting(store: Store): Promise<void> {
  const { keepSpans, keepRuns } = await retentionOf(store);
  const nowMs = Date.now();
  const oldMs = nowMs - Math.min(KEPT_MS, keepSpans, keepRuns);
  const runs = store.db.selectFrom("waiting_runs").select(["run_id", "next", "kept_from", "heard_ms"]);
  // However short the retention, a run that is going on is not cut in two.
  const old = runs
    .where("heard_ms", "<", oldMs)
    .where((eb) => eb("active", "=", 0).or("heard_ms", "<", nowMs - KEPT_MS));
  await removeLogs(store, await old.execute());

  const abandoned = runs.where("active", "=", 0).where("checkpoint", "=", "").orderBy("heard_ms", "desc");
  let bytes = 0;
  const surplus = (await abandoned.execute()).filter(({ next, kept_from }) => {
    bytes += next - kept_from;
    return bytes > MAX_ABANDONED_BYTES;
  });
  await removeLogs(store, surplus);
  await store.write((db) => db.deleteFrom("waiting_spans").where("received_ms", "<", oldMs).execute());
}
