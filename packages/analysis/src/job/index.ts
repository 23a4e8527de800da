export type { JobEvidence } from "./evidence.ts";
export { isAuxiliary, isOperation, type Job, jobOf, projectOf, type RunsOrigin, resultOf, withinRuns } from "./job.ts";
export { isOrderInferred, orderOf } from "./order.ts";
export { type Pause, pathOf, stepsOfPath, timesIn } from "./path.ts";
export { replayJob } from "./replay.ts";
