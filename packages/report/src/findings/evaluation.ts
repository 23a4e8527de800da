// An expression that is expensive: a local, a variable, an output, or a block's `count` or `for_each`.
import { greatest, groups, least, min, sort, sum } from "d3-array";
import { code, counted, duration, joined, phrase } from "../format/phrase.ts";
import { coveredUs, type Interval, lengthOf, subtract, toMs } from "../run/intervals.ts";
import { type RunTree, stepsOf, type Walk } from "../run/run-tree.ts";
import { isPathStep, isWorker, kindOf, nameOf, type TreeSpan } from "../run/span-tree.ts";
import { savedIfInstantUs } from "../schedule/changes.ts";
import { boundedAdvice, type Candidate, type Evidence, isQueueing, replayedAdvice } from "./candidate.ts";
import { expressionOf } from "./expression.ts";
import { LARGE_GRAPH } from "./graph-size.ts";
import { tookOfRun } from "./wording.ts";

const TRIED = 3;
/** Quicker than this on average, it is the number of vertices that takes the time, and not the expression. */
const MIN_MEAN_US = 20_000;
const MIN_EXPANSION_US = 500_000;
/** Among thousands of vertices that share locks and cores, any one can be stalled for less. */
const MIN_IN_LARGE_GRAPH_US = 1e6;

export interface Evaluation extends Interval {
  span: TreeSpan;
  walk: Walk;
}

/** In a validate walk a resource's span begins once its arguments are worked out, so that time is the lull before it. */
function argumentsValidatedIn(walk: Walk): Evaluation[] {
  const atWork = walk.spans.filter((span) => !span.children.some(({ type }) => type === "vertex"));
  return subtract([walk.span], atWork)
    .filter((lull) => lengthOf(lull) >= MIN_EXPANSION_US)
    .flatMap((lull) => {
      const next = walk.spans.filter((span) => span.type === "vertex" && span.startUs === lull.endUs);
      const span = least(next, ({ line }) => line);
      return span && nameOf(span).resourceType !== undefined ? [{ span, walk, ...lull }] : [];
    });
}

function evaluationsIn(run: RunTree, walk: Walk): Evaluation[] {
  const delaysUs = new Map(walk.schedule.tasks.map((task) => [task.span, task.delayUs]));
  const lulls = walk.name === "validate" && !run.coarse ? argumentsValidatedIn(walk) : [];
  const own = walk.spans.flatMap((span): Evaluation[] => {
    if (span.type !== "vertex" || isWorker(span)) return [];
    const { role } = nameOf(span);
    const { startUs, endUs } = span;
    const inside = span.children.filter((child) => child.type === "vertex");
    if (role === "local" || role === "variable" || role === "output" || role === "check") {
      return inside.length === 0 && (!run.coarse || isPathStep(span, true)) ? [{ span, walk, startUs, endUs }] : [];
    }
    if (run.coarse || !(kindOf(span) === "expand" || (walk.name === "validate" && role === undefined))) return [];
    // A block works out its instances before the first of them is ready.
    const ownUs = inside.length > 0 ? (min(inside, (child) => delaysUs.get(child)) ?? 0) : lengthOf(span);
    const inCalls = span.children.some((child) => child.type !== "vertex" && lengthOf(child) > ownUs / 2);
    return ownUs >= MIN_EXPANSION_US && !inCalls ? [{ span, walk, startUs, endUs: startUs + ownUs }] : [];
  });
  return [...lulls, ...own];
}

/** By block, longest first. */
export function expensiveEvaluations(run: RunTree): [block: string, Evaluation[]][] {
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
}

function describe(evidence: Evidence, evaluations: Evaluation[]): Candidate {
  const { run, critical, configuration, estimated } = evidence;
  const spans = evaluations.map(({ span }) => span);
  const { span } = greatest(evaluations, lengthOf) as Evaluation;
  const alone = subtract(
    evaluations,
    run.spans.filter((each) => each.type === "vertex" && isWorker(each)),
  );
  const onPath = evaluations.filter((each) => critical.has(each.span));
  // A resource's vertex does more than evaluate, so it cannot be replayed as instant.
  const isReplayed = nameOf(span).role !== undefined;
  const savingMs = isReplayed ? toMs(savedIfInstantUs(run, spans)) : 0;
  const stakeMs = Math.max(savingMs, toMs(coveredUs([...alone, ...onPath])));
  const byWalk = groups(evaluations, ({ walk }) => walk).filter(([, each]) => coveredUs(each) >= stakeMs * 50);
  const times = byWalk.map(([walk, each]) => {
    const instances = new Set(each.filter(lengthOf).map((one) => nameOf(one.span).address)).size;
    const over = instances > 1 ? `, over ${counted(instances, "instance")} of its module` : "";
    return phrase`${duration(toMs(coveredUs(each)))} in the ${code(walk.name)} walk${over}`;
  });
  const functions = spans.flatMap((each) => each.children.filter((child) => child.type === "rpc"));
  const inFunctions = sum(functions, lengthOf) >= sum(evaluations, lengthOf) / 2;
  const { subject, source } = expressionOf(span, configuration);
  return {
    kind: "evaluation",
    stakeMs,
    title: phrase`Evaluating ${subject} ${tookOfRun(evidence, stakeMs, estimated)}`,
    details: [
      ...(byWalk.length > 1 || (byWalk[0]?.[1].length ?? 0) > 3
        ? [phrase`It took ${joined(times.slice(0, 3), "; ")}.`]
        : []),
      inFunctions
        ? phrase`Most of that was in a provider's functions.`
        : phrase`This is Terraform working out an expression, with no provider involved.`,
    ],
    advice: (isReplayed ? replayedAdvice : boundedAdvice)(
      inFunctions ? 0 : isReplayed ? savingMs : stakeMs,
      (saving) =>
        phrase`If it took no time, that would save ${saving}. Look for nested loops over a large collection: a lookup in a map that is built once can replace the inner one.`,
    ),
    estimated,
    span,
    source,
    causes: (other) => isQueueing(other) || other.kind === "own_work",
  };
}

export const findEvaluation = (evidence: Evidence): Candidate[] =>
  expensiveEvaluations(evidence.run)
    .slice(0, TRIED)
    .filter(([, each]) => toMs(coveredUs(each)) >= evidence.enoughMs)
    .map(([, each]) => describe(evidence, each));
