import { pipeline } from "node:stream/promises";
import { runContext } from "@tfwalk/context";
import { readSpans } from "@tfwalk/input";
import { fewestSpansIn } from "@tfwalk/input/count-spans";
import type { ReaderSettings } from "@tfwalk/input/reader-settings";
import { readerOptionsOf } from "@tfwalk/input/reader-settings";
import type { SpanBatch } from "@tfwalk/model";
import { collectRuns, MAX_SPANS, type RunTree, type TerminalOptions, tooManySpans } from "@tfwalk/report";
import { tellUser } from "@tfwalk/service/terminal";

const [NARROWEST, USUAL, WIDEST] = [60, 110, 140];

/** Few inputs have this many. The rest is then counted first, which takes far less time and memory than reading it. */
const COUNT_AHEAD_FROM = 60_000;

function spanLimit(files: string[], flags: ReaderSettings): (count: number) => Promise<Error | undefined> {
  let read = 0;
  let ahead: number | undefined;
  return async (count) => {
    read += count;
    if (read > COUNT_AHEAD_FROM) ahead ??= await fewestSpansIn(files, flags, MAX_SPANS);
    return Math.max(read, ahead ?? 0) > MAX_SPANS ? tooManySpans() : undefined;
  };
}

async function* spansOf(files: string[], flags: ReaderSettings): AsyncGenerator<SpanBatch> {
  const { resource, ...context } = await runContext();
  // The CI job that reads a log need not be the one that wrote it.
  const options = {
    ...readerOptionsOf(flags),
    context: { ...context, resource: { ...resource, "terraform.job.id": undefined } },
  };
  const distinct = [...new Set(files)];
  const admit = spanLimit(distinct, flags);
  for (const file of distinct) yield* readSpans(file, { ...options, detail: "full", admit });
}

export const readRuns = (files: string[], flags: ReaderSettings): Promise<RunTree[]> =>
  collectRuns(spansOf(files, flags), {
    onOpenRuns: (count) =>
      tellUser(
        `${files.join(", ")}: ${count === 1 ? "1 run has not ended, and is" : `${count} runs have not ended, and are`} left out`,
      ),
  });

export function terminalOptions(): TerminalOptions {
  const { isTTY, columns } = process.stdout;
  const width = columns || Number(process.env.COLUMNS) || USUAL;
  return { width: Math.max(NARROWEST, Math.min(WIDEST, width)), color: Boolean(isTTY) && process.stdout.hasColors() };
}

export const asJson = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;

/** A reader that leaves early, as `head` does, is no failure. */
export async function print(text: string | AsyncIterable<string>): Promise<void> {
  await pipeline(typeof text === "string" ? [text] : text, process.stdout, { end: false }).catch(
    (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
    },
  );
}
