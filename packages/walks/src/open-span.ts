import type { Attributes, Span, SpanType } from "./span.ts";
import type { Assembly, OpenSpan } from "./state.ts";

/** Ids are counted up from the run's, so a replay gives the same ones. */
export function spanIdOf(runId: string, ordinal: number): string {
  const counter = (Number.parseInt(runId.slice(24), 16) + ordinal) >>> 0;
  return runId.slice(16, 24) + counter.toString(16).padStart(8, "0");
}

export function openSpan(
  run: Assembly,
  type: SpanType,
  name: string,
  parent: OpenSpan | undefined,
  startUs: number,
  attributes: Attributes = {},
): OpenSpan {
  const id = spanIdOf(run.runId, run.spanCount++);
  return { id, parent, type, name, startUs, endUs: startUs, line: run.line, attributes };
}

export function extendTo(span: OpenSpan, endUs: number): void {
  if (endUs > span.endUs) span.endUs = endUs;
}

export function markInferred(span: OpenSpan): void {
  span.attributes["terraform.inferred"] = true;
}

export function markUnfinished(span: OpenSpan): void {
  span.attributes["terraform.outcome"] = "unfinished";
}

/** Where work that belongs to no vertex goes. */
export const looseParent = (run: Assembly): OpenSpan => run.walk?.span ?? run.step?.span ?? run.span;

/** Makes the span final. It goes under its nearest ancestor that is still open, which grows to hold it. */
export function send(run: Assembly, open: OpenSpan, changed = false): Span {
  let parent = open.parent;
  while (parent?.sent) parent = parent.parent;
  if (open !== run.span) parent ??= run.span;
  open.sent = true;
  // Jaeger warns of a span with no length.
  extendTo(open, open.startUs + 1);
  if (parent) {
    if (open.startUs < parent.startUs) parent.startUs = open.startUs;
    extendTo(parent, open.endUs);
  }
  open.attributes["terraform.log.line"] = open.line;
  const span: Span = {
    traceId: run.traceId,
    spanId: open.id,
    parentSpanId: parent?.id ?? run.parentSpanId,
    name: open.name,
    type: open.type,
    startUs: open.startUs,
    endUs: open.endUs,
    error: open.error,
    attributes: open.attributes,
    events: [],
    links: [],
  };
  const topLevel = open.type === "vertex" || !parent || parent.type === "walk" || parent.type === "run";
  run.finished.push({ span, topLevel, changed });
  return span;
}
