// Whether runs took longer because there was more to do.

import { sum } from "d3-array";
import type { Cause } from "../diff/diff-types.ts";
import { areAlike, NOISE_SHARE } from "../diff/noise.ts";
import { medianOf, type Sides } from "../profile/sides.ts";
import type { TrendChange } from "./trend-types.ts";

export type Work = NonNullable<TrendChange["work"]>;

/** The part of a cause's effect that would be there with the same number of resources. */
function paceMs({ kind, effectMs, beforeMs = 0, afterMs = 0, beforeCount, afterCount }: Cause): number {
  if (kind === "resource" || kind === "operation" || kind === "graph_build" || kind === "repeated_read") return 0;
  if (kind !== "type") return effectMs;
  if (!beforeCount || !afterCount) return 0;
  const changeInEach = afterMs / afterCount - beforeMs / beforeCount;
  return (effectMs * changeInEach * Math.min(beforeCount, afterCount)) / (afterMs - beforeMs || 1);
}

export function workOf(sides: Sides, causes: Cause[], beforeMs: number, afterMs: number): Work | undefined {
  const [before, after] = [
    medianOf(sides.before, (each) => each.refreshed),
    medianOf(sides.after, (each) => each.refreshed),
  ];
  if (areAlike(before, after)) return undefined;
  const changeMs = afterMs - beforeMs;
  const growth = Math.log((after || 1) / (before || 1));
  const inProportion =
    growth * changeMs > 0 && Math.abs(Math.log(afterMs / beforeMs)) <= Math.abs(growth) + Math.log1p(NOISE_SHARE);
  return { before, after, explains: inProportion && sum(causes, paceMs) / changeMs < 0.5 };
}
