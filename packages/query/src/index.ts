export { ask, type SourceOptions, withLocalHistory } from "./ask.ts";
export { getJson } from "./client.ts";
export { takeInSavedTraces } from "./local-history.ts";
export { checked, type Given, QueryError, type Question, refusalOf } from "./question.ts";
export { RUNS } from "./runs.ts";
export { storedSpans } from "./spans.ts";
