// What the stages have made of waiting records, and what of that has still to reach a backend or a webhook.
import { inSlices, ROWS_AT_ONCE } from "../database/slices.ts";
import type { Store } from "../database/store.ts";
import { lockWaiting } from "./lease.ts";
import { bufferOf, putRuns, runsAmong } from "./records.ts";

export interface RunProgress {
  runId: string;
  /** The records before this have given all that they will. */
  handled: number;
  /** Whether it is open, and has not been given up. */
  isGoingOn: boolean;
  remark: string;
  /** Once the run is closed, this takes the place of its records. */
  checkpoint?: string;
  /** Records of spans, for a backend. */
  spans: string[];
  /** By name. */
  notices: Map<string, string>;
}

export interface WaitingSpans {
  position: number;
  runId: string;
  receivedMs: number;
  value: Buffer;
}

/** All or nothing. Gives the runs that are still known, or nothing if the lease is no longer this owner's. */
export function saveProgress(store: Store, owner: string, all: RunProgress[]): Promise<Set<string> | undefined> {
  const bytes = all.flatMap(({ spans }) => spans).reduce((sum, { length }) => sum + length, 0);
  return store.write(async (db) => {
    if ((await lockWaiting(db)) !== owner) return undefined;
    const runs = await runsAmong(
      db,
      all.map(({ runId }) => runId),
    );
    const known = all.flatMap((progress) => {
      const run = runs.get(progress.runId);
      return run ? { ...progress, run } : [];
    });
    await putRuns(
      db,
      known.map(({ run, handled, remark, checkpoint, isGoingOn }) => ({
        ...run,
        ...{ handled, remark, checkpoint: checkpoint ?? "" },
        kept_from: checkpoint === undefined ? run.kept_from : handled,
        active: Number(isGoingOn || handled < run.next),
      })),
    );
    for (const { runId, handled } of known.filter(({ checkpoint }) => checkpoint !== undefined))
      await db.deleteFrom("waiting_records").where("run_id", "=", runId).where("position", "<", handled).execute();

    const received_ms = Date.now();
    const spans = known.flatMap(({ runId: run_id, spans }) =>
      spans.map((text) => ({ run_id, received_ms, bytes: Buffer.byteLength(text), value: Buffer.from(text) })),
    );
    for (const slice of inSlices(spans)) await db.insertInto("waiting_spans").values(slice).execute();
    const notices = known.flatMap(({ runId: run_id, notices }) =>
      [...notices].map(([name, value]) => ({ name, run_id, value })),
    );
    for (const slice of inSlices(notices))
      await db
        .insertInto("waiting_notices")
        .values(slice)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    return new Set(runs.keys());
  }, bytes);
}

/** The oldest, up to about this size. */
export async function oldestSpans({ db }: Store, maxBytes: number): Promise<WaitingSpans[]> {
  const oldest = db.selectFrom("waiting_spans").orderBy("position").limit(ROWS_AT_ONCE);
  let [bytes, last] = [0, -1];
  for (const row of await oldest.select(["position", "bytes"]).execute()) {
    if (bytes < maxBytes) last = row.position;
    bytes += row.bytes;
  }
  const rows = bytes > 0 ? await oldest.selectAll().where("position", "<=", last).execute() : [];
  return rows.map(({ position, run_id, received_ms, value }) => ({
    position,
    runId: run_id,
    receivedMs: received_ms,
    value: bufferOf(value),
  }));
}

/** SQLite gives a position out again once the table is empty, so a row is also known by its time. */
export async function removeSpans(store: Store, spans: WaitingSpans[]): Promise<void> {
  if (spans.length === 0) return;
  const positions = spans.map(({ position }) => position);
  const newestMs = Math.max(...spans.map(({ receivedMs }) => receivedMs));
  await store.write((db) =>
    db.deleteFrom("waiting_spans").where("position", "in", positions).where("received_ms", "<=", newestMs).execute(),
  );
}

/** Drops the oldest spans that are past this size. Gives how many records of them. */
export async function limitSpans(store: Store, maxBytes: number): Promise<number> {
  const fromNewest = store.db
    .selectFrom("waiting_spans")
    .select(({ fn }) => [
      "position",
      fn
        .sum("bytes")
        .over((over) => over.orderBy("position", "desc"))
        .as("total"),
    ])
    .as("sums");
  const past = store.db.selectFrom(fromNewest).select("position").where("total", ">", maxBytes);
  const newest = await past.orderBy("position", "desc").limit(1).executeTakeFirst();
  if (!newest) return 0;
  const { numDeletedRows } = await store.write((db) =>
    db.deleteFrom("waiting_spans").where("position", "<=", newest.position).executeTakeFirst(),
  );
  return Number(numDeletedRows);
}

export async function waitingNotices({ db }: Store): Promise<Map<string, string>> {
  const rows = await db.selectFrom("waiting_notices").select(["name", "value"]).execute();
  return new Map(rows.map(({ name, value }) => [name, value]));
}

export function removeNotices(store: Store, names: string[]): Promise<void> {
  return store.write(async (db) => {
    for (const slice of inSlices(names)) await db.deleteFrom("waiting_notices").where("name", "in", slice).execute();
  });
}
