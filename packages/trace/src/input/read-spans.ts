import { createHmac } from "node:crypto";
import { realpath, stat } from "node:fs/promises";
import { hostname } from "node:os";
import path from "node:path";
import { type IdentityOptions, logContext } from "@tfwalk/host/context/run-context";
import { reasonOf, showProgress, type TellUser, tellUser } from "@tfwalk/host/terminal";
import {
  fileIdentityOf,
  type ReaderOptions,
  type RunDestination,
  type RunEvents,
  strictSpan,
  UnreadableLogError,
} from "@tfwalk/log";
import type { RunOrigin, SpanBatch } from "@tfwalk/model";
import prettyBytes from "pretty-bytes";
import { DEFAULT_THRESHOLDS, type Thresholds } from "../alerts/watch.ts";
import { Tracer } from "../index.ts";
import { isSavedTrace, readTrace } from "../otlp/read-trace.ts";
import { unfold } from "../walks/index.ts";
import { type Chunks, type Input, openInput, type Progress, peek } from "./input-bytes.ts";
import { readEvents } from "./log-events.ts";
import { type ReaderSettings, readerOptionsOf } from "./reader-settings.ts";

export interface InputOptions extends ReaderSettings, IdentityOptions {
  /** `auto`, the default, gives folded spans too, marked as such. `full` also unfolds a saved trace. */
  detail?: "auto" | "full";
  thresholds?: Thresholds;
  /** Is told of spans as they are read, which may be long before they are given. An error that it gives is thrown. */
  admit?(count: number): Promise<Error | undefined>;
  /** Is told how much of the file those spans have come from. */
  onProgress?: Progress;
  /** Is told the size of a log that is a regular file, just before it is read. */
  onLogFile?(bytes: number): void;
  /** Gets a log's events before they are traced. */
  onEvents?: RunDestination["send"];
  /** The file holds spans, and so no events. */
  onSavedTrace?(): void;
  /** The process is another program's: this gets the warnings, and nothing is printed. */
  guest?: { warn: TellUser };
}

const HOW_TO_RECORD = "To record a log: TF_LOG=trace TF_LOG_PATH=terraform.log terraform plan";
const PROGRESS_EVERY_MS = 200;
const STREAM_NAME_BYTES = 1 << 20;

function progressOf(name: string, { onProgress, guest }: InputOptions): Progress {
  let shownAtMs = performance.now();
  return (readBytes, totalBytes) => {
    onProgress?.(readBytes, totalBytes);
    if (guest || performance.now() - shownAtMs < PROGRESS_EVERY_MS) return;
    shownAtMs = performance.now();
    const share =
      totalBytes && `${Math.min(100, Math.floor((readBytes / totalBytes) * 100))}% of ${prettyBytes(totalBytes)}`;
    showProgress(`read ${share || prettyBytes(readBytes)}: ${path.basename(name)}`);
  };
}

/** Every pipe has the same name, so its runs' ids come from how it begins. That holds secrets, so the hash is keyed. */
async function readStream(stream: Chunks, options: Omit<ReaderOptions, "source">): Promise<AsyncIterable<RunEvents[]>> {
  const { head, chunks } = await peek(stream, STREAM_NAME_BYTES);
  const hash = createHmac("sha256", options.salt || (options.machineSalt ?? ""));
  return readEvents(chunks, { ...options, source: hash.update(head.subarray(0, STREAM_NAME_BYTES)).digest("hex") });
}

async function eventsOf(file: string, chunks: Chunks, settings: InputOptions): Promise<AsyncIterable<RunEvents[]>> {
  const given = readerOptionsOf(settings);
  const stats = file === "-" ? undefined : await stat(file);
  if (!stats?.isFile()) return readStream(chunks, given);
  // A file that has been deleted can still be read as /dev/fd/N.
  const place = await realpath(file).catch(() => path.resolve(file));
  const options = { ...given, source: `${hostname()}:${place}`, fileIdentity: fileIdentityOf(stats) };
  settings.onLogFile?.(stats.size);
  return readEvents(chunks, options);
}

