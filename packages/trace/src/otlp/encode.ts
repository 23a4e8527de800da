// OTLP/JSON, written straight as text, so that tracing to a file loads no SDK and builds no second tree of objects.
import {
  type AnyAttributes,
  type AttributeValue,
  SPAN_TYPE,
  type Span,
  type SpanBatch,
  type SpanEvent,
} from "@tfwalk/model";
import { SCOPE_NAME, STATUS_ERROR, spanKind } from "./conventions.ts";
import { packDetail } from "./detail.ts";

/** The Collector's file receiver cuts a line at 1 MiB, and the side field needs room too. */
const MAX_LINE_CHARACTERS = 512 * 1024;
const MAX_LINE_SPANS = 2000;

const quote = JSON.stringify;

function anyValue(value: AttributeValue): string {
  if (typeof value === "string") return `{"stringValue":${quote(value)}}`;
  if (typeof value === "boolean") return `{"boolValue":${value}}`;
  if (typeof value !== "number") return `{"arrayValue":{"values":[${value.map(anyValue).join(",")}]}}`;
  if (Number.isSafeInteger(value)) return `{"intValue":"${value}"}`;
  return `{"doubleValue":${Number.isFinite(value) ? value : `"${value}"`}}`;
}

function keyValues(attributes: AnyAttributes, first = ""): string {
  let text = first;
  for (const key in attributes) {
    const value = attributes[key];
    if (value !== undefined) text += `${text && ","}{"key":${quote(key)},"value":${anyValue(value)}}`;
  }
  return `[${text}]`;
}

const nanoseconds = (us: number): string => (us === 0 ? '"0"' : `"${us}000"`);

const eventJson = (event: SpanEvent): string =>
  `{"timeUnixNano":${nanoseconds(event.timeUs)},"name":${quote(event.name)},"attributes":${keyValues(event.attributes)}}`;

function spanJson(span: Span): string {
  let text = `{"traceId":"${span.traceId}","spanId":"${span.spanId}"`;
  if (span.parentSpanId) text += `,"parentSpanId":"${span.parentSpanId}"`;
  text += `,"name":${quote(span.name)},"kind":${spanKind(span)}`;
  text += `,"startTimeUnixNano":${nanoseconds(span.startUs)},"endTimeUnixNano":${nanoseconds(span.endUs)}`;
  text += `,"attributes":${keyValues(span.attributes, `{"key":"${SPAN_TYPE}","value":${anyValue(span.type)}}`)}`;
  if (span.events.length > 0) text += `,"events":[${span.events.map(eventJson).join(",")}]`;
  if (span.links.length > 0) {
    text += `,"links":[${span.links.map((link) => `{"traceId":"${link.traceId}","spanId":"${link.spanId}"}`).join(",")}]`;
  }
  const status = span.error === undefined ? "" : `"code":${STATUS_ERROR},"message":${quote(span.error)}`;
  return `${text},"status":{${status}}}`;
}

function requestLine(batch: SpanBatch, exported: string[]): string {
  const scopeSpans = `{"scope":{"name":"${SCOPE_NAME}"},"spans":[${exported.join(",")}]}`;
  const resourceSpans = `{"resource":{"attributes":${keyValues(batch.resource)}},"scopeSpans":[${scopeSpans}]}`;
  return `{"resourceSpans":[${resourceSpans}],"tfwalk":${quote(packDetail(batch))}}\n`;
}

/** Export requests, each on a line of its own that ends with a newline. Folded spans are only in the side field. */
export function* encodeLines(batch: SpanBatch): Generator<string> {
  let exported: string[] = [];
  let characters = 0;
  let from = 0;
  for (const [index, span] of batch.spans.entries()) {
    if (!span.folded) {
      const text = spanJson(span);
      exported.push(text);
      characters += text.length;
    }
    const to = index + 1;
    if (to < batch.spans.length && characters < MAX_LINE_CHARACTERS && to - from < MAX_LINE_SPANS) continue;
    yield requestLine({ ...batch, spans: batch.spans.slice(from, to) }, exported);
    exported = [];
    characters = 0;
    from = to;
  }
}
