import type { UnwordedFinding } from "../report-types.ts";

/** Nothing costs or saves less than nothing, or more than its whole run or job. A figure that is no number is none. */
export const within = (ms: number, wholeMs: number): number => (ms > 0 ? Math.min(ms, wholeMs) : 0);

export const possibleIn = <Found extends Pick<UnwordedFinding, "stakeMs" | "advice">>(
  wholeMs: number,
  found: Found,
): Found => ({
  ...found,
  stakeMs: within(found.stakeMs, wholeMs),
  advice: found.advice && { ...found.advice, savingMs: within(found.advice.savingMs, wholeMs) },
});
