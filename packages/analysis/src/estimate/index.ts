export { estimateApply, whosePlan } from "./estimate.ts";
export { type Change, PastTimes } from "./past-times.ts";
export { type Remaining, remainingOf } from "./remaining.ts";
export { changesIn, type TimedPlan, timePlan } from "./timed-plan.ts";
export { usualTimesOf } from "./usual-times.ts";
