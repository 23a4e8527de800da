import { isSuperseded, type Span, type SpanBatch } from "@tfwalk/model";
import { type RunIdentity, type RunTree, treeOf } from "./run-tree.ts";
import { linkSpans, printable, type TreeSpan } from "./span-tree.ts";

/** An apply of 3,000 resources has about 50,000. */
export const MAX_SPANS = 1_000_000;

export const tooManySpans = (maxSpans = MAX_SPANS): Error =>
  new Error(`A report covers at most ${maxSpans.toLocaleString("en")} spans. Split the log by run.`);

export interface CollectOptions {
  maxSpans?: number;
  /** Told how many runs were left out because their last span, the root, has not been saved. */
  onOpenRuns?: (count: number) => void;
}

const isJob = ({ type }: Span): boolean => type === "job";

/** The runs of a log or a saved trace, in the order in which they began. Their spans must be unfolded. */
export async function collectRuns(
  batches: AsyncIterable<SpanBatch> | Iterable<SpanBatch>,
  { maxSpans = MAX_SPANS, onOpenRuns }: CollectOptions = {},
): Promise<RunTree[]> {
  const byRun = new Map<string, SpanBatch>();
  const jobs = new Map<string | undefined, Pick<RunIdentity, "job" | "jobProject">>();
  const byJobId = new Map<unknown, TreeSpan[]>();
  let count = 0;
  for await (const batch of batches) {
    count += batch.spans.length;
    if (count > maxSpans) throw tooManySpans(maxSpans);
    for (const span of batch.spans.filter(isJob)) {
      const jobProject = printable(String(batch.resource["terraform.project"] ?? "")) || undefined;
      const [job, jobId] = [linkSpans([span]) as TreeSpan, batch.resource["terraform.job.id"]];
      // Files that are named together may each have it.
      if (jobs.has(span.spanId)) continue;
      jobs.set(span.spanId, { job, jobProject });
      if (jobId) (byJobId.get(jobId) ?? byJobId.set(jobId, []).get(jobId))?.push(job);
    }
    const own = batch.spans.filter((span) => !isJob(span));
    if (own.length === 0) continue;
    const { spans } = byRun.get(batch.runId) ?? { spans: [] as Span[] };
    own.forEach((span) => void spans.push(span));
    byRun.set(batch.runId, { ...batch, spans });
  }
  const runs = [...byRun.values()].flatMap(({ runId, resource, spans: gathered }) => {
    // Taken out, so that one run's spans can be freed while the next is linked.
    const spans = gathered.splice(0);
    const own = spans.find(({ type }) => type === "run");
    const root = own && linkSpans(spans.filter((span) => !isSuperseded(span, own, runId)));
    if (!own || !root) return [];
    return treeOf(root, {
      id: printable(runId),
      traceId: printable(own.traceId),
      resource,
      ...jobs.get(own.parentSpanId),
      jobSpans: byJobId.get(resource["terraform.job.id"]),
    });
  });
  if (runs.length < byRun.size) {
    if (runs.length === 0) {
      throw new Error("The trace lacks a run's root span: that run is still going, or the file was cut.");
    }
    onOpenRuns?.(byRun.size - runs.length);
  }
  if (runs.length === 0 && jobs.size > 0) throw new Error("The job started no run of Terraform that was traced.");
  return runs.sort((a, b) => a.span.startUs - b.span.startUs || a.span.line - b.span.line);
}
