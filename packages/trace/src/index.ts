export { unsentSpans } from "./open-spans.ts";
export {
  type Advance,
  abandon,
  advance,
  clockOf,
  EventGapError,
  noteExpected,
  openWorkOf,
  type RunSettings,
  startRun,
  stateHashOf,
  stateUsedBy,
  type TracedRun,
} from "./run.ts";
export { Tracer } from "./tracer.ts";