async function originOf(file: string, options: InputOptions, warn: TellUser): Promise<RunOrigin> {
  const stats = file === "-" ? undefined : await stat(file);
  return { context: await logContext(file, options, warn), writtenAtMs: stats?.mtimeMs ?? Date.now() };
}

async function* traceLog(
  events: AsyncIterable<RunEvents[]>,
  origin: RunOrigin,
  options: InputOptions,
): AsyncGenerator<SpanBatch> {
  const tracer = new Tracer({ detail: options.detail ?? "auto", thresholds: options.thresholds ?? DEFAULT_THRESHOLDS });
  for await (const batches of events) {
    await options.onEvents?.(batches, origin);
    yield* batches.map((batch) => tracer.feed(batch, origin.context).batch).filter(({ spans }) => spans.length > 0);
  }
}

/** A run is held until its last span, the root, because folding cannot be undone piece by piece. */
async function* unfolded(batches: AsyncIterable<SpanBatch>): AsyncGenerator<SpanBatch> {
  const open = new Map<string, SpanBatch>();
  const whole = (run: SpanBatch): SpanBatch => ({ ...run, spans: unfold(run.spans) });
  for await (const batch of batches) {
    const run = open.get(batch.runId) ?? { ...batch, spans: [] };
    open.set(batch.runId, run);
    for (const span of batch.spans) run.spans.push(span);
    if (batch.spans.some((span) => span.type === "run" || span.type === "job") && open.delete(batch.runId))
      yield whole(run);
  }
  for (const run of open.values()) yield whole(run);
}

class Refusal extends Error {}

async function* admitted(batches: AsyncIterable<SpanBatch>, { admit }: InputOptions): AsyncGenerator<SpanBatch> {
  for await (const batch of batches) {
    const cause = await admit?.(batch.spans.filter(({ type }) => type !== "continuation").length);
    if (cause) throw new Refusal(cause.message, { cause });
    yield batch;
  }
}

async function* readSavedTrace(chunks: Chunks, options: InputOptions, warn: TellUser): AsyncGenerator<SpanBatch> {
  options.onSavedTrace?.();
  const salts = options.strict && readerOptionsOf(options);
  if (options.project || options.pathAttributes) warn("a saved trace keeps its own project and attributes");
  const saved = admitted(readTrace(chunks, warn), options);
  let empty = true;
  for await (const batch of options.detail === "full" ? unfolded(saved) : saved) {
    empty &&= batch.spans.length === 0;
    yield salts ? { ...batch, spans: batch.spans.map((span) => strictSpan(span, salts)) } : batch;
  }
  if (empty) throw new UnreadableLogError("it is OTLP, but holds no span of a Terraform run");
}

/** The spans of a log or a saved trace: plain or gzip. An error's message is one whole line. */
export async function* readSpans(input: Input, options: InputOptions = {}): AsyncGenerator<SpanBatch> {
  const [file, name] =
    typeof input === "string" ? [input, input === "-" ? "standard input" : input] : ["-", "the stream"];
  const warn: TellUser = (line) => (options.guest?.warn ?? tellUser)(`${name}: ${line}`);
  try {
    const { head, chunks } = await openInput(input, warn, progressOf(name, options));
    if (head.length === 0) throw new UnreadableLogError("it is empty");
    yield* isSavedTrace(head)
      ? readSavedTrace(chunks, options, warn)
      : admitted(
          traceLog(await eventsOf(file, chunks, options), await originOf(file, options, warn), options),
          options,
        );
  } catch (cause) {
    if (cause instanceof Refusal) throw cause.cause;
    const noLog = cause instanceof UnreadableLogError || (cause as NodeJS.ErrnoException).code === "ENOENT";
    const reason = reasonOf(cause).replace(/\.$/, "");
    throw new Error(`cannot read ${name}: ${reason}${noLog ? `. ${HOW_TO_RECORD}` : ""}`, { cause });
  } finally {
    if (!options.guest) showProgress();
  }
}
