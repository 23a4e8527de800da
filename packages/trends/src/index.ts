export { diffOfDigests, diffWithBaseline, type NamedRun } from "./diffs.ts";
export { NO_PROJECT, type PastRun } from "./past-run.ts";
export { renderTrends, seriesName } from "./render.ts";
export { type NewSlowdown, newSlowdown, type Told } from "./slowdown.ts";
export { LOOK_BACK_RUNS, membersFor } from "./standing.ts";
export { trendOf } from "./trend.ts";
export { TRENDS_VERSION } from "./trend-types.ts";
