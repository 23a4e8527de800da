// How long a process of its own waits for a failing backend. docs/internals/wrapper.md states these.
import type { Outage } from "./backend.ts";

const TIMEOUT_MS = 8000;
/** For a backend that says when to come back. */
const TIMEOUT_WITH_PAUSES_MS = 90_000;
const LAST_CHANCE_MS = 2000;

/** Is asked after each failed try whether to try again, so a request in flight has its whole time-out. */
export function retryLimitOfTrace(): (outage: Outage, nowMs: number) => boolean {
  let pausedUntilMs = 0;
  return ({ sinceMs, resumeAtMs }, nowMs) => {
    pausedUntilMs = resumeAtMs ?? pausedUntilMs;
    return resumeAtMs === undefined
      ? nowMs - Math.max(sinceMs, pausedUntilMs) < TIMEOUT_MS
      : resumeAtMs - sinceMs <= TIMEOUT_WITH_PAUSES_MS;
  };
}

/** How much of the time that is left at exit is worth spending. */
export function waitAtExit(outage: Outage | undefined, leftMs: number, nowMs: number): number {
  if (!outage) return leftMs;
  if (outage.resumeAtMs !== undefined) return outage.resumeAtMs - nowMs < leftMs ? leftMs : 0;
  return Math.min(leftMs, Math.max(LAST_CHANCE_MS, leftMs - (nowMs - outage.sinceMs)));
}
