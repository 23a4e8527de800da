export type * from "@tfwalk/model/stored-run";
export { setAsideFiles } from "./database/sqlite/set-aside.ts";
export { storable } from "./database/text.ts";
export { type History, type HistoryOptions, type HistoryReader, openHistory } from "./history.ts";
export type { IdInUse, Owner, OwnerChange } from "./owners.ts";
export type { StoredCommand } from "./read/jobs.ts";
export { LookupError } from "./read/runs.ts";
export { removeRuns } from "./spool/remove-runs.ts";
export { hashOfToken, type StoredToken } from "./tokens.ts";
