// An expression that is expensive: a local, a variable, an output, or a block's `count` or `for_each`.
import { greatest, groups, min, sort, sum } from "d3-array";
import { code, counted, duration, joined, phrase } from "../format/phrase.ts";
import { coveredUs, type Interval, lengthOf, subtract, toMs } from "../run/intervals.ts";
import { type RunTree, stepsOf, type Walk } from "../run/run-tree.ts";
import { isPathStep, isWorker, kindOf, nameOf, type TreeSpan } from "../run/span-tree.ts";
import { savedIfInstantUs } from "../schedule/changes.ts";
import { type Candidate, type Evidence, isQueueing, replayedAdvice } from "./candidate.ts";
import { tookOfRun } from "./wording.ts";

const TRIED = 3;
/** Quicker than this on average, it is the number of vertices that takes the time, and not the expression. */
const MIN_MEAN_US = 20_000;
const MIN_EXPANSION_US = 500_000;

export interface Evaluation extends Interval {
  span: TreeSpan;
  walk: Walk;
}

function evaluationsIn(run: RunTree, walk: Walk): Evaluation[] {
  const delaysUs = new Map(walk.schedule.tasks.map((task) => [task.span, task.delayUs]));
  return walk.spans.flatMap((span): Evaluation[] => {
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
}

/** By block, longest first. */
export function expensiveEvaluations(run: RunTree): [block: string, Evaluation[]][] {
  // The vertices of `init` download modules.
  const evaluates = run.traced && stepsOf(run, "module_install").length === 0;
  const all = evaluates ? run.walks.flatMap((walk) => evaluationsIn(run, walk)) : [];
  const blocks = groups(all, ({ span }) => nameOf(span).block);
  return sort(
    blocks.filter(([, each]) => coveredUs(each) / each.length >= MIN_MEAN_US),
    ([, each]) => -coveredUs(each),
  );
}

function describe(evidence: Evidence, block: string, evaluations: Evaluation[]): Candidate {
  const { run, critical, estimated } = evidence;
  const spans = evaluations.map(({ span }) => span);
  const { span } = greatest(evaluations, lengthOf) as Evaluation;
  const alone = subtract(
    evaluations,
    run.spans.filter((each) => each.type === "vertex" && isWorker(each)),
  );
  const onPath = evaluations.filter((each) => critical.has(each.span));
  const savingMs = nameOf(span).role === undefined ? 0 : toMs(savedIfInstantUs(run, spans));
  const stakeMs = Math.max(savingMs, toMs(coveredUs([...alone, ...onPath])));
  const byWalk = groups(evaluations, ({ walk }) => walk).filter(([, each]) => coveredUs(each) >= stakeMs * 50);
  const times = byWalk.map(([walk, each]) => {
    const instances = new Set(each.filter(lengthOf).map((one) => nameOf(one.span).address)).size;
    const over = instances > 1 ? `, over ${counted(instances, "instance")} of its module` : "";
    return phrase`${duration(toMs(coveredUs(each)))} in the ${code(walk.name)} walk${over}`;
  });
  const functions = spans.flatMap((each) => each.children.filter((child) => child.type === "rpc"));
  const inFunctions = sum(functions, lengthOf) >= sum(evaluations, lengthOf) / 2;
  const isExpression = !["module_open", undefined].includes(nameOf(span).role);
  const subject = isExpression
    ? code(block)
    : phrase`the arguments of ${code(block)}, such as its ${code("for_each")},`;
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
    advice: replayedAdvice(
      inFunctions ? 0 : savingMs,
      (saving) =>
        phrase`If it took no time, that would save ${saving}. Look for nested loops over a large collection: a lookup in a map that is built once can replace the inner one.`,
    ),
    estimated,
    span,
    causes: (other) => isQueueing(other) || other.kind === "own_work",
  };
}

export const findEvaluation = (evidence: Evidence): Candidate[] =>
  expensiveEvaluations(evidence.run)
    .slice(0, TRIED)
    .filter(([, each]) => toMs(coveredUs(each)) >= evidence.enoughMs)
    .map(([block, each]) => describe(evidence, block, each));
