// Records that were sent to a `serve` with no Kafka. Each run has a log of its own, in which a position counts bytes.
// So two positions say how much lies between them, and a read can be bounded.
import type { WaitingRunRow } from "../database/schema.ts";
import { inSlices } from "../database/slices.ts";
import type { Db, Store } from "../database/store.ts";
import { pastPrefix, storable } from "../database/text.ts";
import { forgottenAmong } from "../write/forgotten.ts";
import { isLeaseFree, lockWaiting } from "./lease.ts";

export interface SentRecord {
  runId: string;
  value: string;
  /** Absent if the stages add it themselves. It then begins no log. */
  sender?: string;
}

export interface WaitingRecord {
  runId: string;
  position: number;
  receivedMs: number;
  value: Buffer;
}

export interface Backlog {
  sender: string;
  bytes: number;
  sinceMs: number;
}

export type WaitingRun = WaitingRunRow;

export const bufferOf = (bytes: ArrayBuffer | Buffer): Buffer => (Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes));

export async function runsAmong(db: Db, ids: string[]): Promise<Map<string, WaitingRun>> {
  const runs = new Map<string, WaitingRun>();
  for (const slice of inSlices([...new Set(ids)]))
    for (const run of await db.selectFrom("waiting_runs").selectAll().where("run_id", "in", slice).execute())
      runs.set(run.run_id, run);
  return runs;
}

/** Under `lockWaiting`. */
export async function putRuns(db: Db, runs: WaitingRun[]): Promise<void> {
  const changing = ["next", "handled", "kept_from", "remark", "checkpoint", "active", "heard_ms"] as const;
  for (const slice of inSlices(runs)) {
    await db
      .insertInto("waiting_runs")
      .values(slice)
      .onConflict((conflict) =>
        conflict
          .column("run_id")
          .doUpdateSet(({ ref }) => Object.fromEntries(changing.map((name) => [name, ref(`excluded.${name}`)]))),
      )
      .execute();
  }
}

const UNREAD = { next: 0, handled: 0, kept_from: 0, remark: "", checkpoint: "" };

/** Records of a run that has been forgotten are dropped. */
export function appendRecords(store: Store, records: SentRecord[]): Promise<void> {
  const sent = records.map((record) => ({ ...record, value: Buffer.from(record.value) }));
  const ids = [...new Set(sent.map(({ runId }) => runId))];
  async function append(db: Db): Promise<void> {
    await lockWaiting(db);
    const [runs, nowMs] = [await runsAmong(db, ids), Date.now()];
    const forgotten = await forgottenAmong(
      db,
      ids.filter((id) => !runs.has(id)),
    );
    const rows = sent.flatMap(({ runId: run_id, sender, value }) => {
      const begun = runs.get(run_id);
      if (!begun && (sender === undefined || forgotten.has(run_id))) return [];
      const run = begun ?? { ...UNREAD, run_id, sender: storable(sender) };
      runs.set(run_id, { ...run, next: run.next + value.length, active: 1, heard_ms: nowMs });
      return { run_id, position: run.next, received_ms: nowMs, value };
    });
    await putRuns(db, [...runs.values()]);
    for (const slice of inSlices(rows)) await db.insertInto("waiting_records").values(slice).execute();
  }
  return store.write(
    append,
    sent.reduce((sum, { value }) => sum + value.length, 0),
  );
}

/** Those that are going on, or have records that the stages have not seen. */
export const activeRuns = ({ db }: Store): Promise<WaitingRun[]> =>
  db.selectFrom("waiting_runs").selectAll().where("active", "=", 1).execute();

/** By sender: the records that the stages have not seen, and when the oldest of them came. */
export function backlogs({ db }: Store): Promise<Backlog[]> {
  return db
    .selectFrom("waiting_runs as run")
    .innerJoin("waiting_records as first", (join) =>
      join.onRef("first.run_id", "=", "run.run_id").onRef("first.position", "=", "run.handled"),
    )
    .where("run.active", "=", 1)
    .groupBy("sender")
    .select(({ fn, eb, ref }) => [
      "sender",
      fn.sum<number>(eb("next", "-", ref("handled"))).as("bytes"),
      fn.min("received_ms").as("sinceMs"),
    ])
    .execute();
}

/** The records that begin in these ranges, each run's in order. */
export async function readRecords(
  { db }: Store,
  ranges: { runId: string; from: number; to: number }[],
): Promise<WaitingRecord[]> {
  const records: WaitingRecord[] = [];
  for (const slice of inSlices(ranges)) {
    const rows = await db
      .selectFrom("waiting_records")
      .selectAll()
      .where((eb) =>
        eb.or(
          slice.map(({ runId, from, to }) =>
            eb.and([eb("run_id", "=", runId), eb("position", ">=", from), eb("position", "<", to)]),
          ),
        ),
      )
      .execute();
    for (const { run_id, position, received_ms, value } of rows)
      records.push({ runId: run_id, position, receivedMs: received_ms, value: bufferOf(value) });
  }
  return records.sort((a, b) => a.position - b.position);
}

/** Whether there is work for the stages, and nobody who does it. */
export async function isUnattended({ db }: Store, { spans }: { spans: boolean }): Promise<boolean> {
  const anyIn = (table: "waiting_notices" | "waiting_spans") =>
    db.selectFrom(table).select("run_id").limit(1).executeTakeFirst();
  const active = db.selectFrom("waiting_runs").select("run_id").where("active", "=", 1).limit(1);
  const work =
    (await active.executeTakeFirst()) ?? (await anyIn("waiting_notices")) ?? (spans && (await anyIn("waiting_spans")));
  return Boolean(work) && isLeaseFree(db);
}

export async function waitingBeginning({ db }: Store, given: string): Promise<string[]> {
  const prefix = storable(given).toLowerCase();
  const runs = db.selectFrom("waiting_runs").select("run_id").where("run_id", ">=", prefix);
  const rows = prefix ? await runs.where("run_id", "<", pastPrefix(prefix)).limit(2).execute() : [];
  return rows.map(({ run_id }) => run_id);
}
