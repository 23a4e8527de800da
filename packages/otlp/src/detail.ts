// What reports need beyond OTLP, as a side field of a saved request. OTLP readers must ignore unknown fields.
import { gzipSync } from "node:zlib";
import type { AttributeValue, Span, SpanBatch } from "@tfwalk/walks";

export const DETAIL_VERSION = 1;

export interface SideField {
  version: number;
  run: string;
  /** A `Detail`, as JSON, gzipped, in base64. */
  detail?: string;
}

/** Spans that differ only in their values share a shape: trace id, type, then the attribute keys. */
export type Shape = [traceId: string, type: string, ...keys: string[]];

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
  shapes: Shape[];
  folded: FoldedRow[];
  /** For exported spans, by span id. */
  extras: Record<string, Pick<Span, "after" | "movedFrom">>;
}

const nonEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

export function packDetail({ runId, spans }: SpanBatch): SideField {
  const detail: Detail = { shapes: [], folded: [], extras: {} };
  const shapeNumbers = new Map<string, number>();
  let previousUs = 0;
  let needed = false;

  for (const [position, span] of spans.entries()) {
    const { after, movedFrom, attributes } = span;
    if (!span.folded && !after && !movedFrom) continue;
    needed = true;
    if (!span.folded) {
      detail.extras[span.spanId] = { after, movedFrom };
      continue;
    }
    const keys = Object.keys(attributes).filter((key) => attributes[key] !== undefined);
    const signature = `${span.traceId}${span.type}\n${keys.join("\n")}`;
    let shape = shapeNumbers.get(signature);
    if (shape === undefined) {
      shape = detail.shapes.push([span.traceId, span.type, ...keys]) - 1;
      shapeNumbers.set(signature, shape);
    }
    detail.folded.push([
      position,
      shape,
      span.spanId,
      span.parentSpanId ?? "",
      span.name,
      span.startUs - previousUs,
      span.endUs - span.startUs,
      keys.map((key) => attributes[key] as AttributeValue),
      { error: span.error, events: nonEmpty(span.events), links: nonEmpty(span.links), after, movedFrom },
    ]);
    previousUs = span.startUs;
  }

  const field: SideField = { version: DETAIL_VERSION, run: runId };
  if (needed) field.detail = gzipSync(JSON.stringify(detail), { level: 1 }).toString("base64");
  return field;
}
