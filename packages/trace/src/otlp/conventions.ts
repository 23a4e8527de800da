// The numbers are OTLP's own, which differ from the API's for a span's kind.
import type { Span, SpanType } from "@tfwalk/model";

export const SCOPE_NAME = "tfwalk";
export const STATUS_ERROR = 2;

const KIND_INTERNAL = 1;
const KIND_CLIENT = 3;

const IS_CALL: Record<SpanType, boolean> = {
  job: false,
  run: false,
  walk: false,
  vertex: false,
  step: false,
  provider_init: false,
  provider_phase: false,
  rpc: true,
  http: true,
  process: false,
  continuation: false,
};

/** A type from a later release is not one. */
export const isCall = (span: Span): boolean => IS_CALL[span.type] === true;
export const spanKind = (span: Span): number => (isCall(span) ? KIND_CLIENT : KIND_INTERNAL);
