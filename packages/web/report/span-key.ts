import type { PageRun, PageSpan, SpanIndex } from "@tfwalk/present/page/page-types";

/** Names a span in an address. Unlike its index, this stays the same while a live run grows. */
export const keyOf = ({ name, line, twin }: PageSpan): string => `${name}@${line}${twin ? `.${twin}` : ""}`;

const LINE = /@\d+(\.\d+)?$/;

/** The live view calls a provider's `init` its start. */
export const nameIn = (key: string): string => key.replace(LINE, "").replace(/^start provider /, "init ");

export const isExpansion = ({ name }: PageSpan): boolean => /\(expand\b[^"]*\)$/.test(name);

/**
 * A key with no line means the last span of that name, or of that address: one that is open, if any is. `earlier` is
 * from an earlier state of a live run, which may since have learnt its full name.
 */
export function findSpan({ spans }: PageRun, key: string, earlier?: PageSpan): SpanIndex | undefined {
  const name = nameIn(key);
  const isNamed = (span: PageSpan) => span.name === name;
  const isOfAddress = (span: PageSpan) => span.name.startsWith(`${name} (`);
  const isWork = (span: PageSpan) => isNamed(span) || (isOfAddress(span) && !isExpansion(span));
  const isRenamed = ({ line, start, look }: PageSpan) =>
    line === earlier?.line && start === earlier.start && look === earlier.look && keyOf(earlier) === key;
  const tests: ((span: PageSpan) => unknown)[] = LINE.test(key)
    ? [(span) => key.startsWith(span.name) && keyOf(span) === key, isRenamed]
    : [(span) => span.open && isWork(span), isWork, isOfAddress];
  return tests.map((test) => spans.findLastIndex(test)).find((index) => index >= 0);
}
