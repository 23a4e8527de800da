import type { History } from "@tfwalk/history";
import { finishedTraces } from "@tfwalk/history/spool";
import { reasonOf } from "@tfwalk/service/terminal";

/** A store that cannot be written still answers with what it has. */
export async function takeInSavedTraces(history: History, state: string | undefined, warn: (line: string) => void) {
  try {
    await history.takeIn(finishedTraces(state), warn);
  } catch (error) {
    warn(`some saved traces are not in the history: ${reasonOf(error)}`);
  }
}
