// An expression that is expensive: a local, a variable, an output, or a block's `count` or `for_each`.

import { moduleOf, validatesVariable } from "@tfwalk/log/names";
import { greatest, groups, sum } from "d3-array";
import type { Configuration } from "../config/index.ts";
import { type Evaluation, expensiveEvaluations } from "../measure/evaluations.ts";
import { asSource } from "../measure/source.ts";
import { coveredUs, lengthOf, subtract, toMs } from "../run/intervals.ts";
import { isResource, isWorker, nameOf, type TreeSpan } from "../run/span-tree.ts";
import { savedIfInstantUs } from "../schedule/changes.ts";
import { advise, defineRule, type Evidence } from "./rule.ts";

const TRIED = 3;
const WALKS_SHOWN = 3;

type Expression = "value" | "validation" | "arguments" | "block_arguments" | "for_each" | "count";

/** Which expression a vertex works out: the block that it is written in, and its argument there if that is known. */
function expressionOf(
  span: TreeSpan,
  configuration?: Configuration,
): { expression: Expression; writtenIn: string; argument?: string } {
  const { block, role, suffix, forBlock } = nameOf(span);
  if (role === "variable") {
    if (validatesVariable(suffix)) return { expression: "validation", writtenIn: block, argument: "validation" };
    // A module's variable is the argument in its call.
    const call = moduleOf(block);
    return { expression: "value", writtenIn: call ?? block, argument: call && block.slice(`${call}.var.`.length) };
  }
  if (role !== undefined && role !== "module_open") return { expression: "value", writtenIn: block };
  if (!forBlock) return { expression: "arguments", writtenIn: block };
  const argument = (["for_each", "count"] as const).find((name) => configuration?.fileLineOfArgument(block, name));
  return { expression: argument ?? "block_arguments", writtenIn: block, argument };
}

/** What the configuration says of it. Without a `source`, the block's own line is the best there is. */
function readExpression({ writtenIn, argument }: ReturnType<typeof expressionOf>, configuration?: Configuration) {
  const costly = configuration?.costlyArguments(writtenIn).filter(({ name }) => !argument || name === argument);
  const only = costly?.length === 1 ? costly[0]?.source : undefined;
  const place = argument ? configuration?.fileLineOfArgument(writtenIn, argument) : only;
  const costs = costly && new Map(costly.flatMap((each) => each.costs).map((cost) => [JSON.stringify(cost), cost]));
  return { costs: costs && [...costs.values()], source: place && !place.downloaded ? asSource(place) : undefined };
}

/** Arguments that were slow to validate are worked out again for each instance, where they pass for Terraform's own work. */
function repeatsOf({ run }: Evidence, { span, walk }: Evaluation): Evaluation[] {
  const { block, role } = nameOf(span);
  if (walk.name !== "validate" || role !== undefined) return [];
  return run.walks.flatMap((later) =>
    later.schedule.tasks.flatMap(({ span: each, serialUs }) =>
      isResource(each) && nameOf(each).block === block && serialUs > lengthOf(each) / 2
        ? { span: each, walk: later, startUs: each.startUs, endUs: each.startUs + serialUs }
        : [],
    ),
  );
}

function match(evidence: Evidence, first: Evaluation[]) {
  const { run, critical, configuration, estimated } = evidence;
  const longest = greatest(first, lengthOf) as Evaluation;
  const [{ span }, repeats] = [longest, repeatsOf(evidence, longest)];
  const evaluations = [...first, ...repeats];
  const spans = evaluations.map((each) => each.span);
  const alone = subtract(evaluations, run.ofType("vertex").filter(isWorker));
  const onPath = evaluations.filter((each) => critical.has(each.span));
  // A resource's vertex does more than evaluate, so it cannot be replayed as instant.
  const replayed = nameOf(span).role !== undefined;
  const savingMs = replayed ? toMs(savedIfInstantUs(run, spans)) : 0;
  const stakeMs = Math.max(savingMs, toMs(coveredUs([...alone, ...onPath])));
  const byWalk = groups(evaluations, ({ walk }) => walk).filter(([, each]) => coveredUs(each) >= stakeMs * 50);
  const walks = byWalk.slice(0, WALKS_SHOWN).map(([walk, each]) => ({
    walk: walk.name,
    ms: toMs(coveredUs(each)),
    evaluations: each.length,
    instances: new Set(each.filter(lengthOf).map((one) => nameOf(one.span).address)).size,
  }));
  const functions = spans.flatMap((each) => each.children.filter((child) => child.type === "rpc"));
  const inFunctions = sum(functions, lengthOf) >= sum(evaluations, lengthOf) / 2;
  const written = expressionOf(span, configuration);
  const { expression, writtenIn } = written;
  const { costs, source } = readExpression(written, configuration);
  return {
    facts: { block: nameOf(span).block, expression, walks, inFunctions, replayed, costs },
    stakeMs,
    advice: inFunctions ? undefined : advise("simplify_expression", replayed ? savingMs : stakeMs, writtenIn),
    estimated,
    span,
    source,
    members: repeats.map((each) => each.span),
  };
}

export const evaluation = defineRule({
  id: "evaluation",
  kind: "evaluation",
  find: (evidence) =>
    expensiveEvaluations(evidence.run)
      .slice(0, TRIED)
      .filter(([, each]) => toMs(coveredUs(each)) >= evidence.enoughMs)
      .map(([, each]) => match(evidence, each)),
  identity: ({ block }) => block,
  causeName: ({ block }) => block,
});
