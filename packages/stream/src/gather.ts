import { setImmediate as nextTurn } from "node:timers/promises";

/**
 * Turns many small calls into few large ones. Items that arrive in one turn of the event loop, or while a flush is
 * under way, go into the next flush together, in order, and their callers share its fate.
 */
export function gathering<Item>(flush: (items: Item[]) => Promise<void>): (items: Item[]) => Promise<void> {
  let waiting: Item[][] | undefined;
  let flushed: Promise<void> = Promise.resolve();
  return (items) => {
    if (!waiting) {
      const group: Item[][] = [];
      const run = async (): Promise<void> => {
        await nextTurn();
        waiting = undefined;
        await flush(group.flat());
      };
      waiting = group;
      flushed = flushed.then(run, run);
    }
    waiting.push(items);
    return flushed;
  };
}
