import type { Span, SpanBatch } from "@tfwalk/model";
import { type Run, runOf } from "./run.ts";
import { linkSpans } from "./span-tree.ts";

/** An apply of 3,000 resources has about 50,000. */
export const MAX_SPANS = 1_000_000;

/** The runs of a log or a saved trace, in the order in which they began. Their spans must be unfolded. */
export async function collectRuns(
  batches: AsyncIterable<SpanBatch> | Iterable<SpanBatch>,
  maxSpans = MAX_SPANS,
): Promise<Run[]> {
  const byRun = new Map<string, Span[]>();
  let count = 0;
  for await (const batch of batches) {
    count += batch.spans.length;
    if (count > maxSpans) {
      throw new Error(`A report covers at most ${maxSpans.toLocaleString("en")} spans. Split the log by run.`);
    }
    const spans = byRun.get(batch.runId) ?? [];
    byRun.set(batch.runId, spans);
    for (const span of batch.spans) spans.push(span);
  }
  return [...byRun.values()]
    .map((spans) => {
      const root = linkSpans(spans);
      if (!root) throw new Error("The trace lacks a run's root span: that run is still going, or the file was cut.");
      return runOf(root);
    })
    .sort((a, b) => a.span.startUs - b.span.startUs || a.span.line - b.span.line);
}
