import { pipeline } from "node:stream/promises";
import type { TerminalOptions } from "@tfwalk/present/report/terminal";

const [NARROWEST, USUAL, WIDEST] = [60, 110, 140];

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
