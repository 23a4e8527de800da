// For a live source that is made elsewhere.
export { describeGraph } from "./describe.ts";
export { joinSpans } from "./join-spans.ts";
export { unsentOf } from "./spans.ts";
export { type HeldPartition, type Publication, RunTracker } from "./tracker.ts";
export { lockHolder, viewOf, withoutHolder } from "./view.ts";
