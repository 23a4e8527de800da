import { type Attributes, type Span, type SpanType, spanIdOf } from "@tfwalk/model";
import { takeChildren } from "../machine/children.ts";
import type { Assembly } from "../state.ts";
import { nextSpanId } from "./span-ids.ts";
import type { Finished, OpenSpan, Spans } from "./state.ts";

export const startSpans = (ids: Pick<Spans, "runId" | "traceId" | "parentSpanId">): Spans => ({
  ...ids,
  root: { id: spanIdOf(ids.runId, "run", 0, 0), type: "run", name: "", startUs: 0, endUs: 0, line: 1, attributes: {} },
  opened: new Map(),
  firstCountedLine: 0,
  finished: [],
});

export function openSpan(
  assembly: Assembly,
  type: SpanType,
  name: string,
  parent: OpenSpan | undefined,
  startUs: number,
  attributes: Attributes = {},
): OpenSpan {
  const id = nextSpanId(assembly.spans, type, assembly.clock.line);
  return {
    id,
    parent,
    type,
    name,
    startUs,
    endUs: startUs,
    line: assembly.clock.line,
    attributes,
    error: undefined,
    sent: undefined,
  };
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

/** Where a walk or a step goes. */
export const outerSpan = ({ test, spans }: Assembly): OpenSpan => test?.block ?? spans.root;

/** Nothing goes under the printing of a plan, which may be dropped after its children have left. */
export const parentStep = ({ step }: Assembly): OpenSpan | undefined =>
  step?.kind === "plan_render" ? undefined : step?.span;

/** Where work that belongs to no vertex goes. */
export const looseParent = (assembly: Assembly): OpenSpan =>
  assembly.walk?.span ?? parentStep(assembly) ?? outerSpan(assembly);

/** Makes the span final. It goes under its nearest ancestor that is still open, which grows to hold it. */
export function send(assembly: Assembly, open: OpenSpan, changed = false): Span {
  if (assembly.sampled) for (const child of takeChildren(assembly, open)) send(assembly, child);
  let parent = open.parent;
  while (parent?.sent) parent = parent.parent;
  if (open !== assembly.spans.root) parent ??= assembly.spans.root;
  open.sent = true;
  // Jaeger warns of a span with no length.
  extendTo(open, open.startUs + 1);
  if (parent) {
    if (open.startUs < parent.startUs) parent.startUs = open.startUs;
    extendTo(parent, open.endUs);
  }
  open.attributes["terraform.log.line"] = open.line;
  const span: Span = {
    traceId: assembly.spans.traceId,
    spanId: open.id,
    parentSpanId: parent?.id ?? assembly.spans.parentSpanId,
    name: open.name,
    type: open.type,
    startUs: open.startUs,
    endUs: open.endUs,
    error: open.error,
    attributes: open.attributes,
    events: [],
    links: [],
    after: undefined,
    folded: undefined,
  };
  const topLevel = open.type === "vertex" || !parent || parent.type === "walk" || parent.type === "run";
  assembly.spans.finished.push({ span, topLevel, changed });
  return span;
}

/** The spans that have become final since the last call, children before their parents. */
export function takeFinished({ spans }: Assembly): Finished[] {
  const { finished } = spans;
  spans.finished = [];
  return finished;
}

/** It is not worth a span after all. What is under it goes to its parent. */
export function drop(span: OpenSpan): void {
  span.sent = true;
}
