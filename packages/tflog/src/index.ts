export type { Action, Caveat, EventOf, LogEvent, LogLevel, Moment, RunEnd, Stage, StepKind, Tool } from "./events.ts";
export type { ReaderOptions, ReaderStats, RunEvents } from "./reader-types.ts";
