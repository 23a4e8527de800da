import { isLogEvent, type LogEvent } from "@tfwalk/log";
import type { Span, SpanBatch, SpanType } from "@tfwalk/model";
import { expectedShape, jobShape } from "@tfwalk/model/shape";
import * as z from "zod";
import { type EventsRecord, type LogRecord, RECORD_VERSION, type SpansRecord } from "./encode.ts";

/** Far above what tfwalk writes: only one event or span by itself can pass 256 kB. */
const MAX_RECORD_BYTES = 8 * 1024 * 1024;

export type DecodeFault = "unreadable" | "too_large" | "newer_version";

/** `detail` never quotes the record, which anyone who can write to the topic may have filled. */
export type Decoded<Value> = { record: Value; text: string } | { fault: DecodeFault; detail: string };

const hexId = (digits: number): z.ZodString => z.string().regex(new RegExp(`^(?!0+$)[0-9a-f]{${digits}}$`));
const count = z.number().int().nonnegative();
const attributes = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]));
const reference = { traceId: hexId(32), spanId: hexId(16) };

const logRecord = z.discriminatedUnion("type", [
  z
    .object({
      type: z.literal("events"),
      runId: hexId(32),
      first: count,
      build: z.string().max(64).optional(),
      writtenAtMs: z.number(),
      silentMs: z.number().nonnegative().optional(),
      behind: z.literal(true).optional(),
      admitted: z.literal(true).optional(),
      context: z
        .looseObject({
          resource: attributes,
          traceparent: z.string().optional(),
          traceId: hexId(32).optional(),
          unit: z.string().optional(),
          unitAfter: z.array(z.string()).optional(),
          jobCommand: z.string().optional(),
          overridden: z.array(z.string()).optional(),
        })
        .optional(),
      job: jobShape.optional(),
      expected: expectedShape.optional(),
      events: z.custom<LogEvent[]>((events) => Array.isArray(events) && events.every(isLogEvent)),
    })
    .refine(({ first, context }) => first > 0 || context !== undefined, { path: ["context"] }),
  z.object({ type: z.literal("abandon"), runId: hexId(32), after: z.string().regex(/^\d+$/) }),
]);

const span = z
  .looseObject({
    ...reference,
    parentSpanId: hexId(16).optional(),
    name: z.string(),
    type: z.custom<SpanType>((type) => typeof type === "string"),
    startUs: count,
    endUs: count,
    error: z.string().optional(),
    attributes,
    events: z.array(z.object({ name: z.string(), timeUs: count, attributes })),
    links: z.array(z.object(reference)),
    after: z.array(z.string()).optional(),
  })
  .refine(({ startUs, endUs }) => startUs <= endUs, { path: ["endUs"] });

const spansRecord = z.object({
  type: z.literal("spans"),
  runId: z.string(),
  resource: attributes,
  spans: z.array(span),
});

const stateUsed = z.object({ workspace: z.string().optional(), state: z.string().optional() });

const allSpans = spansRecord
  .extend({ runId: hexId(32), folded: z.array(z.tuple([count, span])).default([]), used: stateUsed.optional() })
  .transform(({ runId, resource, spans: exported, folded, used }): SpanBatch => {
    const spans: Span[] = [];
    let taken = 0;
    for (const [place, one] of folded) {
      while (spans.length < place && taken < exported.length) spans.push(exported[taken++] as Span);
      spans.push(one);
    }
    return { runId, resource, used, spans: spans.concat(exported.slice(taken)) };
  });

function decode<Value>(value: Buffer | null, schema: z.ZodType<Value>): Decoded<Value> {
  if (value && value.length > MAX_RECORD_BYTES) return { fault: "too_large", detail: `${value.length} bytes` };
  const text = value?.toString() ?? "";
  let json: { version?: unknown } | null;
  try {
    json = JSON.parse(text);
  } catch {
    return { fault: "unreadable", detail: "not JSON" };
  }
  const version = json?.version;
  if (typeof version === "number" && version > RECORD_VERSION) {
    return { fault: "newer_version", detail: `format ${version}; this release reads ${RECORD_VERSION}` };
  }
  if (version !== RECORD_VERSION) return { fault: "unreadable", detail: "no format version" };
  const result = schema.safeParse(json);
  if (result.success) return { record: result.data, text };
  return { fault: "unreadable", detail: `bad ${String(result.error.issues[0]?.path[0] ?? "record")}` };
}

/** Checks what was read from a record of events, and has been kept elsewhere since. */
export const isEventsRecord = (json: unknown): json is EventsRecord =>
  logRecord.safeParse(json).data?.type === "events";

export const decodeLogRecord = (value: Buffer | null): Decoded<LogRecord> => decode<LogRecord>(value, logRecord);
/** The spans that are for a backend. */
export const decodeSpansRecord = (value: Buffer | null): Decoded<SpansRecord> =>
  decode<SpansRecord>(value, spansRecord);
/** Those and the folded ones, in the order in which the run gave them. */
export const decodeAllSpans = (value: Buffer | null): Decoded<SpanBatch> => decode<SpanBatch>(value, allSpans);
