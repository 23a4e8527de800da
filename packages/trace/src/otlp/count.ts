// Counts the spans of a request without checking or building them, which is nearly all the cost of reading one.
import { SPAN_TYPE } from "@tfwalk/model";
import { unpackDetail } from "./detail.ts";

// biome-ignore lint/suspicious/noExplicitAny: unchecked JSON, which is only counted
type Unchecked = any;

/** A continuation only carries other spans, and another program's span has no type. */
const counts = (type: unknown): boolean => typeof type === "string" && type !== "continuation";

const typeOf = ({ attributes = [] }: Unchecked): unknown =>
  attributes.findLast(({ key }: Unchecked) => key === SPAN_TYPE)?.value?.stringValue;

/** As many as `decodeRequest` gives, but for continuations. For a request that it refuses, this may throw anything. */
export function countSpans({ resourceSpans, tfwalk }: Unchecked): number {
  let count = 0;
  for (const { scopeSpans = [] } of resourceSpans) {
    for (const { spans = [] } of scopeSpans) count += spans.filter((span: Unchecked) => counts(typeOf(span))).length;
  }
  if (tfwalk?.detail === undefined || resourceSpans.length !== 1) return count;
  const { shapes, folded }: Unchecked = unpackDetail(tfwalk.detail);
  return count + folded.filter((row: Unchecked) => counts(shapes[row[1]][1])).length;
}
