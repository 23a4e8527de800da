import type { Part } from "../report-types.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import { once } from "../run/once.ts";
import { promptMs, type RunTree, type WalkTree } from "../run/run-tree.ts";
import type { TreeSpan } from "../run/span-tree.ts";
import { tracePath } from "./critical-path.ts";
import { findOpen } from "./open-work.ts";
import { findLosses, type Loss, lostByOwner } from "./retries.ts";
import { splitWallTime } from "./wall-time.ts";

/** What the findings, the tables, the page and the diff all draw on. */
export interface Measures {
  run: RunTree;
  durationMs: number;
  /** Without the wait at any prompt. */
  busyMs: number;
  paths: Map<WalkTree, TreeSpan[]>;
  critical: Set<TreeSpan>;
  partsMs: Record<Part, number>;
  losses: Loss[];
  /** By vertex, the time lost to throttled attempts and the pauses after them. */
  throttledUs: Map<TreeSpan, number>;
  open: TreeSpan[];
  estimated: boolean;
}

export const measure = once((run: RunTree): Measures => {
  const paths = new Map(run.walks.map((walk) => [walk, tracePath(run, walk)]));
  const critical = new Set([...paths.values()].flat());
  const losses = findLosses(run.ofType("http"));
  const [durationMs, partsMs] = [toMs(lengthOf(run.span)), splitWallTime(run, critical)];
  return {
    run,
    durationMs,
    busyMs: durationMs - promptMs(run),
    paths,
    critical,
    partsMs,
    losses,
    throttledUs: lostByOwner(losses.filter((loss) => loss.throttled)),
    open: run.overlaps ? [] : findOpen(run),
    estimated: run.coarse || !run.traced,
  };
});
