// Every attribute that tfwalk sets. docs/reference/spans.md says what each means. They are a promise: add, and change none.

import type { ConnectionState } from "./observation.ts";
import type { Step } from "./steps.ts";

export type Tool = "terraform" | "opentofu";
export type Action = "create" | "update" | "delete" | "read" | "import" | "invoke" | "list";
export type LogLevel = "trace" | "debug" | "info";
/** Only the live view has `running`: no such span is stored or sent. */
export type RunResult = "cancellation" | "failure" | "incomplete" | "running" | "success" | "unknown";
export type Outcome = "ok" | "error" | "skipped" | "unfinished";
export type VertexKind = "resource" | "provider" | "expand" | "other";
export type ProviderPhase = "launch" | "schema" | "validate" | "configure";
export type AlertKind = "slow_provider_init" | "stalled" | "state_lock" | "throttled" | "provider_crash";
export type ExceptionType = "provider panic" | "provider exit" | "core panic";

export type AttributeValue = string | number | boolean | string[];

interface OfAnySpan {
  "terraform.log.line": number;
  "terraform.inferred": boolean;
  "terraform.open": boolean;
  "terraform.outcome": Outcome;
  "terraform.last_call.name": string;
  "terraform.last_call.line": number;
  "terraform.last_call.open": boolean;
  "terraform.last_call.inferred": boolean;
  "terraform.folded.count": number;
  "terraform.folded.ms": number;
  /** A parser made the span in giving its run up, after this many events. The run's own spans may yet replace it. */
  "terraform.abandoned.events": number;
}

interface OfRun {
  "terraform.tool": Tool;
  "terraform.version": string;
  "terraform.command": string;
  "terraform.mode": string;
  "terraform.targets": string[];
  "terraform.plugin_cache": boolean;
  "terraform.state.hash": string;
  "terraform.result": RunResult;
  "terraform.parallelism": number;
  "terraform.workspace": string;
  "terraform.unit": string;
  "terraform.unit.after": string[];
  "terraform.hooks.before": string[];
  "terraform.hooks.after": string[];
  "terraform.cycle": string[];
  "terraform.cycle.count": number;
  "terraform.job.command": string;
  "terraform.run.id": string;
  "terraform.log.level": LogLevel;
  "terraform.log.coarse": boolean;
  "terraform.log.overlap": boolean;
  "terraform.log.partial": boolean;
  "terraform.log.nested": boolean;
  "terraform.wrapped": boolean;
  /** With itself and the folded spans, and without continuations. Earlier releases did not give it. */
  "terraform.span.count": number;
  "terraform.span.counted_ids": number;
  "terraform.notes": string[];
  "terraform.lock.holder": string;
  "terraform.lock.holder_inferred": boolean;
  "process.exit.code": number;
}

interface OfWalkOrStep {
  "terraform.walk": string;
  "terraform.critical_path": string[];
  "terraform.suspects": string[];
  "terraform.step": Step;
  "terraform.backend": string;
  "terraform.variable": string;
  "terraform.graph.vertices": number;
  "terraform.graph.edges": number;
  "terraform.graph.transform": string;
  "terraform.graph.transform_ms": number;
  "terraform.graph.open_transform": string;
}

interface OfVertex {
  "terraform.vertex.kind": VertexKind;
  "terraform.vertex.name": string;
  "terraform.queued_ms": number;
  "terraform.saving_ms": number;
  "terraform.deferred": "dependency" | "unknown_config";
  "terraform.replace_triggered_by": string;
  "terraform.changed_attributes": string[];
  "terraform.one_of": string[];
  "code.file.path": string;
  "code.line.number": number;
  "terraform.polls": number;
  "terraform.address": string;
  "terraform.resource.type": string;
  "terraform.module": string;
  "terraform.action": Action;
  "terraform.triggers_actions": boolean;
  "terraform.blocked": string[];
  "terraform.blocked.count": number;
}

interface OfProvider {
  "terraform.provider": string;
  "terraform.provider.alias": string;
  "terraform.provider.version": string;
  "terraform.provider.phase": ProviderPhase;
}

interface OfCall {
  "rpc.system.name": "grpc";
  "rpc.method": string;
  "http.request.method": string;
  "http.request.resend_count": number;
  "http.response.status_code": number;
  "server.address": string;
  "error.type": string;
  "terraform.throttled": boolean;
  "terraform.backoff_ms": number;
  "terraform.request.id": string;
  "terraform.request.repeats": "url" | "page";
  "terraform.response.reason": string;
}

/** Of a run, a process, or one of a run's events. */
interface OfUsage {
  "terraform.usage.cpu_ms": number;
  "terraform.usage.waited_ms": number;
  "terraform.usage.bound_ms": number;
  "terraform.usage.duration_ms": number;
  "terraform.usage.memory_bytes": number;
  "terraform.usage.private_bytes": number;
  "terraform.usage.memory_limit_bytes": number;
  "terraform.usage.memory_kills": number;
  "terraform.usage.cores": number;
  "terraform.usage.quota": boolean;
  "terraform.usage.tunes_gc": boolean;
  "terraform.connection.state": ConnectionState;
  "network.peer.address": string;
  "network.peer.port": number;
  "process.executable.name": string;
  "terraform.process.id": string;
  "terraform.process.candidates": string[];
}

interface OfEvent {
  "exception.type": ExceptionType;
  "exception.message": string;
  "exception.stacktrace": string;
  "terraform.silence_ms": number;
  "terraform.quote.text": string;
  "terraform.quote.speaker": "provider" | "provisioner" | "terraform";
  "terraform.quote.place": "before_silence" | "after_silence" | "repeated" | "lock_wait" | "alone";
  "terraform.quote.duration_ms": number;
  "terraform.quote.count": number;
  "terraform.quote.severe": boolean;
  "terraform.pause_ms": number;
  "terraform.alert": AlertKind;
  "terraform.alert.summary": string;
  "terraform.alert.vertex": string;
  "terraform.alert.call": string;
  "terraform.alert.threshold_ms": number;
}

type Known = OfAnySpan & OfRun & OfWalkOrStep & OfVertex & OfProvider & OfCall & OfUsage & OfEvent;

export type AttributeName = keyof Known;

/** Of a span or of one of its events. What a later release stored may hold others, which are passed on unread. */
export type Attributes = { [Name in AttributeName]?: Known[Name] };

/** The names whose values are of this type. */
export type NameOf<Value> = { [Name in AttributeName]: Known[Name] extends Value ? Name : never }[AttributeName];

export const RESOURCE_NAMES = [
  "service.name",
  "host.name",
  "terraform.workspace",
  "terraform.run.id",
  "terraform.project",
  "terraform.job.id",
  "cicd.pipeline.name",
  "cicd.pipeline.run.id",
  "cicd.pipeline.run.url.full",
  "cicd.pipeline.task.name",
  "cicd.pipeline.task.run.url.full",
  "vcs.repository.url.full",
  "vcs.repository.name",
  "vcs.owner.name",
  "terraform.default_branch",
  "vcs.ref.head.name",
  "vcs.ref.head.revision",
  "vcs.change.id",
] as const;
type ResourceName = (typeof RESOURCE_NAMES)[number];

/** What all the spans of a run share. It also holds the user's own attributes, which no code reads by name. */
export type ResourceAttributes = { [Name in ResourceName]?: AttributeValue };

/** Either of those, for code that passes attributes on without knowing them. */
export type AnyAttributes = Readonly<Record<string, AttributeValue | undefined>>;
