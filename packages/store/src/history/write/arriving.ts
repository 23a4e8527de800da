// Spans from Kafka. They come at least once, to any replica, so an open run waits in the database and not in memory.
// A run that is stored with spans missing goes on waiting there, and is stored again when more of it has come.
import { DAY_MS, isSuperseded, type Span, type SpanBatch } from "@tfwalk/model";
import { encodeLines } from "@tfwalk/trace/otlp";
import pLimit from "p-limit";
import { batchesIn, pack } from "../chunks.ts";
import { inSlices, ROWS_AT_ONCE } from "../database/slices.ts";
import type { Db, Store } from "../database/store.ts";
import { SAVED_IN, storable } from "../database/text.ts";
import { storedAmong } from "../read/runs.ts";
import { forgottenAmong } from "./forgotten.ts";
import { abandonedAt, type FinishedRun, isRoot, PARTIAL_PAIRS, RunBeingRecorded } from "./open-run.ts";
import { insertRun, putJob } from "./put.ts";

/** No longer than maintenance.ts keeps what has arrived. */
const KEPT_WAITING_MS = 7 * DAY_MS;
/** Storing a run is a dozen short waits, for the database and for zlib. */
const RUNS_AT_ONCE = 8;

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

/**
 * Gives each span once, and never a root. Of the spans that a parser made in giving the run up, it gives only those
 * that go with `root`: the run itself sends others under their ids.
 */
function belongingTo(root?: Span): (batch: SpanBatch) => SpanBatch {
  const seen = new Set<string>();
  const fits = (span: Span) => abandonedAt(span) === undefined || (root && abandonedAt(span) === abandonedAt(root));
  const isNew = ({ spanId }: Span) => !seen.has(spanId) && seen.add(spanId);
  return (batch) => ({
    ...batch,
    spans: batch.spans.filter(
      (span) => !isRoot(span) && fits(span) && !(root && isSuperseded(span, root, batch.runId)) && isNew(span),
    ),
  });
}

/** What has come of a run that has not ended, each span once, and still folded. None once the run is stored whole. */
export async function arrivedSpans({ db }: Store, runId: string): Promise<SpanBatch[]> {
  const batches: SpanBatch[] = [];
  const wanted = belongingTo();
  for await (const batch of arrivedBefore(db, storable(runId))) batches.push(wanted(batch));
  return batches;
}

/** The run's real end, or else the last point at which it was given up. */
async function bestEnd(batches: Iterable<SpanBatch> | AsyncIterable<SpanBatch>) {
  let best: { root: Span; batch: SpanBatch; at: number } | undefined;
  for await (const batch of batches) {
    for (const root of batch.spans.filter(isRoot)) {
      const at = abandonedAt(root) ?? Number.POSITIVE_INFINITY;
      if (!best || at > best.at) best = { root, batch, at };
    }
  }
  return best;
}

/** Nothing while no end has come. */
async function assemble(db: Db, id: string, latest: SpanBatch[]): Promise<FinishedRun | undefined> {
  async function* all() {
    yield* arrivedBefore(db, id);
    yield* latest;
  }
  const ofLatest = await bestEnd(latest);
  const end = ofLatest?.at === Number.POSITIVE_INFINITY ? ofLatest : await bestEnd(all());
  if (!end) return undefined;
  const [run, wanted] = [new RunBeingRecorded(), belongingTo(end.root)];
  for await (const batch of all()) {
    run.add(wanted(batch));
    // What the run sent after it was given up does not fit under this root.
    if (batch.spans.some((span) => isRoot(span) && abandonedAt(span) === end.at)) break;
  }
  run.add({ ...end.batch, spans: [end.root] });
  return run.finish(id, end.root, end.batch.resource);
}

async function waitingRow(run_id: string, batches: SpanBatch[]) {
  const chunk = await pack(batches.flatMap((batch) => [...encodeLines(batch)]).join(""));
  return { run_id, recorded_ms: Date.now(), chunk: Buffer.from(chunk) };
}

const partialAmong = (db: Db, ids: string[]) =>
  db
    .selectFrom("run_attributes")
    .select(["run_id", "pair"])
    .where("run_id", "in", ids)
    .where("pair", "in", Object.values(PARTIAL_PAIRS));

/** Stored by a runner that shares the state directory. What it sent takes that place, having its token's attributes. */
const runnersCopies = (db: Db, ids: string[]) =>
  db.selectFrom("run_attributes").select("run_id").where("run_id", "in", ids).where("pair", "like", `${SAVED_IN}%`);

async function finish(store: Store, id: string, latest: SpanBatch[], run: FinishedRun): Promise<boolean> {
  const waiting = run.whole ? undefined : await waitingRow(id, latest);
  // Arrived spans are deleted only once their run is stored whole, so a replica that missed some cannot replace it.
  return store.write(async (db) => {
    const partial = partialAmong(db, [id]);
    const replace = db.deleteFrom("runs").where("id", "in", partial.clearSelect().select("run_id"));
    // Once what had arrived is gone, a part that comes again may be less than what is stored.
    const replaceable = run.whole ? replace : replace.where("recorded_ms", ">", Date.now() - KEPT_WAITING_MS);
    if (run.whole)
      await db
        .deleteFrom("runs")
        .where("id", "in", runnersCopies(db, [id]))
        .execute();
    let [inserted, isPartial] = [false, false];
    // Another replica may store a part between the two statements.
    do {
      await replaceable.execute();
      inserted = await insertRun(db, run);
      isPartial = inserted ? !run.whole : (await partial.execute()).length > 0;
    } while (isPartial && run.whole);
    if (isPartial && waiting) {
      await db
        .insertInto("arriving_spans")
        .values({ ...waiting, recorded_ms: Date.now() })
        .execute();
    } else {
      await db.deleteFrom("arriving_spans").where("run_id", "=", id).execute();
    }
    return inserted;
  }, run.row.span_bytes);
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
  for (const id of await forgottenAmong(store.db, [...byRun.keys()])) byRun.delete(id);
  const partial = new Map<string, string>();
  for (const ids of inSlices([...(await storedAmong(store, [...byRun.keys()]))])) {
    for (const { run_id, pair } of await partialAmong(store.db, ids).execute()) partial.set(run_id, pair);
    const copies = new Set((await runnersCopies(store.db, ids).execute()).map(({ run_id }) => run_id));
    for (const id of ids) if (!partial.has(id) && !copies.has(id)) byRun.delete(id);
  }

  const [stored, open]: [string[], Awaited<ReturnType<typeof waitingRow>>[]] = [[], []];
  async function add(id: string, own: SpanBatch[]): Promise<void> {
    const mayBeOver = partial.get(id) === PARTIAL_PAIRS.lacking || own.some(({ spans }) => spans.some(isRoot));
    const run = mayBeOver ? await assemble(store.db, id, own) : undefined;
    if (!run) open.push(await waitingRow(id, own));
    else if (await finish(store, id, own, run)) stored.push(id);
  }
  const limit = pLimit(RUNS_AT_ONCE);
  await Promise.all([...byRun].map(([id, own]) => limit(add, id, own))).finally(limit.clearQueue);
  for (const rows of inSlices(open)) await store.write((db) => db.insertInto("arriving_spans").values(rows).execute());
  return stored;
}
