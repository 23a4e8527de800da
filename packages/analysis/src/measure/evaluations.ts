// The time that Terraform spent on each expression.
import { greatest, groups, least, min, sort } from "d3-array";
import { coveredUs, type Interval, lengthOf, subtract } from "../run/intervals.ts";
import { once } from "../run/once.ts";
import { type RunTree, stepsOf, type WalkTree } from "../run/run-tree.ts";
import { holdsVertices, isPathStep, isWorker, kindOf, nameOf, type TreeSpan } from "../run/span-tree.ts";

/** A graph of fewer vertices is not slow for its size. */
export const LARGE_GRAPH = 500;
/** Quicker than this on average, it is the number of vertices that takes the time, and not the expression. */
const MIN_MEAN_US = 20_000;
const MIN_EXPANSION_US = 500_000;
/** Among thousands of vertices that share locks and cores, any one can be stalled for less. */
const MIN_IN_LARGE_GRAPH_US = 1e6;

export interface Evaluation extends Interval {
  span: TreeSpan;
  walk: WalkTree;
}

/** In a validate walk a resource's span begins once its arguments are worked out, so that time is the lull before it. */
function argumentsValidatedIn(walk: WalkTree): Evaluation[] {
  const atWork = walk.spans.filter((span) => !holdsVertices(span));
  return subtract([walk.span], atWork)
    .filter((lull) => lengthOf(lull) >= MIN_EXPANSION_US)
    .flatMap((lull) => {
      const next = walk.vertices.filter((span) => span.startUs === lull.endUs);
      const span = least(next, ({ line }) => line);
      return span && nameOf(span).resourceType !== undefined ? [{ span, walk, ...lull }] : [];
    });
}

function evaluationsIn(run: RunTree, walk: WalkTree): Evaluation[] {
  const { tasks } = walk.schedule;
  const delayed = tasks.some(({ delayUs }) => delayUs >= MIN_EXPANSION_US) ? tasks : [];
  const delaysUs = new Map<TreeSpan, number>();
  for (const { span, delayUs } of delayed) if (span.parent !== walk.span) delaysUs.set(span, delayUs);
  const lulls = walk.name === "validate" && !run.coarse ? argumentsValidatedIn(walk) : [];
  const own = walk.vertices.map((span): Evaluation | undefined => {
    if (isWorker(span)) return undefined;
    const { role } = nameOf(span);
    const { startUs, endUs } = span;
    const expands = holdsVertices(span);
    if (role === "local" || role === "variable" || role === "output" || role === "check")
      return !expands && (!run.coarse || isPathStep(span, true)) ? { span, walk, startUs, endUs } : undefined;
    if (run.coarse || !(kindOf(span) === "expand" || (walk.name === "validate" && role === undefined)))
      return undefined;
    // A block works out its instances before the first of them is ready.
    const ownUs = expands ? (min(span.children, (child) => delaysUs.get(child)) ?? 0) : lengthOf(span);
    if (ownUs < MIN_EXPANSION_US) return undefined;
    const inCalls = span.children.some((child) => child.type !== "vertex" && lengthOf(child) > ownUs / 2);
    return inCalls ? undefined : { span, walk, startUs, endUs: startUs + ownUs };
  });
  return lulls.concat(own.filter((each) => each !== undefined));
}

/** By block, longest first. */
export const expensiveEvaluations = once((run: RunTree): [block: string, Evaluation[]][] => {
  // The vertices of `init` download modules.
  const evaluates = run.traced && stepsOf(run, "module_install").length === 0;
  const all = evaluates ? run.walks.flatMap((walk) => evaluationsIn(run, walk)) : [];
  const blocks = groups(all, ({ span }) => nameOf(span).block);
  const mayBeStalled = (each: Evaluation[]) =>
    coveredUs(each) < MIN_IN_LARGE_GRAPH_US &&
    (greatest(each, lengthOf) as Evaluation).walk.schedule.tasks.length >= LARGE_GRAPH;
  return sort(
    blocks.filter(([, each]) => coveredUs(each) / each.length >= MIN_MEAN_US && !mayBeStalled(each)),
    ([, each]) => -coveredUs(each),
  );
});
