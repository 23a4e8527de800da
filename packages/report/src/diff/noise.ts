/** The same work varies by about this much from run to run. */
export const NOISE_SHARE = 0.1;

export const standsOut = (beforeMs: number, afterMs: number, noiseMs: number): boolean =>
  Math.abs(afterMs - beforeMs) >= Math.max(noiseMs, Math.min(beforeMs, afterMs) * NOISE_SHARE);
