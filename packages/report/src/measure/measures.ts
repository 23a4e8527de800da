import type { Phase } from "../report-types.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import type { Run, Walk } from "../run/run.ts";
import type { TreeSpan } from "../run/span-tree.ts";
import { criticalPath } from "./critical-path.ts";
import { findOpen } from "./open-work.ts";
import { findLosses, type Loss, lostByOwner } from "./retries.ts";
import { splitWallTime } from "./wall-time.ts";

/** What the findings, the tables, the page and the diff all draw on. */
export interface Measures {
  run: Run;
  durationMs: number;
  paths: Map<Walk, TreeSpan[]>;
  critical: Set<TreeSpan>;
  wallTimeMs: Record<Phase, number>;
  losses: Loss[];
  /** By vertex, the time lost to throttled attempts and the pauses after them. */
  throttledUs: Map<TreeSpan, number>;
  open: TreeSpan[];
  estimated: boolean;
}

export function measure(run: Run): Measures {
  const paths = new Map(run.walks.map((walk) => [walk, criticalPath(walk)]));
  const critical = new Set([...paths.values()].flat());
  const losses = findLosses(run.spans);
  return {
    run,
    durationMs: toMs(lengthOf(run.span)),
    paths,
    critical,
    wallTimeMs: splitWallTime(run, critical),
    losses,
    throttledUs: lostByOwner(losses.filter((loss) => loss.throttled)),
    open: findOpen(run),
    estimated: run.coarse || !run.traced,
  };
}
