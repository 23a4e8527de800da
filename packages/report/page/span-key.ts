import type { PageRun, PageSpan, SpanIndex } from "../src/format/page-types.ts";

/** Names a span in an address. Unlike its index, this stays the same while a live run grows. */
export const keyOf = ({ name, line, twin }: PageSpan): string => `${name}@${line}${twin ? `.${twin}` : ""}`;

const indexes = new WeakMap<PageRun, Map<string, SpanIndex>>();

export function findSpan(run: PageRun, key: string): SpanIndex | undefined {
  const known = indexes.get(run) ?? new Map(run.spans.map((span, index) => [keyOf(span), index]));
  indexes.set(run, known);
  return known.get(key);
}
