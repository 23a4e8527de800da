import { DiskMarginError } from "@tfwalk/host/disk";
import { reasonOf, tellUser } from "@tfwalk/host/terminal";
import { type History, LookupError, openHistory } from "../history/index.ts";
import { openLocalLive } from "../live/local/viewer.ts";
import { checked, type Given, type Question, refusalOf } from "./question.ts";

export interface SourceOptions {
  state?: string;
  server?: string;
}

class UnusableHistoryError extends Error {}

/** The state directory's history cannot be read, or has no latest run. The fault is not in what was asked. */
export const isHistoryLacking = (error: Error): boolean =>
  error instanceof UnusableHistoryError || (error.cause instanceof LookupError && error.cause.problem === "none");

/** A question is answered without its writes, so they are not worth a long wait. */
const WRITE_WAIT_MS = 1000;
const PRUNING_MS = 1000;

/** The state directory's history, with its saved traces taken in and without what is past its time. */
export async function withLocalHistory<Result>(state: string | undefined, use: (history: History) => Promise<Result>) {
  const warn = (line: string): void => tellUser(`warning: ${line}`);
  const history = await openHistory({ state, warn, timeoutMs: WRITE_WAIT_MS }).catch((cause) => {
    throw new UnusableHistoryError(cause.message, { cause });
  });
  try {
    await history.importSpool(state, warn);
    if (await history.isAnyDue()) await history.prune(AbortSignal.timeout(PRUNING_MS)).catch(() => {});
    return await use(history);
  } catch (cause) {
    // SQLite's errors have a code, and so have those of the disk under it.
    if (!(cause as NodeJS.ErrnoException).code && !(cause instanceof DiskMarginError)) throw refusalOf(cause) ?? cause;
    throw new UnusableHistoryError(`cannot read the history in ${history.name}: ${reasonOf(cause)}`, { cause });
  } finally {
    await history.close();
  }
}

/** The answer of `--server`, or else of the state directory. */
export async function ask<Parameters, Answer>(
  question: Question<Parameters, Answer>,
  given: Given,
  { state, server }: SourceOptions,
): Promise<Answer> {
  const parameters = checked(question.parameters, given);
  if (server) return (await import("./client.ts")).getJson<Answer>(server, question.route, given, state);
  return withLocalHistory(state, (history) => question.answer(history, parameters, openLocalLive(state)));
}
