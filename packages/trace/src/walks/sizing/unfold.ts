import type { Span } from "@tfwalk/model";
import { FOLDED_COUNT, FOLDED_MS } from "./fold.ts";

/** How many spans were counted as folded and are not here: a backend has none, nor did a parser of 0.1.0 pass them on. */
const lackedBy = (spans: Span[]): number =>
  spans.reduce((lacked, { folded, attributes }) => lacked + (folded ? -1 : (attributes[FOLDED_COUNT] ?? 0)), 0);

function withNote(run: Span, lacked: number): Span {
  const note = `${lacked} short spans of this run were folded into counts and not kept, as an exporter's file and a parser of release 0.1.0 keep none. Counts, totals, the critical path and findings may lack them.`;
  return {
    ...run,
    attributes: { ...run.attributes, "terraform.notes": [...(run.attributes["terraform.notes"] ?? []), note] },
  };
}

function unfoldOne(span: Span): void {
  if (FOLDED_COUNT in span.attributes) {
    const { [FOLDED_COUNT]: _count, [FOLDED_MS]: _ms, ...attributes } = span.attributes;
    span.attributes = attributes;
  }
  if (span.movedFrom) Object.assign(span, span.movedFrom, { movedFrom: undefined });
  if (span.folded) span.folded = undefined;
}

/** One run's spans as `--detail full` gives them, apart from their order and their links. It changes those that it is given. */
export function unfold(spans: Span[]): Span[] {
  const lacked = lackedBy(spans);
  const whole = spans.filter(({ type }) => type !== "continuation");
  whole.forEach(unfoldOne);
  return lacked > 0 ? whole.map((span) => (span.type === "run" ? withNote(span, lacked) : span)) : whole;
}
