export { collectRuns, MAX_SPANS, tooManySpans } from "./collect.ts";
export { coveredUs, type Interval, lengthOf, levels, merge, overlapUs, subtract, toMs } from "./intervals.ts";
export { lazily } from "./once.ts";
export {
  callLinesOf,
  commandOf,
  isBadResult,
  isRunning,
  jobIdOf,
  promptMs,
  type RunTree,
  resourceText,
  spanRefOf,
  unitOf,
} from "./run-tree.ts";
