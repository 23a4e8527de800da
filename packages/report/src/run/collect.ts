import type { Span, SpanBatch } from "@tfwalk/model";
import { type RunTree, treeOf } from "./run-tree.ts";
import { linkSpans } from "./span-tree.ts";

/** An apply of 3,000 resources has about 50,000. */
const MAX_SPANS = 1_000_000;

export interface CollectOptions {
  maxSpans?: number;
  /** Told how many runs were left out because their last span, the root, has not been saved. */
  onOpenRuns?: (count: number) => void;
}

/** The runs of a log or a saved trace, in the order in which they began. Their spans must be unfolded. */
export async function collectRuns(
  batches: AsyncIterable<SpanBatch> | Iterable<SpanBatch>,
  { maxSpans = MAX_SPANS, onOpenRuns }: CollectOptions = {},
): Promise<RunTree[]> {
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
  const roots = [...byRun.values()].filter((spans) => spans.length > 0).map(linkSpans);
  const runs = roots.flatMap((root) => (root ? treeOf(root) : []));
  if (runs.length < roots.length) {
    if (runs.length === 0) {
      throw new Error("The trace lacks a run's root span: that run is still going, or the file was cut.");
    }
    onOpenRuns?.(roots.length - runs.length);
  }
  return runs.sort((a, b) => a.span.startUs - b.span.startUs || a.span.line - b.span.line);
}
