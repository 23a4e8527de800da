import { setImmediate as nextTurn } from "node:timers/promises";

/**
 * Turns many small calls into few large ones. Items that arrive in one turn of the event loop, or while a flush is
 * under way, go into the next flush together, in order, and their callers share its fate.
 */
export function gathering<Item, Result = void>(
  flush: (items: Item[]) => Promise<Result>,
): (items: Item[]) => Promise<Result> {
  let waiting: Item[][] | undefined;
  let flushed: Promise<Result> | undefined;
  return (items) => {
    if (!waiting || !flushed) {
      const group: Item[][] = [];
      const flushGroup = async (): Promise<Result> => {
        await nextTurn();
        waiting = undefined;
        return flush(group.flat());
      };
      waiting = group;
      flushed = flushed ? flushed.then(flushGroup, flushGroup) : flushGroup();
    }
    waiting.push(items);
    return flushed;
  };
}
