// How long the apply of a saved plan will take: its graph, replayed with times from history.
import type { PlannedStep } from "@tfwalk/model";
import { type Whose, whoseRun } from "@tfwalk/model/expected";
import { greatest, max, quantile, range, rollup, sum } from "d3-array";
import { randomLcg, randomNormal } from "d3-random";
import { splitWallTime } from "../measure/wall-time.ts";
import { lengthOf } from "../run/intervals.ts";
import { type RunTree, resourceText } from "../run/run-tree.ts";
import { kindOf, stepOf, textOf } from "../run/span-tree.ts";
import { ESTIMATE_VERSION, type Estimate } from "./estimate-types.ts";
import { costMsOf, type PastTimes } from "./past-times.ts";
import { replayLengths } from "./replays.ts";
import { isUnknown, START_SPREAD, type TimedStep, timePlan } from "./timed-plan.ts";

const MAX_REPLAYS = 200;
const MIN_REPLAYS = 10;
const STEPS_REPLAYED = 30_000;
const RANGE = [0.1, 0.9];

/** What an apply does outside its walk, as the plan did it. It builds one of the plan's graphs, and prints none. */
function outsideWalkMs(plan: RunTree): number {
  const { startup, stateLock, stateRead, stateUnlock } = splitWallTime(plan, new Set());
  const launches = plan.span.children.filter(({ type }) => type === "provider_init");
  const lastBuild = plan.span.children.findLast((span) => stepOf(span) === "graph_build");
  // Taking a lock that is free costs about as much as releasing it.
  const lockMs = Math.min(stateLock, stateUnlock);
  return (
    startup + lockMs + stateRead + stateUnlock + sum([...launches, ...(lastBuild ? [lastBuild] : [])], lengthOf) / 1000
  );
}

/** Each provider starts again for the apply, as it did for the plan's last walk. */
function providerStartsMs({ walks }: RunTree): Map<string, number> {
  const vertices = walks.flatMap(({ spans }) => spans.filter((span) => kindOf(span) === "provider"));
  return new Map(vertices.map((span) => [span.name, lengthOf(span) / 1000]));
}

function longestChain(steps: TimedStep[]): TimedStep[] {
  const endsMs: number[] = [];
  // A change with no history must still show on its chain.
  for (const step of steps)
    endsMs.push((max(step.after, (earlier) => endsMs[earlier]) ?? 0) + (costMsOf(step) || 0.001));
  const chain: TimedStep[] = [];
  const latest = (indexes: number[]) => steps[greatest(indexes, (index) => endsMs[index]) ?? -1];
  for (let step = latest(range(steps.length)); step; step = latest(step.after)) chain.push(step);
  return chain.filter(({ action }) => action).reverse();
}

const addressesOf = (steps: TimedStep[]): string[] => [...new Set(steps.map(({ name }) => name))].sort();

export const whosePlan = ({ resource, span }: RunTree): Whose =>
  whoseRun(resource, { workspace: textOf(span, "terraform.workspace"), state: textOf(span, "terraform.state.hash") });

/**
 * `planned` are the plan's steps. A plan and a history always give the same estimate. One that would replay more than
 * `mostSteps` in all is made of the typical times alone, and has no range.
 */
export function estimateApply(
  plan: RunTree,
  planned: PlannedStep[],
  history: PastTimes,
  parallelism: number,
  mostSteps = Number.POSITIVE_INFINITY,
): Estimate {
  const timed = timePlan(planned, history, providerStartsMs(plan));
  const { steps } = timed;
  const wanted = Math.max(MIN_REPLAYS, Math.min(MAX_REPLAYS, Math.floor(STEPS_REPLAYED / (steps.length + 1))));
  const replays = wanted * steps.length > mostSteps ? 1 : wanted;
  const [startMs, normal] = [outsideWalkMs(plan), randomNormal.source(randomLcg(3))()];
  const lengthsMs = replayLengths(timed, { parallelism, replays }).map(
    (walkMs) => walkMs + startMs * Math.exp(replays > 1 ? START_SPREAD * normal() : 0),
  );
  const [lowMs = 0, highMs = 0, estimateMs = 0] = [...RANGE, 0.5].map((share) =>
    Math.round(quantile(lengthsMs, share) ?? 0),
  );
  const unknown = steps.filter(isUnknown);
  return {
    version: ESTIMATE_VERSION,
    plan: plan.id,
    project: resourceText(plan, "terraform.project"),
    workspace: whosePlan(plan).workspace,
    plannedAt: new Date(plan.span.startUs / 1000).toISOString(),
    parallelism,
    estimateMs,
    lowMs,
    highMs,
    changes: new Set(steps.flatMap(({ name, action }) => (action && action !== "read" ? name : []))).size,
    unknown: addressesOf(unknown),
    unknownByAction: Object.fromEntries(rollup(unknown, addressesOf, ({ action }) => action)),
    takingTurns: steps.filter(({ turnMs }) => turnMs > 0).length,
    bases: Object.fromEntries(
      rollup(
        steps.flatMap(({ basis }) => basis ?? []),
        (alike) => alike.length,
        (basis) => basis,
      ),
    ),
    criticalPath: longestChain(steps).map((step) => ({
      name: step.name,
      action: step.action ?? "",
      durationMs: Math.round(costMsOf(step)),
      basis: step.basis,
      samples: step.samples,
    })),
  };
}
