// Replays a plan's graph, or what is left of it, with times that are drawn around those of history.
import { range } from "d3-array";
import { randomLcg, randomNormal } from "d3-random";
import type { TreeSpan } from "../run/span-tree.ts";
import { replay } from "../schedule/replay.ts";
import { type GraphTask, link, newTask } from "../schedule/tasks.ts";
import { costMsOf } from "./past-times.ts";
import type { TimedPlan, TimedStep } from "./timed-plan.ts";

/** Terraform saves a remote state this often during an apply. */
const SAVE_EVERY_US = 20e6;
/** However steady the past was, the next apply has another moment's machine. */
const LEAST_SPREAD = 0.04;
/** Terraform wakes a vertex within about this, which decides who gets a slot first. */
const JITTER_US = 20_000;
/** Work that is overdue is given this share of its delay again. */
const OVERRUN_SHARE = 0.5;
/** Work that is under way has its slot, so a replay begins it this long before the rest. */
const HEAD_START_US = 1e6;
/** A replay asks a span only for changes to it, and there are none. */
const NO_SPAN = { startUs: 0, endUs: 0 } as TreeSpan;

/** Where an apply stands. Each takes the index of a step. */
export interface Standing {
  isDone(index: number): boolean;
  openMs(index: number): number | undefined;
  /** How many times its usual time it is expected to take. */
  pace(index: number): number;
}

const NOT_BEGUN: Standing = { isDone: () => false, openMs: () => undefined, pace: () => 1 };

/** Of a step that has been open so long, as a multiple of its usual time. */
function shareLeft(step: TimedStep, scale: number, openMs: number): number {
  const spent = openMs / (costMsOf(step) + step.waitMs || 1);
  return Math.max(0, scale - spent, (spent - 1) * OVERRUN_SHARE);
}

/** The walk and the saves of the state, in milliseconds. The seed is fixed, so the same input gives the same lengths. */
export function replayLengths(
  { steps, together, saveMs }: TimedPlan,
  { parallelism, replays, standing = NOT_BEGUN }: { parallelism: number; replays: number; standing?: Standing },
): number[] {
  const tasks: GraphTask[] = [];
  const taskOf = steps.map(({ name }, at) => {
    if (standing.isDone(at)) return undefined;
    const task = { ...newTask(NO_SPAN, 0, 0, name !== ""), index: tasks.length };
    tasks.push(task);
    return task;
  });
  for (const [at, { after }] of steps.entries())
    if (standing.openMs(at) === undefined) for (const earlier of after) link(taskOf[earlier], taskOf[at]);
  const limits = new Map(steps.map(({ provider }) => [provider, {}]));
  const changes = new Set(taskOf.flatMap((task, at) => (steps[at]?.action && task) || []));
  const saves = { after: changes, everyUs: SAVE_EVERY_US, us: saveMs * 1000 };
  const tailUs = steps.some(({ action }) => action) ? saves.us : 0;
  const random = randomLcg(2);
  // A single replay must not hang on the chance of its longest change.
  const normal = replays > 1 ? randomNormal.source(randomLcg(1))() : () => 0;

  return range(replays).map(() => {
    const shift = Math.max(together, LEAST_SPREAD) * normal();
    const shared = new Map<string | undefined, number>();
    for (const [at, step] of steps.entries()) {
      // Drawn for what is done too, so that no other step's time changes when one ends.
      const own = normal();
      const off = (step.errsWith ? shared.get(step.errsWith) : undefined) ?? own;
      shared.set(step.errsWith, off);
      const [task, openMs] = [taskOf[at], standing.openMs(at)];
      if (!task) continue;
      const scale = standing.pace(at) * Math.exp(shift + step.spread * off);
      const usPerMs = 1000 * (openMs === undefined ? scale : shareLeft(step, scale, openMs));
      task.delayUs = openMs === undefined ? random() * JITTER_US : -HEAD_START_US;
      task.parallelUs = step.ms * usPerMs + (openMs === undefined ? 0 : HEAD_START_US);
      task.serialUs = step.ownMs * usPerMs;
      if (step.turnMs > 0) task.turn = { limit: limits.get(step.provider) as object, us: step.turnMs * usPerMs };
    }
    return replay({ tasks, tailUs }, { parallelism, random, saves }) / 1000;
  });
}
