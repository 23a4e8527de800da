// Which token each id belongs to that has come over HTTP. Runs, traces and jobs are found by one lookup, so they share
// one table.
import { DAY_MS } from "@tfwalk/model";
import { sql } from "kysely";
import type { OwnerRow } from "./database/schema.ts";
import { inSlices } from "./database/slices.ts";
import type { Db, Store } from "./database/store.ts";
import { PARTIAL_PAIRS } from "./write/open-run.ts";

export type Owner = OwnerRow;

/** A new owner of an id, who takes the place of `before`, or of nobody. */
export interface OwnerChange {
  owner: Owner;
  before?: Owner;
}

/** What history has under an id, whichever way it came. */
export interface IdInUse {
  /** Of the runs and jobs that have it, as their own id or their trace's or job's. */
  projects: string[];
  run?: "whole" | "partial" | "open";
}

/** No shorter than an open run's spans are kept. From then on, the stored run's project guards its ids. */
const KEPT_MS = 8 * DAY_MS;

/** Two replicas that write the same rows in the same order cannot deadlock. */
const inOrder = (owners: Owner[]): Owner[][] => inSlices(owners.toSorted((a, b) => (a.id < b.id ? -1 : 1)));

const partialRuns = (db: Db) =>
  db.selectFrom("run_attributes").select("run_id").where("pair", "in", Object.values(PARTIAL_PAIRS));

async function ownersOf({ db }: Store, ids: string[]): Promise<Map<string, Owner>> {
  const owners = new Map<string, Owner>();
  for (const slice of inSlices(ids))
    for (const row of await db.selectFrom("owners").selectAll().where("id", "in", slice).execute())
      owners.set(row.id, row);
  return owners;
}

async function idsInUse({ db }: Store, ids: string[]): Promise<Map<string, IdInUse>> {
  const found = new Map<string, IdInUse>();
  const entryOf = (id: string) => found.get(id) ?? (found.set(id, { projects: [] }).get(id) as IdInUse);
  for (const slice of inSlices(ids)) {
    const among = (table: "runs" | "jobs", column: "trace_id" | "job_id") =>
      db
        .selectFrom(table)
        .select([`${column} as id`, "project"])
        .where(column, "in", slice);
    const grouped = among("runs", "trace_id")
      .union(among("runs", "job_id"))
      .union(among("jobs", "trace_id").where("project", "!=", ""))
      .union(among("jobs", "job_id").where("project", "!=", ""));
    for (const { id, project } of await grouped.execute()) entryOf(id).projects.push(project);
    // In this order, since a run goes from the one to the other.
    const arriving = db.selectFrom("arriving_spans").select("run_id").distinct().where("run_id", "in", slice);
    for (const { run_id } of await arriving.execute()) entryOf(run_id).run = "open";
    const stored = db
      .selectFrom("runs")
      .select([
        "id",
        "project",
        partialRuns(db).where("run_id", "=", sql.ref<string>("runs.id")).limit(1).as("partial"),
      ])
      .where("id", "in", slice);
    for (const { id, project, partial } of await stored.execute())
      found.set(id, { projects: [project], run: partial ? "partial" : "whole" });
  }
  return found;
}

async function countOpen({ db }: Store, token: string, heardSinceMs: number): Promise<number> {
  const open = db.selectFrom("owners").where("token", "=", token).where("state", "=", "open");
  const counted = open.where("heard_ms", ">=", heardSinceMs).select(({ fn }) => fn.countAll().as("runs"));
  return Number((await counted.executeTakeFirst())?.runs);
}

/** False if another request came first to any of the ids. The other changes are made all the same. */
const change = (store: Store, changes: OwnerChange[]): Promise<boolean> =>
  store.write(async (db) => {
    let made = 0;
    for (const rows of inOrder(changes.flatMap(({ owner, before }) => (before ? [] : owner)))) {
      const inserting = db.insertInto("owners").values(rows);
      const result = await inserting.onConflict((conflict) => conflict.doNothing()).executeTakeFirst();
      made += Number(result.numInsertedOrUpdatedRows);
    }
    for (const { owner, before } of changes) {
      if (!before) continue;
      const unchanged = db.updateTable("owners").where("token", "=", before.token).where("kind", "=", before.kind);
      made += Number((await unchanged.set(owner).where("id", "=", owner.id).executeTakeFirst()).numUpdatedRows);
    }
    return made === changes.length;
  });

/** How far runs have got, each once. A request that lands late takes none of them back. */
const noteProgress = (store: Store, owners: Owner[]): Promise<void> =>
  store.write(async (db) => {
    const isBehind = sql`owners.build = excluded.build and owners.events > excluded.events`;
    for (const rows of inOrder(owners)) {
      await db
        .insertInto("owners")
        .values(rows)
        .onConflict((conflict) =>
          conflict.column("id").doUpdateSet(({ ref }) => ({
            heard_ms: ref("excluded.heard_ms"),
            build: ref("excluded.build"),
            events: sql`case when ${isBehind} then owners.events else excluded.events end`,
            state: sql`case when owners.state = 'ended' then owners.state else excluded.state end`,
          })),
        )
        .execute();
    }
  });

/** A run that is not whole keeps its owner, who alone may send it again. */
export async function dropOldOwners(db: Db): Promise<void> {
  const old = db.deleteFrom("owners").where("heard_ms", "<", Date.now() - KEPT_MS);
  await old.where("id", "not in", partialRuns(db)).execute();
}

export const ownersIn = (store: Store) => ({
  of: (ids: string[]) => ownersOf(store, ids),
  idsInUse: (ids: string[]) => idsInUse(store, ids),
  countOpen: (token: string, heardSinceMs: number) => countOpen(store, token, heardSinceMs),
  change: (changes: OwnerChange[]) => change(store, changes),
  noteProgress: (owners: Owner[]) => noteProgress(store, owners),
});
