// Spans are handed to the exporters ready-made: a tracer would choose its own ids, sample, and drop links.
import { type HrTime, SpanKind, SpanStatusCode, TraceFlags } from "@opentelemetry/api";
import { type Resource, resourceFromAttributes } from "@opentelemetry/resources";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { SPAN_TYPE, type Span, type SpanBatch, type SpanReference } from "@tfwalk/model";
import { isCall, SCOPE_NAME } from "./conventions.ts";

const instrumentationScope = { name: SCOPE_NAME };

const hrTime = (us: number): HrTime => [Math.floor(us / 1e6), (us % 1e6) * 1000];
const contextOf = ({ traceId, spanId }: SpanReference) => ({ traceId, spanId, traceFlags: TraceFlags.SAMPLED });

function readableSpan(span: Span, resource: Resource): ReadableSpan {
  const { traceId, parentSpanId, error } = span;
  return {
    name: span.name,
    kind: isCall(span) ? SpanKind.CLIENT : SpanKind.INTERNAL,
    spanContext: () => contextOf(span),
    parentSpanContext: parentSpanId ? contextOf({ traceId, spanId: parentSpanId }) : undefined,
    startTime: hrTime(span.startUs),
    endTime: hrTime(span.endUs),
    duration: hrTime(span.endUs - span.startUs),
    status: error === undefined ? { code: SpanStatusCode.UNSET } : { code: SpanStatusCode.ERROR, message: error },
    attributes: { [SPAN_TYPE]: span.type, ...span.attributes },
    links: span.links.map((link) => ({ context: contextOf(link) })),
    events: span.events.map(({ name, timeUs, attributes }) => ({ name, time: hrTime(timeUs), attributes })),
    ended: true,
    resource,
    instrumentationScope,
    droppedAttributesCount: 0,
    droppedEventsCount: 0,
    droppedLinksCount: 0,
  };
}

/** All but the folded spans. The exporters group by the identity of the resource, so equal ones are shared. */
export function readableSpans(batches: readonly SpanBatch[]): ReadableSpan[] {
  const resources = new Map<string, Resource>();
  return batches.flatMap((batch) => {
    const key = JSON.stringify(batch.resource);
    const resource = resources.get(key) ?? resourceFromAttributes(batch.resource);
    resources.set(key, resource);
    return batch.spans.filter((span) => !span.folded).map((span) => readableSpan(span, resource));
  });
}
