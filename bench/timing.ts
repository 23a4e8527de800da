import { median } from "d3-array";
import { execa } from "execa";

/** Runs the commands in turn, again and again, so that a change in the machine's load falls on all alike. */
export async function medianTimes(commands: string[][], repeats: number, options = {}): Promise<number[]> {
  const times: number[][] = commands.map(() => []);
  // The first round warms the page cache, and is not counted.
  for (let round = 0; round <= repeats; round++) {
    for (const [index, [file, ...args]] of commands.entries()) {
      const { durationMs } = await execa(file, args, { extendEnv: false, stdout: "ignore", ...options });
      if (round > 0) times[index].push(durationMs);
    }
  }
  return times.map((list) => median(list));
}

export const ratio = (measured: number, baseline: number): string => `${(measured / baseline).toFixed(2)} times`;
