export type { RunProgress, WaitingSpans } from "./progress.ts";
export type { Backlog, SentRecord, WaitingRecord, WaitingRun } from "./records.ts";
export type { Waiting } from "./waiting.ts";
