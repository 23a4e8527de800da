import type { Span, SpanType } from "./span.ts";

/** Stored in ids, so a number never changes. None is 0, which tells them from the ids that release 0.1.0 counted up. */
const TYPE_NUMBERS: Record<SpanType, number> = {
  job: 1,
  run: 2,
  walk: 3,
  vertex: 4,
  step: 5,
  provider_init: 6,
  provider_phase: 7,
  rpc: 8,
  http: 9,
  continuation: 10,
  process: 11,
};

const HEX = Array.from("0123456789abcdef", (digit) => digit.charCodeAt(0));
/** An id is made from its characters at once. One joined from pieces is joined again when it is first a key of a Map. */
const characters: number[] = [];
let last = { runId: "", high: 0, low: 0 };

/**
 * The id of the span that a log line opened, as the `order`th of its type. So a replay gives the same ids, and a
 * release that finds one more span renames no other.
 */
export function spanIdOf(runId: string, type: SpanType, line: number, order: number): string {
  if (runId !== last.runId)
    last = { runId, high: Number.parseInt(runId.slice(16, 24), 16), low: Number.parseInt(runId.slice(24), 16) };
  const [high, low] = [last.high ^ ((TYPE_NUMBERS[type] << 28) | order), last.low + line];
  for (let digit = 0; digit < 8; digit++) {
    characters[digit] = HEX[(high >>> (28 - 4 * digit)) & 15] as number;
    characters[8 + digit] = HEX[(low >>> (28 - 4 * digit)) & 15] as number;
  }
  return String.fromCharCode.apply(null, characters);
}

/** Whether this is the copy, under the other kind of id, of a span of a run that was open at an upgrade from 0.1.0. */
export function isSuperseded(span: Span, root: Span, runId: string): boolean {
  const counted = runId.slice(16, 24);
  const isCounted = span.spanId.startsWith(counted);
  const kept = root.attributes["terraform.span.counted_ids"];
  if (kept === undefined) return isCounted !== root.spanId.startsWith(counted);
  const ordinal = (Number.parseInt(span.spanId.slice(8), 16) - Number.parseInt(runId.slice(24), 16)) >>> 0;
  return isCounted && ordinal >= kept && span.type !== "continuation";
}
