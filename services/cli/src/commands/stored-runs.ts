// What the commands that take a run's id in place of a file have in common.
import { existsSync } from "node:fs";
import { KEEP_AFTER_MS } from "@tfwalk/host/scripts";
import { inlineLess } from "@tfwalk/host/v8-flags";
import { strictSpan } from "@tfwalk/log";
import type { SpanBatch } from "@tfwalk/model";
import { type ReaderSettings, readerOptionsOf } from "@tfwalk/trace/input/reader-settings";

/** A file wins over a run whose id begins with its name. */
export const isId = (name: string): boolean => /^([0-9a-f]+|latest)$/i.test(name) && !existsSync(name);

/** For a command on one stored run or two. Jobs can take far longer, and the best compiler may then pay for itself. */
export const tuneForStoredRuns = (): void => void setTimeout(inlineLess, KEEP_AFTER_MS).unref();

export function underStrict(batches: SpanBatch[], flags: ReaderSettings): SpanBatch[] {
  const salts = flags.strict && readerOptionsOf(flags);
  return salts
    ? batches.map((batch) => ({ ...batch, spans: batch.spans.map((span) => strictSpan(span, salts)) }))
    : batches;
}
