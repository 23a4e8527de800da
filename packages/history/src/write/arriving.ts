// Spans from Kafka. They come at least once, to any replica, so an open run waits in the database and not in memory.
import type { Span, SpanBatch } from "@tfwalk/model";
import { encodeLines } from "@tfwalk/otlp";
import { batchesIn, pack } from "../chunks.ts";
import { inSlices, ROWS_AT_ONCE } from "../database/slices.ts";
import type { Db, Store } from "../database/store.ts";
import { storable } from "../database/text.ts";
import { storedAmong } from "../read/runs.ts";
import { isRoot, OpenRun } from "./open-run.ts";
import { insertRun, putJob } from "./put.ts";

async function* arrivedBefore(db: Db, runId: string): AsyncGenerator<SpanBatch> {
  for (let after = 0; ; ) {
    const rows = await db
      .selectFrom("arriving_spans")
      .select(["position", "chunk"])
      .where("run_id", "=", runId)
      .where("position", ">", after)
      .orderBy("position")
      .limit(ROWS_AT_ONCE)
      .execute();
    for (const { position, chunk } of rows) {
      yield* batchesIn(chunk);
      after = position;
    }
    if (rows.length < ROWS_AT_ONCE) return;
  }
}

function withoutRepeats(): (batch: SpanBatch) => SpanBatch {
  const seen = new Set<string>();
  return (batch) => ({ ...batch, spans: batch.spans.filter(({ spanId }) => !seen.has(spanId) && seen.add(spanId)) });
}

/** What has come of a run that has not ended, each span once, and still folded. None once the run is stored. */
export async function arrivedSpans({ db }: Store, runId: string): Promise<SpanBatch[]> {
  const batches: SpanBatch[] = [];
  const fresh = withoutRepeats();
  for await (const batch of arrivedBefore(db, storable(runId))) batches.push(fresh(batch));
  return batches;
}

async function finish(store: Store, id: string, last: SpanBatch[], ending: SpanBatch, root: Span): Promise<boolean> {
  const [run, fresh] = [new OpenRun(), withoutRepeats()];
  for await (const batch of arrivedBefore(store.db, id)) run.add(fresh(batch));
  for (const batch of last) run.add(fresh(batch));
  const finished = await run.finish(id, root, ending.resource);
  // Arrived spans are deleted only with the insertion of their run, so a replica that missed some cannot insert it.
  return store.write(async (db) => {
    const inserted = await insertRun(db, finished);
    await db.deleteFrom("arriving_spans").where("run_id", "=", id).execute();
    return inserted;
  }, finished.row.span_bytes);
}

/** Once it resolves the spans are safe. Any may be given again. Gives the ids of the runs that this call stored. */
export async function addSpans(store: Store, batches: readonly SpanBatch[]): Promise<string[]> {
  const byRun = new Map<string, SpanBatch[]>();
  for (const batch of batches) {
    const root = batch.spans.find(isRoot);
    const id = storable(batch.runId);
    if (root?.type === "job") await putJob(store, batch, root);
    else if (batch.spans.length > 0) (byRun.get(id) ?? byRun.set(id, []).get(id))?.push(batch);
  }
  for (const id of await storedAmong(store, [...byRun.keys()])) byRun.delete(id);

  const [stored, open]: [string[], { run_id: string; recorded_ms: number; chunk: Buffer }[]] = [[], []];
  for (const [id, own] of byRun) {
    const end = own.findIndex(({ spans }) => spans.some(isRoot));
    const root = own[end]?.spans.find(isRoot);
    if (root) {
      if (await finish(store, id, own.slice(0, end + 1), own[end] as SpanBatch, root)) stored.push(id);
    } else {
      const chunk = await pack(own.flatMap((batch) => [...encodeLines(batch)]).join(""));
      open.push({ run_id: id, recorded_ms: Date.now(), chunk: Buffer.from(chunk) });
    }
  }
  for (const rows of inSlices(open)) await store.write((db) => db.insertInto("arriving_spans").values(rows).execute());
  return stored;
}
