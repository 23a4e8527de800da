export { LOOK_BACK_RUNS, standingOf } from "./baseline.ts";
export { diffOfDigests, diffWithBaseline } from "./diffs.ts";
export type { PastRun, Series } from "./past-run.ts";
export { renderTrends, seriesName } from "./render.ts";
export { lastingSlowdown } from "./slowdown.ts";
export { trendOf } from "./trend.ts";
export { TRENDS_VERSION } from "./trend-types.ts";
