// Writes the records of docs/internals/formats.md. They are stored, so add optional fields and change none.

import type { RunEvents } from "@tfwalk/log";
import { BUILD, type JobProgress, type RunContext, type RunOrigin, type Span, type SpanBatch } from "@tfwalk/model";
import type { Expected } from "@tfwalk/model/expected";

export const RECORD_VERSION = 1;
/** Events and spans are packed into records of up to this many characters. */
const PACKED_LENGTH = 256 * 1024;

export interface EventsRecord extends RunEvents {
  type: "events";
  /** Of the tailer, which numbered the events. */
  build?: string;
  writtenAtMs: number;
  /** On the record that holds event 0. */
  context?: RunContext;
  job?: JobProgress;
  /** Added by a stage that reads history, on a record of its own, whose other fields mean nothing. */
  expected?: Expected;
  /** `serve` took it from a token. */
  admitted?: true;
}

/** A parser's verdict that a run's tailer is gone. It is a record so that every replay ends the run at one point. */
export interface AbandonRecord {
  type: "abandon";
  runId: string;
  /** The offset of the run's last record. If another has come since, the verdict is void. */
  after: string;
}

export type LogRecord = EventsRecord | AbandonRecord;

export interface SpansRecord extends SpanBatch {
  type: "spans";
  /** Each with its place among all the record's spans. They are apart so that no exporter, however old, sends them. */
  folded?: [place: number, span: Span][];
}

const encode = (record: LogRecord | SpansRecord): string => JSON.stringify({ version: RECORD_VERSION, ...record });

/** Encodes the items from `start` to `end` as one record, or as several if one would be too long. */
function pack(start: number, end: number, encodeRange: (start: number, end: number) => string): string[] {
  const whole = encodeRange(start, end);
  if (whole.length <= PACKED_LENGTH || end - start <= 1) return [whole];
  const step = Math.max(1, Math.floor((0.8 * (end - start) * PACKED_LENGTH) / whole.length));
  const parts: string[][] = [];
  for (let from = start; from < end; from += step) parts.push(pack(from, Math.min(end, from + step), encodeRange));
  return parts.flat();
}

export function encodeEvents({ runId, first, events, silentMs, behind }: RunEvents, origin: RunOrigin): string[] {
  return pack(0, events.length, (start, end) =>
    encode({
      type: "events",
      runId,
      first: first + start,
      build: BUILD,
      writtenAtMs: Math.round(origin.writtenAtMs),
      context: first + start === 0 ? origin.context : undefined,
      silentMs: end === events.length ? silentMs : undefined,
      behind,
      job: origin.job,
      events: events.slice(start, end),
    }),
  );
}

/** An earlier parser reads it as an empty repeat of the run's start. A new `type` would be a dead letter there. */
export const encodeExpected = (runId: string, expected: Expected, writtenAtMs: number): string =>
  encode({ type: "events", runId, first: 0, writtenAtMs, context: { resource: {} }, events: [], expected });

export const encodeAdmitted = (record: EventsRecord): string => encode({ ...record, admitted: true });

export const encodeAbandon = (runId: string, after: bigint): string =>
  encode({ type: "abandon", runId, after: String(after) });

export function encodeSpans({ runId, resource, spans, used }: SpanBatch): string[] {
  if (spans.length === 0) return [];
  return pack(0, spans.length, (start, end) => {
    const part = spans.slice(start, end);
    const [exported, folded] = [
      part.filter((span) => !span.folded),
      [...part.entries()].filter(([, span]) => span.folded),
    ];
    return encode({
      type: "spans",
      runId,
      resource,
      used,
      spans: exported,
      folded: folded.length > 0 ? folded : undefined,
    });
  });
}
