import type { PageRun, PageSpan, SpanIndex } from "@tfwalk/present/page/page-types";
import { greatest } from "d3-array";
import { isExpansion } from "./span-key.ts";

const termsOf = (query: string): string[] => query.toLowerCase().split(/\s+/).filter(Boolean);

/** The legend's words, for what is drawn on a span and is no attribute of it. */
const STATES: [string, (span: PageSpan) => unknown][] = [
  ["throttled", (span) => span.throttled],
  ["queued", (span) => span.queued],
  ["back-off", (span) => span.paused],
  ["failed", (span) => span.error],
  ["open", (span) => span.open],
];

/** A word matches a span's name, error or state, or the value of an attribute, or an event. Every word must match. */
function testOf({ facts }: PageRun, query: string): ((span: PageSpan) => boolean) | undefined {
  const tests = termsOf(query).map((term) => {
    const has = (text = "") => text.toLowerCase().includes(term);
    const inFact = facts.map(([, value]) => has(value));
    // A list of other spans' names, such as a walk's critical path, is not about this span.
    const inOwnFact = facts.map(([, value], fact) => inFact[fact] && !value.includes("\n"));
    const states = STATES.filter(([word]) => word.startsWith(term));
    return (span: PageSpan) =>
      has(span.name) ||
      has(span.error) ||
      span.facts.some((fact) => inOwnFact[fact]) ||
      states.some(([, holds]) => holds(span)) ||
      span.events?.some((event) => has(event.name) || event.facts.some((fact) => inFact[fact]));
  });
  return tests.length > 0 ? (span) => tests.every((test) => test(span)) : undefined;
}

/** The spans that pass the filter, if there is one. */
export function matchesOf(run: PageRun, query: string, onlyCritical: boolean): Set<SpanIndex> | undefined {
  const test = testOf(run, query);
  if (!test && !onlyCritical) return undefined;
  const passes = (span: PageSpan) => (!onlyCritical || span.critical) && (!test || test(span));
  return new Set(run.spans.flatMap((span, index) => (passes(span) ? [index] : [])));
}

/** The longest of the matches that the query names best. An expansion holds its instances, and would always win. */
export function bestMatch({ spans }: PageRun, matches: Iterable<SpanIndex>, query: string): SpanIndex | undefined {
  const terms = termsOf(query);
  const whole = terms.join(" ");
  function rankOf(span: PageSpan): number {
    const name = span.name.toLowerCase();
    // No higher than an instance's: a counted block's own name is only that of its validation.
    if (name === whole) return 3;
    if (!terms.every((term) => name.includes(term))) return 0;
    if (isExpansion(span)) return 1;
    return name.startsWith(`${whole} (`) || name.startsWith(`${whole}[`) ? 3 : 2;
  }
  const runMs = (spans[0]?.end ?? 0) + 1;
  return greatest(matches, (index) => {
    const span = spans[index] as PageSpan;
    return rankOf(span) + (span.end - span.start) / runMs;
  });
}
