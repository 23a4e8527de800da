import {
  findAwaited,
  findCriticalPath,
  type PathEdges,
  type PathVertex,
  pathVertexOf,
  releasedUs,
} from "@tfwalk/model";
import { bisector, cumsum } from "d3-array";
import type { PathStep } from "../report-types.ts";
import { type CountAt, levels, toMs } from "../run/intervals.ts";
import { type RunTree, spanRefOf, type WalkTree } from "../run/run-tree.ts";
import { SpanMap } from "../run/span-map.ts";
import { isPathStep, kindOf, numberOf, type TreeSpan } from "../run/span-tree.ts";

type Vertex = PathVertex & { span: TreeSpan };

/** A walk's steps, and the way back from them. A path meets few of the other vertices, so each is made when it is met. */
function graphOf({ coarse }: RunTree, walk: WalkTree): [Vertex[], PathEdges<Vertex>] {
  const { schedule } = walk;
  const vertices = new SpanMap<Vertex>(walk.span, walk.spans);
  const vertexOf = (span: TreeSpan | undefined): Vertex | undefined => {
    if (span?.type !== "vertex" || !vertices.covers(span)) return undefined;
    if (!vertices.get(span)) vertices.set(span, Object.assign(pathVertexOf(span, coarse), { span }));
    return vertices.get(span);
  };
  // With no edges in the log, the schedule's guesses stand in for them.
  const guessed = new Map(
    (schedule.orderInferred ? schedule.tasks : []).map(({ span, after }) => [span, after.map((task) => task.span)]),
  );
  return [
    walk.vertices.filter((span) => isPathStep(span, coarse)).map((span) => vertexOf(span) as Vertex),
    {
      after: ({ span }) => (guessed.get(span) ?? span.after).map(vertexOf).filter((earlier) => earlier !== undefined),
      expander: ({ span }) => vertexOf(span.parent),
    },
  ];
}

export const tracePath = (run: RunTree, walk: WalkTree): TreeSpan[] =>
  findCriticalPath(...graphOf(run, walk)).map(({ span }) => span);

/** For each step of any path, the last of those that it waited on. */
export function awaitedIn(run: RunTree): Map<TreeSpan, TreeSpan | undefined> {
  const awaited = new Map<TreeSpan, TreeSpan | undefined>();
  for (const walk of run.walks)
    findAwaited(...graphOf(run, walk)).forEach((earlier, step) => void awaited.set(step.span, earlier?.span));
  return awaited;
}

/** For how long every slot had been taken, by a given moment. */
function fullClock({ schedule: { tasks, parallelism } }: WalkTree): (atUs: number) => number {
  const held = levels(tasks.filter((task) => task.takesSlot));
  const fullUntil = (level: CountAt | undefined, atUs: number) =>
    level && level.count >= parallelism ? atUs - level.atUs : 0;
  const totalsUs = cumsum(held, ({ atUs }, index) => fullUntil(held[index - 1], atUs));
  const { right } = bisector((level: CountAt) => level.atUs);
  return (atUs) => {
    const index = right(held, atUs) - 1;
    return (totalsUs[index] ?? 0) + fullUntil(held[index], atUs);
  };
}

/** The steps add up to the time from the walk's start to the end of the path. */
export function splitPath(
  run: RunTree,
  walk: WalkTree,
  path: TreeSpan[],
  throttledUs: Map<TreeSpan, number>,
): PathStep[] {
  const fullBy = fullClock(walk);
  const sinceStart = (us: number) => toMs(us - walk.span.startUs);
  let reachedMs = 0;
  const advanceTo = (us: number) => {
    const passedMs = Math.max(0, sinceStart(us) - reachedMs);
    reachedMs += passedMs;
    return passedMs;
  };
  return path.map((span, index) => {
    const [gapMs, ownMs, savingMs] = [advanceTo(span.startUs), advanceTo(span.endUs), advanceTo(releasedUs(span))];
    // The expansions before a step queue too. And traces of version 0.1 call any wait queueing, even beside free slots.
    const before = path[index - 1];
    const fullMs = toMs(fullBy(span.startUs) - (before ? fullBy(releasedUs(before)) : 0));
    const queuedMs = fullMs > 0 ? Math.min(gapMs, Math.max(fullMs, numberOf(span, "terraform.queued_ms") ?? 0)) : 0;
    const throttledMs = Math.min(ownMs, toMs(throttledUs.get(span) ?? 0));
    const kind = kindOf(span);
    return {
      ...spanRefOf(run, span),
      kind: kind === "resource" || kind === "provider" ? kind : "evaluation",
      queuedMs,
      waitedMs: gapMs - queuedMs,
      workMs: ownMs - throttledMs,
      throttledMs,
      savingMs,
    };
  });
}
