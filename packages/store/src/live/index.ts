// For a live source that is made elsewhere.
export { describeGraph } from "./describe.ts";
export { HeardRuns, type HeldPartition, type Told } from "./heard-runs.ts";
export { joinSpans, unsentOf } from "./spans.ts";
export { lockHolder, viewOf, withoutHolder } from "./view.ts";
