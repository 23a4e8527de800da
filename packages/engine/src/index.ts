export {
  type Advance,
  abandon,
  advance,
  clockOf,
  EventGapError,
  openWorkOf,
  type Run,
  type RunSettings,
  startRun,
} from "./run.ts";
export { restoreRun, saveRun } from "./saved-run.ts";
export { Tracer } from "./tracer.ts";
