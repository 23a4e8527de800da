// How long a live apply has left.
import { parseName } from "@tfwalk/log/names";
import type { ApplyProgress } from "@tfwalk/model";
import { median, rollup } from "d3-array";
import { costMsOf } from "./past-times.ts";
import { replayLengths } from "./replays.ts";
import { isUnknown, type TimedPlan, type TimedStep } from "./timed-plan.ts";

/** It is worked out every second, for every live run. A large graph evens out its own chance. */
const STEPS_REPLAYED = 4000;
const MAX_REPLAYS = 31;
/** So many changes of a kind show the pace of this apply. */
const PACE_SAMPLES = 3;

export interface Remaining {
  ms: number;
  /** How many of the changes that are left have no history, and count as nothing. */
  unknown: number;
}

const actionAndType = ({ name, action }: TimedStep): string => `${action} ${parseName(name).resourceType}`;

/** By type and action: how many times their usual time the latest changes took. */
function pacesOf(steps: TimedStep[], { latest }: ApplyProgress): Map<string, number> {
  const timed = latest.flatMap(([index, ms]) => {
    const step = steps[index];
    return step?.basis ? { kind: actionAndType(step), pace: (ms + 1) / (costMsOf(step) + step.waitMs + 1) } : [];
  });
  return rollup(
    timed,
    (alike) => (alike.length >= PACE_SAMPLES ? (median(alike, ({ pace }) => pace) as number) : 1),
    ({ kind }) => kind,
  );
}

/** Nothing if no change that is left has any history. */
export function remainingOf(plan: TimedPlan, progress: ApplyProgress): Remaining | undefined {
  const { steps } = plan;
  const isDone = (index: number) => progress.done[index] === "1";
  const left = steps.filter(({ action }, index) => action && !isDone(index));
  const unknown = left.filter(isUnknown).length;
  if (unknown === left.length && (unknown > 0 || !steps.some(({ basis }) => basis))) return undefined;
  const [open, byKind] = [new Map(progress.open), pacesOf(steps, progress)];
  const paces = byKind.size > 0 ? steps.map((step, at) => (isDone(at) ? 1 : byKind.get(actionAndType(step)))) : [];
  const lengthsMs = replayLengths(plan, {
    parallelism: progress.parallelism,
    replays: Math.max(1, Math.min(MAX_REPLAYS, Math.floor(STEPS_REPLAYED / steps.length))),
    standing: { isDone, openMs: (index) => open.get(index), pace: (index) => paces[index] ?? 1 },
  });
  return { ms: Math.max(0, Math.round(median(lengthsMs) ?? 0)), unknown };
}
