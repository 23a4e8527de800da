import { median } from "d3-array";
import { execa } from "execa";

/** Measures each in turn, again and again, so that a change in the machine's load falls on all alike. */
export async function inTurns<Item, Result>(
  items: Item[],
  repeats: number,
  measure: (item: Item) => Promise<Result>,
): Promise<Result[][]> {
  const results: Result[][] = items.map(() => []);
  // The first round warms the page cache, and is not counted.
  for (let round = 0; round <= repeats; round++) {
    for (const [index, item] of items.entries()) {
      const result = await measure(item);
      if (round > 0) results[index].push(result);
    }
  }
  return results;
}

export async function medianTimes(commands: string[][], repeats: number, options = {}): Promise<number[]> {
  const results = await inTurns(commands, repeats, ([file, ...args]) =>
    execa(file, args, { extendEnv: false, stdout: "ignore", ...options }),
  );
  return results.map((list) => median(list, ({ durationMs }) => durationMs));
}

export const ratio = (measured: number, baseline: number): string => `${(measured / baseline).toFixed(2)} times`;
