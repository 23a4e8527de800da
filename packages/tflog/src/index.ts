export { isLogEvent } from "./check-event.ts";
export type { RunDestination } from "./destination.ts";
export type {
  Caveat,
  EventOf,
  LogEvent,
  Moment,
  ProviderCall,
  RunEnd,
  Stage,
  StepKind,
} from "./events.ts";
export { UnreadableLogError } from "./limits.ts";
export { LogReader, type ReaderSnapshot } from "./reader.ts";
export type { ReaderOptions, ReaderStats, RunEvents } from "./reader-types.ts";
export { secretsOf } from "./scrub/known-secrets.ts";
export { checkTimezone } from "./zone.ts";
