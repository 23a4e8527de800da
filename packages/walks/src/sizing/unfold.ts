import type { Span } from "@tfwalk/model";
import { FOLDED_COUNT, FOLDED_MS } from "./fold.ts";

/** One run's spans as `--detail full` gives them, apart from their order and their links. */
export function unfold(spans: Span[]): Span[] {
  const whole: Span[] = [];
  for (const span of spans) {
    if (span.type === "continuation") continue;
    if (!span.folded && !span.movedFrom && !(FOLDED_COUNT in span.attributes)) {
      whole.push(span);
      continue;
    }
    const { folded: _folded, movedFrom, ...rest } = span;
    const { [FOLDED_COUNT]: _count, [FOLDED_MS]: _ms, ...attributes } = span.attributes;
    whole.push({ ...rest, ...movedFrom, attributes });
  }
  return whole;
}
