export type { PastRun } from "./past-run.ts";
export { USUAL_RUNS, type Usual, usualOf } from "./usual.ts";
