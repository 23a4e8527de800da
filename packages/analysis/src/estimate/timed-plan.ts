// A plan's steps, each with the time that history gives it. It is plain data, so it can pass between threads.
import { parseName } from "@tfwalk/log/names";
import type { PlannedStep } from "@tfwalk/model";
import type { Basis } from "./estimate-types.ts";
import { agreeing, type Change, type Past, type PastTimes, spreadOf, typicalOf } from "./past-times.ts";

/** Of the logarithm of what Terraform takes to start itself and its providers. */
export const START_SPREAD = 0.45;

/** Its times are those of a `ChangeTime`, and are zero for a change with no history. */
export interface TimedStep extends PlannedStep {
  ms: number;
  ownMs: number;
  turnMs: number;
  waitMs: number;
  basis?: Basis;
  samples: number;
  /** The standard deviation of the logarithm of its time. */
  spread: number;
  /** Instances of a block that goes by its type will all be off by about as much. They share this. */
  errsWith?: string;
}

export interface TimedPlan {
  steps: TimedStep[];
  /** How much the times of one apply vary together, as a spread. */
  together: number;
  saveMs: number;
}

export const changesIn = (steps: PlannedStep[]): Change[] =>
  steps.flatMap(({ name, action }) => (action ? { name, action } : []));

export const isUnknown = ({ action, basis }: TimedStep): boolean => action !== undefined && basis === undefined;

/** `startsMs` has the providers' starts that are known better than from history. */
export function timePlan(planned: PlannedStep[], history: PastTimes, startsMs?: Map<string, number>): TimedPlan {
  const { alone, together } = history.spread();
  // Thousands of instances may go by one past.
  const known = new Map<unknown, Omit<TimedStep, keyof PlannedStep>>();
  function timeOf(past: Past) {
    const times = agreeing(past);
    const time = { ...typicalOf(times), basis: past.basis, samples: times.length, spread: spreadOf(times, alone) };
    known.set(past.times, time);
    return time;
  }
  const steps = planned.map((given, index): TimedStep => {
    // A saved trace can hold anything, and a cycle would never end.
    const step = { ...given, after: given.after.filter((at) => Number.isInteger(at) && at >= 0 && at < index) };
    const { name, action } = step;
    const past = action && history.of({ name, action });
    if (!past) {
      const ms = action ? 0 : (startsMs?.get(name) ?? history.startMs(name) ?? 0);
      return { ...step, ms, ownMs: 0, turnMs: 0, waitMs: 0, samples: 0, spread: START_SPREAD };
    }
    const { basis } = past;
    const errsWith = basis === "project" || basis === "all" ? `${action} ${parseName(name).block}` : undefined;
    return { ...step, ...(known.get(past.times) ?? timeOf(past)), errsWith };
  });
  return { steps, together, saveMs: history.saveMs };
}
