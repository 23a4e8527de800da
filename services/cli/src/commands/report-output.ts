import { pipeline } from "node:stream/promises";
import { readSpans } from "@tfwalk/input";
import type { ReaderSettings } from "@tfwalk/input/reader-settings";
import { spanLimit } from "@tfwalk/input/span-limit";
import type { SpanBatch } from "@tfwalk/model";
import { collectRuns, MAX_SPANS, type RunTree, type TerminalOptions, tooManySpans } from "@tfwalk/report";
import { tellUser } from "@tfwalk/service/terminal";

const [NARROWEST, USUAL, WIDEST] = [60, 110, 140];

async function* spansOf(files: string[], flags: ReaderSettings): AsyncGenerator<SpanBatch> {
  const distinct = [...new Set(files)];
  const limitFor = await spanLimit(distinct, flags, MAX_SPANS, tooManySpans);
  for (const file of distinct) yield* readSpans(file, { ...flags, detail: "full", ...limitFor(file) });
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
