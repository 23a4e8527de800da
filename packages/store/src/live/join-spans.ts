import { isSuperseded, type Span, type SpanBatch } from "@tfwalk/model";
import { unfold } from "@tfwalk/trace/walks/unfold";

/** A span that is among both has ended since. Gives nothing while neither has the run's own span. */
export function joinSpans(sent: Span[], unsent: SpanBatch): SpanBatch | undefined {
  const ended = unfold(sent.map((span) => ({ ...span })));
  const all = [...new Map([...unsent.spans, ...ended].map((span) => [span.spanId, span])).values()];
  const root = all.find(({ type }) => type === "run");
  if (!root) return undefined;
  return {
    ...unsent,
    spans: [...all.filter((span) => span !== root && !isSuperseded(span, root, unsent.runId)), root],
  };
}
