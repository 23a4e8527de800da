export { ask, type SourceOptions, withLocalHistory } from "./ask.ts";
export { BASELINE } from "./baseline.ts";
export { getJson } from "./client.ts";
export { askBaseline, DIFF } from "./diff.ts";
export { takeInSavedTraces } from "./local-history.ts";
export { checked, type Given, QueryError, type Question, refusalOf } from "./question.ts";
export { RUNS } from "./runs.ts";
export { storedSpans } from "./spans.ts";
export { TREND_WINDOW_MS, TRENDS } from "./trends.ts";
