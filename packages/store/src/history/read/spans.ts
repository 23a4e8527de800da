import { reasonOf } from "@tfwalk/host/terminal";
import type { Span, SpanBatch } from "@tfwalk/model";
import { unfold } from "@tfwalk/trace/walks/unfold";
import { batchesIn } from "../chunks.ts";
import type { Store } from "../database/store.ts";
import { LookupError } from "../lookup-error.ts";

/** The run as one batch, unfolded unless it is to be sent as it was. */
export async function spansOfRun({ db }: Store, id: string, folded = false): Promise<SpanBatch> {
  const rows = await db.selectFrom("spans").select("chunk").where("run_id", "=", id).orderBy("position").execute();
  const spans: Span[] = [];
  let last: SpanBatch | undefined;
  try {
    for (const { chunk } of rows)
      for await (last of batchesIn(chunk)) last.spans.forEach((span) => void spans.push(span));
  } catch (error) {
    throw new LookupError("expired", `the stored spans of run ${id} cannot be read: ${reasonOf(error)}`);
  }
  if (!last) throw new LookupError("expired", `the spans of run ${id} are no longer kept, only its summary`);
  return { ...last, spans: folded ? spans : unfold(spans) };
}

/** One batch for each run. With `withJobs`, also one for each wrapped command that started any of them. */
export async function* spansOf(
  store: Store,
  ids: string[],
  withJobs: boolean,
  folded: boolean,
): AsyncGenerator<SpanBatch> {
  for (const id of ids) yield await spansOfRun(store, id, folded);
  if (!withJobs || ids.length === 0) return;
  const jobs = await store.db
    .selectFrom("jobs")
    .select("chunk")
    .where(({ eb, refTuple, selectFrom }) =>
      eb(
        refTuple("trace_id", "span_id"),
        "in",
        selectFrom("runs")
          .select(["trace_id", "parent_span_id"])
          .where("id", "in", ids)
          .$asTuple("trace_id", "parent_span_id"),
      ),
    )
    .execute();
  for (const { chunk } of jobs) if (chunk.byteLength > 0) yield* batchesIn(chunk);
}
