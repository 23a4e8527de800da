import type { Attributes, Span, SpanType } from "@tfwalk/model";
import type { Assembly } from "../state.ts";
import type { Finished, OpenSpan, Spans } from "./state.ts";

const HEX = Array.from("0123456789abcdef", (digit) => digit.charCodeAt(0));
const COUNTER_AT = 8;
/** An id is made from its characters at once. One joined from pieces is joined again when it is first a key of a Map. */
let last = { runId: "", characters: [] as number[], base: 0 };

/** Ids are counted up from the run's, so a replay gives the same ones. */
export function spanIdOf(runId: string, ordinal: number): string {
  if (runId !== last.runId) {
    const characters = Array.from(runId.slice(16, 24), (character) => character.charCodeAt(0));
    last = { runId, characters, base: Number.parseInt(runId.slice(24), 16) | 0 };
  }
  const counter = (last.base + ordinal) | 0;
  for (let digit = 0; digit < 8; digit++)
    last.characters[COUNTER_AT + digit] = HEX[(counter >>> (28 - 4 * digit)) & 15] as number;
  return String.fromCharCode.apply(null, last.characters);
}

export const startSpans = (ids: Pick<Spans, "runId" | "traceId" | "parentSpanId">): Spans => ({
  ...ids,
  root: { id: spanIdOf(ids.runId, 0), type: "run", name: "", startUs: 0, endUs: 0, line: 1, attributes: {} },
  count: 1,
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
  const id = spanIdOf(assembly.spans.runId, assembly.spans.count++);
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
