export { LOOK_BACK_RUNS, membersFor, standingOf } from "./baseline.ts";
export { diffOfDigests, diffWithBaseline, type NamedRun } from "./diffs.ts";
export type { PastRun, Series } from "./past-run.ts";
export { renderTrends, seriesName } from "./render.ts";
export { newSlowdown, type Told } from "./slowdown.ts";
export { trendOf } from "./trend.ts";
export { TRENDS_VERSION } from "./trend-types.ts";
