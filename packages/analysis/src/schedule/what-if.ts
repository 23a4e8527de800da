import { max, mean, min, range, sum } from "d3-array";
import { randomLcg } from "d3-random";
import type { RunTree } from "../run/run-tree.ts";
import type { TreeSpan } from "../run/span-tree.ts";
import { replay } from "./replay.ts";
import type { Schedule } from "./schedule.ts";
import { workUsOf } from "./tasks.ts";

const MAX_REPLAYS = 40;
/** The order of the queue matters less as a graph grows, so a large one is replayed fewer times. */
const TASKS_PER_PREDICTION = 10_000;

/** The length that no setting beats: the longest chain of work, or the work that cannot overlap. */
export function floorUs({ tasks, tailUs, measuredUs, limits }: Schedule): number {
  const endsUs: number[] = [];
  for (const task of tasks) {
    const readyUs = max(task.after, (earlier) => endsUs[earlier.index]) ?? 0;
    endsUs.push(readyUs + task.delayUs + workUsOf(task) + task.savingUs);
  }
  const serialUs = Math.max(
    sum(tasks, (task) => task.serialUs),
    sum(tasks, (task) => task.savingUs),
    ...limits.map((limit) => {
      const inTurn = tasks.filter(({ turn }) => turn?.limit === limit && turn.us > 0);
      return (min(inTurn, (task) => task.parallelUs) ?? 0) + sum(inTurn, (task) => task.turn?.us);
    }),
  );
  return Math.min(measuredUs, Math.max(max(endsUs) ?? 0, serialUs) + tailUs);
}

/** Which ready vertex gets a slot first is chance, so this is the mean over orders, drawn from a fixed seed. */
export function meanReplayUs(schedule: Schedule, parallelism: number): number {
  const random = randomLcg(1);
  const replays = Math.min(MAX_REPLAYS, Math.ceil(TASKS_PER_PREDICTION / (schedule.tasks.length + 1)));
  const meanUs = mean(range(replays), () => replay(schedule, { parallelism, random })) as number;
  return Math.max(floorUs(schedule), meanUs);
}

export function predictUs(schedule: Schedule, parallelism: number): number {
  if (parallelism === schedule.parallelism) return schedule.measuredUs;
  const predictedUs = meanReplayUs(schedule, parallelism);
  // A lucky or unlucky order in the measured run must not make more slots look slower, or fewer look faster.
  return (parallelism > schedule.parallelism ? Math.min : Math.max)(predictedUs, schedule.measuredUs);
}

/** How much longer the run would have been had these vertices taken more time, or less. */
export function effectUs(run: RunTree, changesUs: ReadonlyMap<TreeSpan, number>): number {
  const { parallelism } = run;
  return sum(run.walks, ({ schedule }) =>
    schedule.tasks.some((task) => changesUs.has(task.span))
      ? changeUs(schedule, replay(schedule, { parallelism, changesUs }))
      : 0,
  );
}

const asRun = new WeakMap<Schedule, number>();

/** A replay of the walk as it was can come out longer than the walk, and no change gains what was never spent. */
export function changeUs(schedule: Schedule, changedUs: number): number {
  const asRunUs = asRun.get(schedule) ?? replay(schedule, { parallelism: schedule.parallelism });
  asRun.set(schedule, asRunUs);
  return changedUs < asRunUs ? Math.min(0, changedUs - Math.min(asRunUs, schedule.measuredUs)) : changedUs - asRunUs;
}
