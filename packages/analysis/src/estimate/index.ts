export { changesIn, estimateApply } from "./estimate.ts";
export { PastTimes } from "./past-times.ts";
