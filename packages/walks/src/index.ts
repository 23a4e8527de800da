export type { CallSummary, OpenInit, OpenWork, ProviderPhase, WorkingVertex } from "./open-work.ts";
export type { Attributes, AttributeValue, Span, SpanBatch, SpanEvent, SpanReference, SpanType } from "./span.ts";
