// Format 2 counted its span ids up, and had a number for the rules that it went by. It kept one failure of each call.
import type { OpenSpan } from "../run/state.ts";

export interface AssemblyOfFormat2 {
  edition?: number;
  spans: { root: OpenSpan; count: number };
  providers: { attempts: { retryable: Map<string, unknown> } };
}

export function assemblyFromFormat2({ edition: _, spans: { count, ...spans }, ...rest }: AssemblyOfFormat2): unknown {
  spans.root.attributes["terraform.span.counted_ids"] = count;
  const { retryable } = rest.providers.attempts;
  for (const [invocation, failure] of retryable) retryable.set(invocation, [failure]);
  return { ...rest, spans: { ...spans, opened: new Map(), firstCountedLine: 0 } };
}
