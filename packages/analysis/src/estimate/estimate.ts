// How long the apply of a saved plan will take: its graph, replayed with times from history.
import type { PlannedStep } from "@tfwalk/model";
import { greatest, max, median, quantile, range, sum } from "d3-array";
import { randomLcg, randomNormal } from "d3-random";
import { splitWallTime } from "../measure/wall-time.ts";
import { lengthOf } from "../run/intervals.ts";
import { type RunTree, resourceText } from "../run/run-tree.ts";
import { kindOf } from "../run/span-tree.ts";
import { replay } from "../schedule/replay.ts";
import { type GraphTask, link, newTask, workUsOf } from "../schedule/tasks.ts";
import { ESTIMATE_VERSION, type Estimate } from "./estimate-types.ts";
import { type Change, type Past, type PastTimes, spreadOf } from "./past-times.ts";

const MAX_REPLAYS = 200;
const MIN_REPLAYS = 10;
const STEPS_PER_ESTIMATE = 100_000;
const RANGE = [0.1, 0.9];
/** Terraform saves a remote state this often during an apply. */
const SAVE_EVERY_MS = 20_000;
/** Of the logarithm of what Terraform takes to start itself and its providers. */
const START_SPREAD = 0.25;
/** However steady the past was, the next apply has another moment's machine. */
const LEAST_SPREAD = 0.015;

export const changesIn = (steps: PlannedStep[]): Change[] =>
  steps.flatMap(({ name, action }) => (action ? { name, action } : []));

/** What an apply does outside its walk, as the plan did it. It builds one of the plan's graphs, and prints none. */
function outsideWalkMs(plan: RunTree): number {
  const parts = splitWallTime(plan, new Set());
  const launches = plan.span.children.filter(({ type }) => type === "provider_init");
  const lastBuild = plan.span.children.findLast(({ attributes }) => attributes["terraform.step"] === "graph_build");
  return (
    parts.startup +
    parts.stateRead +
    parts.stateUnlock +
    sum([...launches, ...(lastBuild ? [lastBuild] : [])], lengthOf) / 1000
  );
}

/** Each provider starts again for the apply, as it did for the plan's last walk. */
function providerStartsUs({ walks }: RunTree): Map<string, number> {
  const vertices = walks.flatMap(({ spans }) => spans.filter((span) => kindOf(span) === "provider"));
  return new Map(vertices.map((span) => [span.name, lengthOf(span)]));
}

interface Timed {
  step: PlannedStep;
  task: GraphTask;
  past?: Past;
  usual: Pick<GraphTask, "parallelUs" | "serialUs"> & { turnUs: number };
}

function timeSteps(plan: RunTree, steps: PlannedStep[], history: PastTimes): Timed[] {
  const startsUs = providerStartsUs(plan);
  const limits = new Map(steps.map(({ provider }) => [provider, {}]));
  const timed = steps.map((step, index): Timed => {
    const past = step.action && history.of({ name: step.name, action: step.action });
    const usualUs = (field: "ms" | "ownMs" | "turnMs") =>
      (median(past?.times ?? [], (time) => time[field] ?? 0) ?? 0) * 1000;
    const usual = {
      parallelUs: past ? usualUs("ms") : (startsUs.get(step.name) ?? 0),
      serialUs: usualUs("ownMs"),
      turnUs: usualUs("turnMs"),
    };
    const turn = usual.turnUs > 0 ? { limit: limits.get(step.provider) as object, us: usual.turnUs } : undefined;
    const { parallelUs, serialUs } = usual;
    return {
      step,
      past,
      usual,
      task: { ...newTask(plan.span, 0, 0, step.name !== ""), index, parallelUs, serialUs, turn },
    };
  });
  for (const { step, task } of timed) for (const earlier of step.after) link(timed[earlier]?.task, task);
  return timed;
}

function longestChain(timed: Timed[]): Timed[] {
  const endsUs: number[] = [];
  for (const { step, task } of timed)
    endsUs.push((max(step.after, (earlier) => endsUs[earlier]) ?? 0) + workUsOf(task));
  const chain: Timed[] = [];
  const latest = (indexes: number[]) => timed[greatest(indexes, (index) => endsUs[index]) ?? -1];
  for (let each = latest(range(timed.length)); each; each = latest(each.step.after)) chain.push(each);
  return chain.filter(({ step }) => step.action).reverse();
}

/** `steps` are the plan's. The seed is fixed, so a plan and a history always give the same estimate. */
export function estimateApply(plan: RunTree, steps: PlannedStep[], history: PastTimes, parallelism: number): Estimate {
  const timed = timeSteps(plan, steps, history);
  const chain = longestChain(timed);
  const criticalPath = chain.map(({ step: { name, action = "" }, task, past }) => ({
    name,
    action,
    durationMs: Math.round(workUsOf(task) / 1000),
    basis: past?.basis,
    samples: past?.times.length ?? 0,
  }));
  const changes = timed.filter(({ step }) => step.action);
  const [random, { alone, together }, startMs] = [randomLcg(1), history.spread(), outsideWalkMs(plan)];
  const normal = randomNormal.source(random)();
  const spreads = timed.map(({ past }) => (past ? spreadOf(past, alone) : START_SPREAD));
  const tasks = timed.map(({ task }) => task);
  const replays = Math.max(MIN_REPLAYS, Math.min(MAX_REPLAYS, Math.floor(STEPS_PER_ESTIMATE / (steps.length + 1))));
  const lengthsMs = range(replays).map(() => {
    const shift = Math.max(together, LEAST_SPREAD) * normal();
    for (const [at, { task, usual }] of timed.entries()) {
      const scale = Math.exp(shift + (spreads[at] as number) * normal());
      Object.assign(task, { parallelUs: usual.parallelUs * scale, serialUs: usual.serialUs * scale });
      if (task.turn) task.turn.us = usual.turnUs * scale;
    }
    const walkMs = replay({ tasks, tailUs: 0 }, { parallelism, random }) / 1000;
    // A save holds up what waits for the change after which it comes, and there is one more at the end.
    const saves =
      changes.length === 0 ? 0 : 1 + Math.min(Math.max(0, chain.length - 1), Math.floor(walkMs / SAVE_EVERY_MS));
    return startMs * Math.exp(START_SPREAD * normal()) + walkMs + saves * history.saveMs;
  });
  const [lowMs = 0, highMs = 0, estimateMs = 0] = [...RANGE, 0.5].map((share) =>
    Math.round(quantile(lengthsMs, share) ?? 0),
  );
  return {
    version: ESTIMATE_VERSION,
    plan: plan.id,
    project: resourceText(plan, "terraform.project"),
    parallelism,
    estimateMs,
    lowMs,
    highMs,
    changes: new Set(changes.flatMap(({ step }) => (step.action === "read" ? [] : step.name))).size,
    unknown: [...new Set(changes.flatMap(({ step, past }) => (past ? [] : step.name)))].sort(),
    criticalPath,
  };
}
