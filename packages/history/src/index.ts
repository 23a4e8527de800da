export { type History, type HistoryOptions, openHistory } from "./history.ts";
export { LookupError } from "./read/runs.ts";
export type * from "./types.ts";
