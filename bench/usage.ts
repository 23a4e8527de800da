import { readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { median } from "d3-array";
import { execa } from "execa";

export interface Usage {
  wallMs: number;
  cpuMs: number;
  peakBytes: number;
}

export const preloading = (name: string): string[] => ["--require", fileURLToPath(new URL(name, import.meta.url))];

/** Runs Node with these arguments, once. */
export async function usageOf(args: string[], { directory, env, ...options }): Promise<Usage & { stderr: string }> {
  const USAGE_FILE = path.join(directory, "usage.json");
  const { durationMs, stderr } = await execa(process.execPath, [...preloading("report-usage.cjs"), ...args], {
    env: { ...env, USAGE_FILE },
    extendEnv: false,
    stdout: "ignore",
    ...options,
  });
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(readFileSync(USAGE_FILE, "utf8"));
  rmSync(USAGE_FILE);
  return { wallMs: durationMs, cpuMs: (userCPUTime + systemCPUTime) / 1000, peakBytes: maxRSS * 1024, stderr };
}

/** In turns, after a round that is not counted. Times are medians, and memory is the most that any round took. */
export async function usagesOf(commands: string[][], repeats: number, options): Promise<Usage[]> {
  const usages: Usage[][] = commands.map(() => []);
  for (let round = 0; round <= repeats; round++) {
    for (const [index, args] of commands.entries()) {
      const usage = await usageOf(args, options);
      if (round > 0) usages[index].push(usage);
    }
  }
  return usages.map((list) => ({
    wallMs: median(list, ({ wallMs }) => wallMs),
    cpuMs: median(list, ({ cpuMs }) => cpuMs),
    peakBytes: Math.max(...list.map(({ peakBytes }) => peakBytes)),
  }));
}
