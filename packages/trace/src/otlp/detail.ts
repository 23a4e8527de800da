// What reports need beyond OTLP, as a side field of a saved request. OTLP readers must ignore unknown fields.
import { gunzipSync, gzipSync } from "node:zlib";
import type { AnyAttributes, AttributeValue, Span, SpanBatch } from "@tfwalk/model";

export const DETAIL_VERSION = 1;
const MAX_DETAIL_BYTES = 32 * 1024 * 1024;

export interface SideField {
  version: number;
  run: string;
  /** A `Detail`, as JSON, gzipped, in base64. */
  detail?: string;
}

/** Spans that differ only in their values share a shape: trace id, type, then the attribute keys. */
export type SpanLayout = [traceId: string, type: string, ...keys: string[]];

export type FoldedRow = [
  /** Its place among all the spans of the request, exported or not. */
  position: number,
  shape: number,
  spanId: string,
  parentSpanId: string,
  name: string,
  /** Since the start of the row before. */
  startDeltaUs: number,
  durationUs: number,
  values: AttributeValue[],
  rest: Partial<Pick<Span, "error" | "events" | "links" | "after" | "movedFrom">>,
];

export interface Detail {
  shapes: SpanLayout[];
  folded: FoldedRow[];
  /** For exported spans, by span id. */
  extras: Record<string, Pick<Span, "after" | "movedFrom" | "plan">>;
}

const nonEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

/** Shapes as a tree with a word at each step, which finds one without building a string for every span. */
interface ShapeNode {
  number?: number;
  next: Map<string, ShapeNode>;
}

function step(node: ShapeNode, word: string): ShapeNode {
  let next = node.next.get(word);
  if (!next) {
    next = { next: new Map() };
    node.next.set(word, next);
  }
  return next;
}

const NOTHING_MORE = {};

function restOf({ error, events, links, after, movedFrom }: Span): FoldedRow[8] {
  if (error === undefined && events.length + links.length === 0 && !movedFrom) return after ? { after } : NOTHING_MORE;
  return { error, events: nonEmpty(events), links: nonEmpty(links), after, movedFrom };
}

export function packDetail({ runId, spans }: SpanBatch): SideField {
  const detail: Detail = { shapes: [], folded: [], extras: {} };
  const shapeTree: ShapeNode = { next: new Map() };
  let previousUs = 0;
  let needed = false;

  for (const [position, span] of spans.entries()) {
    const { after, movedFrom, plan } = span;
    const attributes: AnyAttributes = span.attributes;
    if (!span.folded && !after && !movedFrom && !plan) continue;
    needed = true;
    if (!span.folded) {
      detail.extras[span.spanId] = { after, movedFrom, plan };
      continue;
    }
    let shape = step(step(shapeTree, span.traceId), span.type);
    const values: AttributeValue[] = [];
    for (const key in attributes) {
      const value = attributes[key];
      if (value === undefined) continue;
      shape = step(shape, key);
      values.push(value);
    }
    shape.number ??=
      detail.shapes.push([
        span.traceId,
        span.type,
        ...Object.keys(attributes).filter((key) => attributes[key] !== undefined),
      ]) - 1;
    detail.folded.push([
      position,
      shape.number,
      span.spanId,
      span.parentSpanId ?? "",
      span.name,
      span.startUs - previousUs,
      span.endUs - span.startUs,
      values,
      restOf(span),
    ]);
    previousUs = span.startUs;
  }

  const field: SideField = { version: DETAIL_VERSION, run: runId };
  if (needed) field.detail = gzipSync(JSON.stringify(detail), { level: 1 }).toString("base64");
  return field;
}

/** A side field's `detail`, as JSON that has yet to be checked. */
export const unpackDetail = (detail: string): unknown =>
  JSON.parse(gunzipSync(Buffer.from(detail, "base64"), { maxOutputLength: MAX_DETAIL_BYTES }).toString());
