import { realpath } from "node:fs/promises";
import { hostname } from "node:os";
import path from "node:path";
import { DEFAULT_THRESHOLDS, type Thresholds } from "@tfwalk/alerts/watch";
import { type RunContext, Tracer } from "@tfwalk/engine";
import { isSavedTrace, readTrace } from "@tfwalk/otlp";
import { LogReader, type RunEvents, UnreadableLogError } from "@tfwalk/tflog";
import { type SpanBatch, unfold } from "@tfwalk/walks";
import prettyBytes from "pretty-bytes";
import { type Chunks, openInput, type Progress } from "./input-bytes.ts";
import { type ReaderFlags, readerOptionsOf } from "./reader-flags.ts";
import { runContext } from "./run-context.ts";
import { reasonOf, type Say, say, showProgress } from "./say.ts";

export interface InputOptions extends ReaderFlags {
  /** `auto`, the default, gives folded spans too, marked as such. `full` also unfolds a saved trace. */
  detail?: "auto" | "full";
  thresholds?: Thresholds;
  /** For a log. By default, what the environment says. */
  context?: RunContext;
}

const HOW_TO_RECORD = "To record a log: TF_LOG=trace TF_LOG_PATH=terraform.log terraform plan";
const PROGRESS_EVERY_MS = 200;

function progressOf(name: string): Progress {
  let shownAtMs = performance.now();
  return (readBytes, totalBytes) => {
    if (performance.now() - shownAtMs < PROGRESS_EVERY_MS) return;
    shownAtMs = performance.now();
    const share =
      totalBytes && `${Math.min(100, Math.floor((readBytes / totalBytes) * 100))}% of ${prettyBytes(totalBytes)}`;
    showProgress(`read ${share || prettyBytes(readBytes)}: ${path.basename(name)}`);
  };
}

async function* traceLog(file: string, chunks: Chunks, options: InputOptions): AsyncGenerator<SpanBatch> {
  const place = file === "-" ? file : await realpath(file).catch(() => path.resolve(file));
  const reader = new LogReader({ ...readerOptionsOf(options), source: `${hostname()}:${place}` });
  const tracer = new Tracer({ detail: options.detail ?? "auto", thresholds: options.thresholds ?? DEFAULT_THRESHOLDS });
  const context = options.context ?? (await runContext());
  const spansOf = (batches: RunEvents[]): SpanBatch[] =>
    batches.map((events) => tracer.feed(events, context).batch).filter((batch) => batch.spans.length > 0);

  let begun = false;
  try {
    for await (const chunk of chunks) {
      const batches = spansOf(reader.push(chunk));
      begun ||= batches.length > 0;
      yield* batches;
    }
  } catch (error) {
    // Spans that have already left would otherwise never get their parents.
    if (begun) yield* spansOf(reader.endRuns({ reason: "end_of_log" }));
    throw error;
  }
  yield* spansOf(reader.finish());
  if (reader.stats.runs === 0) throw new UnreadableLogError("it is not a Terraform log");
}

/** A run is held until its last span, the root, because folding cannot be undone piece by piece. */
async function* unfolded(batches: AsyncIterable<SpanBatch>): AsyncGenerator<SpanBatch> {
  const open = new Map<string, SpanBatch>();
  const whole = (run: SpanBatch): SpanBatch => ({ ...run, spans: unfold(run.spans) });
  for await (const batch of batches) {
    const run = open.get(batch.runId) ?? { ...batch, spans: [] };
    open.set(batch.runId, run);
    for (const span of batch.spans) run.spans.push(span);
    if (batch.spans.some((span) => span.type === "run") && open.delete(batch.runId)) yield whole(run);
  }
  for (const run of open.values()) yield whole(run);
}

async function* readSavedTrace(chunks: Chunks, options: InputOptions, warn: Say): AsyncGenerator<SpanBatch> {
  // Sending it on as it is would break the flag's promise.
  if (options.strict) warn("--strict applies to logs; a saved trace is passed on as it was saved");
  const saved = readTrace(chunks, warn);
  let empty = true;
  for await (const batch of options.detail === "full" ? unfolded(saved) : saved) {
    empty &&= batch.spans.length === 0;
    yield batch;
  }
  if (empty) throw new UnreadableLogError("it is OTLP, but holds no span of a Terraform run");
}

/** The spans of a log or a saved trace: plain, gzip, or `-` for standard input. An error's message is one whole line. */
export async function* readSpans(file: string, options: InputOptions = {}): AsyncGenerator<SpanBatch> {
  const name = file === "-" ? "standard input" : file;
  const warn: Say = (line) => say(`${name}: ${line}`);
  try {
    const { head, chunks } = await openInput(file, warn, progressOf(name));
    if (head.length === 0) throw new UnreadableLogError("it is empty");
    yield* isSavedTrace(head) ? readSavedTrace(chunks, options, warn) : traceLog(file, chunks, options);
  } catch (cause) {
    const noLog = cause instanceof UnreadableLogError || (cause as NodeJS.ErrnoException).code === "ENOENT";
    const reason = reasonOf(cause).replace(/\.$/, "");
    throw new Error(`cannot read ${name}: ${reason}${noLog ? `. ${HOW_TO_RECORD}` : ""}`, { cause });
  } finally {
    showProgress();
  }
}
