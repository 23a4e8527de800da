export { changesIn, estimateApply } from "./estimate.ts";
export { type Change, PastTimes } from "./past-times.ts";
