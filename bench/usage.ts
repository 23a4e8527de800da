import { readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { median } from "d3-array";
import { execa } from "execa";
import { inTurns } from "./timing.ts";

interface Usage {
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

/** Times are medians, and memory is the most that any round took. */
export async function usagesOf(
  commands: string[][],
  repeats: number,
  options,
  check?: (stderr: string) => void,
): Promise<Usage[]> {
  const usages = await inTurns(commands, repeats, (args) => usageOf(args, options));
  for (const { stderr } of usages.flat()) check?.(stderr);
  return usages.map((list) => ({
    wallMs: median(list, ({ wallMs }) => wallMs),
    cpuMs: median(list, ({ cpuMs }) => cpuMs),
    peakBytes: Math.max(...list.map(({ peakBytes }) => peakBytes)),
  }));
}
