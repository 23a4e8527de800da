// An expression that is expensive: a local, a variable, an output, or a block's `count` or `for_each`.
import { greatest, groups, sum } from "d3-array";
import { code, counted, duration, joined, phrase } from "../format/phrase.ts";
import { type Evaluation, expensiveEvaluations } from "../measure/evaluations.ts";
import { coveredUs, lengthOf, subtract, toMs } from "../run/intervals.ts";
import { isWorker, nameOf } from "../run/span-tree.ts";
import { savedIfInstantUs } from "../schedule/changes.ts";
import { boundedAdvice, type Candidate, type Evidence, isQueueing, replayedAdvice } from "./candidate.ts";
import { expressionOf } from "./expression.ts";
import { tookOfRun } from "./wording.ts";

const TRIED = 3;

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
