import type { History } from "@tfwalk/history";
import { reasonOf } from "@tfwalk/service/terminal";
import { finishedTraces } from "@tfwalk/sinks/saved-traces";

/** A store that cannot be written still answers with what it has. */
export async function takeInSavedTraces(history: History, state: string | undefined, warn: (line: string) => void) {
  try {
    await history.takeIn(finishedTraces(state), warn);
  } catch (error) {
    warn(`some saved traces are not in the history: ${reasonOf(error)}`);
  }
}
