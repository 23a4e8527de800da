import type { Change, Diff, Threshold } from "./diff-types.ts";

/** The same work varies by about this much from run to run. */
export const NOISE_SHARE = 0.1;

export const areAlike = (a: number, b: number): boolean => Math.max(a, b) <= Math.min(a, b) * (1 + NOISE_SHARE);

export const standsOut = (beforeMs: number, afterMs: number, noiseMs: number): boolean =>
  Math.abs(afterMs - beforeMs) >= Math.max(noiseMs, Math.min(beforeMs, afterMs) * NOISE_SHARE);

const LEAST_MS = 500;
const LEAST_COARSE_MS = 2000;
const LEAST_SHARE = 0.02;

/** A smaller change in a run of this length is none. */
export const noiseOf = (ms: number, coarse: boolean): number =>
  Math.max(coarse ? LEAST_COARSE_MS : LEAST_MS, Math.round(ms * LEAST_SHARE));

export function verdictOf(
  { beforeMs, changeMs, noiseMs }: Change,
  threshold?: Threshold,
): Pick<Diff, "verdict" | "threshold"> {
  const verdict = Math.abs(changeMs) < noiseMs ? "same" : changeMs > 0 ? "slower" : "faster";
  if (!threshold) return { verdict };
  const limitMs = Math.round("ms" in threshold ? threshold.ms : (beforeMs * threshold.percent) / 100);
  return { verdict, threshold: { limitMs, exceeded: verdict === "slower" && changeMs > limitMs } };
}
