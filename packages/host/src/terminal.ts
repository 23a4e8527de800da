import { getSystemErrorMap } from "node:util";

export type TellUser = (line: string) => void;

/** A name from a saved trace may hold anything, and must not steer the terminal or forge a line of a CI log. */
export const printable = (text: string): string => text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, " ");

/** One line on standard error. */
export const tellUser: TellUser = (line) => {
  const eraseProgress = process.stderr.isTTY && progressShown ? "\r\x1b[K" : "";
  progressShown = false;
  process.stderr.write(`${eraseProgress}tfwalk: ${printable(line)}\n`);
};

let progressShown = false;

/** On a terminal, a line that the next one overwrites. With no text it is erased. */
export function showProgress(text?: string): void {
  if (!process.stderr.isTTY || (!text && !progressShown)) return;
  progressShown = Boolean(text);
  const line = text ? printable(`tfwalk: ${text}`).slice(0, (process.stderr.columns || 80) - 1) : "";
  process.stderr.write(`\r\x1b[K${line}`);
}

/** "no such file or directory" for a system error, without the call and the path that Node adds. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { code, syscall } = error as NodeJS.ErrnoException;
  return (syscall && new Map(getSystemErrorMap().values()).get(code ?? "")) || error.message;
}
