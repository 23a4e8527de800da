export type { ApplyGraph, ApplyProgress } from "./apply-progress.ts";
export { isRetry, isThrottled, isWasted, pauseStartUs } from "./attempt.ts";
export type {
  Action,
  AlertKind,
  AnyAttributes,
  AttributeName,
  Attributes,
  AttributeValue,
  ExceptionType,
  LogLevel,
  NameOf,
  Outcome,
  ProviderPhase,
  ResourceAttributes,
  RunResult,
  Tool,
  VertexKind,
} from "./attributes.ts";
export { BUILD } from "./build.ts";
export type { RunContext, RunOrigin } from "./context.ts";
export {
  findAwaited,
  findCriticalPath,
  isPathStep,
  type PathEdges,
  type PathVertex,
  pathVertexOf,
  releasedUs,
} from "./critical-path.ts";
export { DAY_MS, formatDuration, formatElapsed } from "./duration.ts";
export { ignoreLaterKind } from "./exhaustive.ts";
export { commonProject, isResourceName, labelName, ownAttributes, projectBelow } from "./identity.ts";
export { isErrand, isOperationCommand, type JobEnd, type JobProgress, jobResult, PAUSE_EVENT } from "./job.ts";
export { describeHolder, type LockHolder, nameHolder, shortId } from "./lock-holder.ts";
export {
  alternatives,
  type Command,
  type ConnectionState,
  describeWait,
  formatPeer,
  isAtMemoryKill,
  isLauncher,
  isShell,
  type Machine,
  type Observation,
  type ObservationOf,
  RUNS_PROGRAMS,
  type StuckConnection,
  type Wait,
} from "./observation.ts";
export { isPromptStep, promptUs, waitUs } from "./prompt.ts";
export type { Sink } from "./sink.ts";
export type { PlannedStep, Span, SpanBatch, SpanEvent, SpanReference, SpanType } from "./span.ts";
export { mayBeApplied, SPAN_TYPE, stepsToApply } from "./span.ts";
export { isSuperseded, spanIdOf } from "./span-id.ts";
export { STEP_PARTS, type Step, type StepPart, stepFacts } from "./steps.ts";
export { ciUrlOf, TRACE_ID_MARK, traceLink, webLink } from "./trace-link.ts";
export { changesResources } from "./walk.ts";
