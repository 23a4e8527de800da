import {
  type AttributeValue,
  type ResourceAttributes,
  SPAN_TYPE,
  type Span,
  type SpanBatch,
  type SpanType,
} from "@tfwalk/model";
import { STATUS_ERROR } from "./conventions.ts";
import { DETAIL_VERSION, type Detail, unpackDetail } from "./detail.ts";
import {
  checked,
  detailSchema,
  type KeyValues,
  type OtlpSpan,
  requestSchema,
  sideFieldSchema,
} from "./request-schema.ts";

/** Assigned to an object, this key would replace its prototype. */
const PROTOTYPE = "__proto__";

function plainOf({ value }: KeyValues[number]): AttributeValue | undefined {
  const number = value.intValue ?? value.doubleValue;
  const strings = value.arrayValue?.values.map((item) => item.stringValue ?? "");
  return value.stringValue ?? value.boolValue ?? (number === undefined ? strings : Number(number));
}

function attributesOf(keyValues: KeyValues, except?: string): Record<string, AttributeValue> {
  const attributes: Record<string, AttributeValue> = {};
  for (const pair of keyValues) {
    const plain = plainOf(pair);
    if (plain !== undefined && pair.key !== except && pair.key !== PROTOTYPE) attributes[pair.key] = plain;
  }
  return attributes;
}

/** Nothing for a span of another program: a Collector's file may hold any. */
function spanOf(source: OtlpSpan): Span[] {
  const type = source.attributes.findLast(({ key }) => key === SPAN_TYPE)?.value.stringValue;
  if (type === undefined) return [];
  if (source.endTimeUnixNano < source.startTimeUnixNano) throw new Error(`span ${source.spanId} ends before it starts`);
  const span: Span = {
    traceId: source.traceId,
    spanId: source.spanId,
    name: source.name,
    type: type as SpanType,
    startUs: source.startTimeUnixNano,
    endUs: source.endTimeUnixNano,
    attributes: attributesOf(source.attributes, SPAN_TYPE),
    events: source.events.map((event) => ({
      name: event.name,
      timeUs: event.timeUnixNano,
      attributes: attributesOf(event.attributes),
    })),
    links: source.links,
  };
  if (source.parentSpanId) span.parentSpanId = source.parentSpanId;
  const { code, message = "" } = source.status;
  if (code === STATUS_ERROR || code === "STATUS_CODE_ERROR") span.error = message;
  return [span];
}

function withDetail(exported: Span[], { shapes, folded, extras }: Detail): Span[] {
  for (const span of exported) Object.assign(span, extras[span.spanId]);
  const spans: Span[] = [];
  let taken = 0;
  let startUs = 0;
  // Not as a list, which would take an iterator for each row.
  folded.forEach(
    ({
      0: position,
      1: shapeNumber,
      2: spanId,
      3: parentSpanId,
      4: name,
      5: startDeltaUs,
      6: durationUs,
      7: values,
      8: rest,
    }) => {
      while (spans.length < position && taken < exported.length) spans.push(exported[taken++] as Span);
      const shape = shapes[shapeNumber];
      if (shape?.length !== values.length + 2) throw new Error(`folded span ${spanId} does not fit its shape`);
      startUs += startDeltaUs;
      const attributes: Record<string, AttributeValue> = {};
      values.forEach((value, index) => {
        if (shape[index + 2] !== PROTOTYPE) attributes[shape[index + 2] as string] = value;
      });
      spans.push({
        traceId: shape[0],
        spanId,
        parentSpanId: parentSpanId || undefined,
        name,
        type: shape[1] as SpanType,
        startUs,
        endUs: startUs + durationUs,
        error: rest.error,
        attributes,
        events: rest.events ?? [],
        links: rest.links ?? [],
        after: rest.after,
        movedFrom: rest.movedFrom,
        folded: true,
      });
    },
  );
  return spans.concat(exported.slice(taken));
}

/** Without the side field, a span's run is the one that it names, or else its trace. */
function byRun(resource: ResourceAttributes, spans: Span[]): SpanBatch[] {
  const batches = new Map<string, SpanBatch>();
  for (const span of spans) {
    const runId = String(resource["terraform.run.id"] ?? span.traceId);
    const batch: SpanBatch = batches.get(runId) ?? { runId, resource, spans: [] };
    batches.set(runId, batch);
    batch.spans.push(span);
  }
  return [...batches.values()];
}

/** The spans of one export request, given as parsed JSON. Throws an error that names what is wrong with it. */
export function decodeRequest(json: unknown, isOwn: boolean): SpanBatch[] {
  const request = checked(requestSchema, json);
  const groups = request.resourceSpans.map((group) => ({
    resource: attributesOf(group.resource.attributes),
    spans: group.scopeSpans.flatMap((scope) => scope.spans.flatMap(spanOf)),
  }));
  const [only] = groups;
  if (!request.tfwalk || !only || groups.length > 1) {
    return groups.flatMap(({ resource, spans }) => byRun(resource, spans));
  }

  if (request.tfwalk.version > DETAIL_VERSION) {
    throw new Error(`it has format ${request.tfwalk.version}, from a later tfwalk; this one reads ${DETAIL_VERSION}`);
  }
  const { run: runId, detail } = checked(sideFieldSchema, request.tfwalk);
  if (detail === undefined) return [{ runId, ...only }];
  const unpacked = unpackDetail(detail);
  const spans = withDetail(only.spans, isOwn ? (unpacked as Detail) : checked(detailSchema(), unpacked));
  return [{ runId, resource: only.resource, spans }];
}
