import { greatest } from "d3-array";
import type { PathStep } from "../report-types.ts";
import { toMs } from "../run/intervals.ts";
import { placeOf, type Run, type Walk } from "../run/run.ts";
import { isResource, isWorker, type TreeSpan } from "../run/span-tree.ts";

/** Of two that ended together, as all do that were open when the log ended, the one that ran longer. */
const byEnd = (a: TreeSpan, b: TreeSpan): number => a.endUs - b.endUs || b.startUs - a.startUs;

/** For each resource and provider, the last of those that it waited on, through any vertices between them. */
export function findAwaited({ schedule: { tasks } }: Walk): Map<TreeSpan, TreeSpan | undefined> {
  const lastAwaited: (TreeSpan | undefined)[] = [];
  const awaitedBy = new Map<TreeSpan, TreeSpan | undefined>();
  for (const task of tasks) {
    const candidates = task.after.flatMap((earlier) => lastAwaited[earlier.index] ?? []);
    const awaited = greatest(candidates, byEnd);
    const works = isWorker(task.span) && !awaitedBy.has(task.span);
    if (works) awaitedBy.set(task.span, awaited);
    lastAwaited.push(works ? task.span : awaited);
  }
  return awaitedBy;
}

/** The resources and providers that each waited on the one before, ending with the last to finish. */
export function criticalPath(walk: Walk): TreeSpan[] {
  const awaitedBy = findAwaited(walk);
  const path: TreeSpan[] = [];
  for (let span = greatest(awaitedBy.keys(), byEnd); span; span = awaitedBy.get(span)) path.push(span);
  return path.reverse();
}

/** The steps add up to the time from the walk's start to the end of the path. */
export function splitPath(run: Run, walk: Walk, path: TreeSpan[], throttledUs: Map<TreeSpan, number>): PathStep[] {
  const sinceStart = (us: number) => toMs(us - walk.span.startUs);
  let reachedMs = 0;
  return path.map((span) => {
    const beganMs = Math.max(reachedMs, sinceStart(span.startUs));
    const queuedMs = beganMs - reachedMs;
    reachedMs = Math.max(beganMs, sinceStart(span.endUs));
    const throttledMs = Math.min(reachedMs - beganMs, toMs(throttledUs.get(span) ?? 0));
    const kind = isResource(span) ? "resource" : "provider";
    return { ...placeOf(run, span), kind, queuedMs, workMs: reachedMs - beganMs - throttledMs, throttledMs };
  });
}
