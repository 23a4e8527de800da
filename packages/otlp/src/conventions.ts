// The numbers are OTLP's own, which differ from the API's for a span's kind.
import type { Span } from "@tfwalk/model";

export const SCOPE_NAME = "tfwalk";
export const SPAN_TYPE = "terraform.span.type";
export const STATUS_ERROR = 2;

const KIND_INTERNAL = 1;
const KIND_CLIENT = 3;

export const isCall = (span: Span): boolean => span.type === "rpc" || span.type === "http";
export const spanKind = (span: Span): number => (isCall(span) ? KIND_CLIENT : KIND_INTERNAL);
