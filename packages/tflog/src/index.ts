export { isLogEvent } from "./check-event.ts";
export type {
  Action,
  Caveat,
  EventOf,
  LogEvent,
  LogLevel,
  Moment,
  ProviderCall,
  RunEnd,
  Stage,
  StepKind,
  Tool,
} from "./events.ts";
export { UnreadableLogError } from "./limits.ts";
export { LogReader, type ReaderSnapshot } from "./reader.ts";
export type { ReaderOptions, ReaderStats, RunEvents } from "./reader-types.ts";
export { secretsOf } from "./scrub/known-secrets.ts";
export { checkTimezone } from "./zone.ts";
