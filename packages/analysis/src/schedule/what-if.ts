import { mean, range, sum } from "d3-array";
import { randomLcg } from "d3-random";
import { once } from "../run/once.ts";
import type { RunTree } from "../run/run-tree.ts";
import type { TreeSpan } from "../run/span-tree.ts";
import { replay } from "./replay.ts";
import type { Schedule } from "./schedule.ts";

const MAX_REPLAYS = 40;
/** The order of the queue matters less as a graph grows, so a large one is replayed fewer times. */
const TASKS_PER_PREDICTION = 10_000;

/** The length that no setting beats, which is that with a slot for every task. */
export const floorUs = once((schedule: Schedule) =>
  Math.min(schedule.measuredUs, replay(schedule, { parallelism: Infinity })),
);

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

const replayAsRun = once((schedule: Schedule) => replay(schedule, { parallelism: schedule.parallelism }));

/** A replay of the walk as it was can come out longer than the walk, and no change gains what was never spent. */
export function changeUs(schedule: Schedule, changedUs: number): number {
  const asRunUs = replayAsRun(schedule);
  return changedUs < asRunUs ? Math.min(0, changedUs - Math.min(asRunUs, schedule.measuredUs)) : changedUs - asRunUs;
}
