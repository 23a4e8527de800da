import { pipeline } from "node:stream/promises";
import { readSpans } from "@tfwalk/input";
import type { ReaderSettings } from "@tfwalk/input/reader-settings";
import { readerOptionsOf } from "@tfwalk/input/reader-settings";
import { collectRuns, type RunTree, type TerminalOptions } from "@tfwalk/report";
import { tellUser } from "@tfwalk/service/terminal";

const [NARROWEST, USUAL, WIDEST] = [60, 110, 140];

export const readRuns = (file: string, flags: ReaderSettings): Promise<RunTree[]> =>
  collectRuns(readSpans(file, { ...readerOptionsOf(flags), detail: "full" }), {
    onOpenRuns: (count) =>
      tellUser(
        `${file}: ${count === 1 ? "1 run has not ended, and is" : `${count} runs have not ended, and are`} left out`,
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
