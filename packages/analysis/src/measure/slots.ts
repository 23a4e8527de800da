// The `-parallelism` to advise.

import { greatest, sum } from "d3-array";
import { once } from "../run/once.ts";
import type { RunTree, WalkTree } from "../run/run-tree.ts";
import { kindOf } from "../run/span-tree.ts";
import { floorUs, meanReplayUs } from "../schedule/what-if.ts";
import type { Measures } from "./measures.ts";
import { floorOf, lacksEdges, predict, stoppedEarly, withWalkLengths } from "./predictions.ts";

const SETTINGS = [2, 4, 6, 10, 15, 20, 30, 40, 50, 75, 100, 150, 200];
/** A replay knows nothing of an API's limits, so advice stays within this multiple of the measured setting. */
const MAX_FACTOR = 5;
/** A saving smaller than the error of the replay is not worth acting on. */
const MIN_SAVING_SHARE = 0.1;

export const mostQueued = (run: RunTree) =>
  greatest(run.walks, ({ schedule }) => schedule.measuredUs - floorUs(schedule));

/** Expressions take cores and not slots, and a log does not say how many cores were free. */
export function isEvaluating({ schedule: { tasks } }: WalkTree): boolean {
  const evaluations = tasks.filter(({ span }) => kindOf(span) === "other");
  return sum(evaluations, (task) => task.parallelUs) > sum(tasks, (task) => task.parallelUs) / 2;
}

/** The smallest setting that gives nearly all that can be gained. */
export const adviseParallelism = once(({ run, durationMs, busyMs, losses }: Measures) => {
  const walk = mostQueued(run);
  if (!walk || !run.traced || lacksEdges(run) || stoppedEarly(run) || isEvaluating(walk)) return undefined;
  const enoughMs = Math.max(busyMs * MIN_SAVING_SHARE, run.coarse ? 3000 : 1000);
  if (durationMs - floorOf(run).runMs < enoughMs) return undefined;
  // The measured run may just have had an unlucky order.
  const usualMs = withWalkLengths(run, (schedule) => meanReplayUs(schedule, run.parallelism)).runMs;
  const options = SETTINGS.filter(
    (each) => each > run.parallelism && each <= Math.max(10, run.parallelism * MAX_FACTOR),
  ).map((parallelism) => ({ parallelism, savingMs: Math.min(durationMs, usualMs) - predict(run, parallelism).runMs }));
  const bestMs = greatest(options, (option) => option.savingMs)?.savingMs ?? 0;
  const least = options.find(({ savingMs }) => savingMs >= enoughMs && savingMs >= bestMs * 0.9);
  return least && { ...least, throttled: losses.some((loss) => loss.throttled) };
});

export type SlotAdvice = ReturnType<typeof adviseParallelism>;
