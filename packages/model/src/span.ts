import type { Action, Attributes, ResourceAttributes } from "./attributes.ts";
import type { StateUsed } from "./expected.ts";

export type SpanType =
  | "job"
  | "run"
  | "walk"
  | "vertex"
  | "step"
  | "provider_init"
  | "provider_phase"
  | "rpc"
  | "http"
  | "process"
  | "continuation";

export interface SpanEvent {
  name: string;
  timeUs: number;
  attributes: Attributes;
}

export interface SpanReference {
  traceId: string;
  spanId: string;
}

/** A change, a provider's start or, with no name, a point that only passes the order of others on. */
export interface PlannedStep {
  name: string;
  /** Only a change has one. A replacement is a `delete` and a `create`. */
  action?: Action;
  provider?: string;
  /** The indexes of the earlier steps that it waits for. */
  after: number[];
}

export const SPAN_TYPE = "terraform.span.type";

/** A finished span. Times are whole microseconds since the Unix epoch; docs/reference/spans.md lists the attributes. */
export interface Span extends SpanReference {
  parentSpanId?: string;
  name: string;
  /** Exported as the attribute `terraform.span.type`. */
  type: SpanType;
  startUs: number;
  endUs: number;
  /** The status message. A span that has one has status ERROR. */
  error?: string;
  attributes: Attributes;
  events: SpanEvent[];
  links: SpanReference[];

  // The rest is for reports and metrics. Saved traces keep it; no backend is sent it.

  /** On a vertex: the span ids of the vertices that it directly waited on, in the same graph. */
  after?: string[];
  /** On a plan's run: what its apply would do. */
  plan?: PlannedStep[];
  /** Counted on its parent instead of being exported. */
  folded?: true;
  /** Its real trace and parent, where it was moved to a continuation trace. */
  movedFrom?: { traceId: string; parentSpanId: string };
}

/** Spans of one run, with the resource attributes that they share. A job's span comes alone, with its id as `runId`. */
export interface SpanBatch {
  runId: string;
  resource: ResourceAttributes;
  spans: Span[];
  /** From a parser, for the stage that looks up what is expected of the run. It is not stored. */
  used?: StateUsed;
}

/** A plan that failed or was cut short has nothing to apply. */
export const mayBeApplied = ({ "terraform.result": result }: Attributes): boolean =>
  result === "success" || result === "unknown";

export const stepsToApply = ({ attributes, plan }: Pick<Span, "attributes" | "plan">): PlannedStep[] | undefined =>
  mayBeApplied(attributes) ? plan : undefined;
