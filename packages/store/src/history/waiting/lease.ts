// One process at a time runs the stages. Clocks decide only when another may take over: a save checks the owner.
import type { Db, Store } from "../database/store.ts";

const LEASE_MS = 5000;
/** Long enough that the stages do not come back between two renewals on a bad day. */
const FORCED_LEASE_MS = 30_000;

/** Within `write`: waits for every other change to what waits, and holds later ones back. Gives the lease's owner. */
export async function lockWaiting(db: Db): Promise<string> {
  const touch = db.updateTable("stage_lease").set(({ ref }) => ({ owner: ref("owner") }));
  return (await touch.returning("owner").executeTakeFirst())?.owner ?? "";
}

export async function isLeaseFree(db: Db): Promise<boolean> {
  return !(await db.selectFrom("stage_lease").select("owner").where("until_ms", ">", Date.now()).executeTakeFirst());
}

/** Gives whether it was this owner's all along, or nothing if it is another's. */
export function holdLease(
  store: Store,
  owner: string,
  { byForce = false } = {},
): Promise<"kept" | "taken" | undefined> {
  return store.write(async (db) => {
    const isKept = (await lockWaiting(db)) === owner;
    if (!isKept && !byForce && !(await isLeaseFree(db))) return undefined;
    const lease = { owner, until_ms: Date.now() + (byForce ? FORCED_LEASE_MS : LEASE_MS) };
    await db.updateTable("stage_lease").set(lease).execute();
    return isKept ? "kept" : "taken";
  });
}

export async function releaseLease(store: Store, owner: string): Promise<void> {
  await store.write((db) => db.updateTable("stage_lease").set({ until_ms: 0 }).where("owner", "=", owner).execute());
}
