export type { RunDestination } from "./destination.ts";
export type { Task } from "./events/backend-events.ts";
export type {
  Caveat,
  EventOf,
  LogEvent,
  Moment,
  ProviderCall,
  RunEnd,
  Stage,
  StepKind,
} from "./events/events.ts";
export { isLogEvent } from "./events/kinds.ts";
export { UnreadableLogError } from "./limits.ts";
export { LogReader, type ReaderSnapshot } from "./reader.ts";
export type { ReaderOptions, ReaderStats, RunEvents } from "./reader-types.ts";
export { fileIdentityOf } from "./runs/run-id.ts";
export { checkTimezone, MACHINE_ZONE } from "./runs/zone.ts";
export { type KnownSecret, secretsOf } from "./scrub/known-secrets.ts";
export { strictSpan } from "./scrub/strict-spans.ts";
