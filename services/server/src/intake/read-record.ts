// What a record must be, whoever sent it.
import type { RunContext } from "@tfwalk/model";
import type { EventsRecord } from "@tfwalk/stream";
import { decodeLogRecord } from "@tfwalk/stream/decode";
import * as z from "zod";
import { LIMITS } from "./limits.ts";

/** Reasons never quote a record. */
export interface RefusedLine {
  runId?: string;
  reason: string;
}

const [text, mark] = [z.string().optional(), z.literal(true).optional()];

/** Drops what it does not know: a field of a later release might decide whose run it is. */
const sentContext = z.object({
  resource: z.custom<RunContext["resource"]>(),
  overridden: z.array(z.string()).optional(),
  projectAddsUnit: mark,
  traceparent: text,
  traceId: text,
  unit: text,
  unitAfter: z.array(z.string()).optional(),
  wrapped: mark,
  jobCommand: text,
  supervised: mark,
  stateDigest: text,
  stateHash: text,
  lockless: mark,
} satisfies Record<Exclude<keyof RunContext, "admitted">, z.ZodType>);

export const TOO_LARGE = `A record may have at most ${LIMITS.recordBytes} bytes.`;

function excessIn(value: unknown, depth: number): string | undefined {
  if (typeof value === "string")
    return value.length > LIMITS.textLength ? `text of more than ${LIMITS.textLength} characters` : undefined;
  if (typeof value === "number") return Number.isFinite(value) ? undefined : "a number that is out of range";
  if (typeof value !== "object" || value === null) return undefined;
  if (depth === LIMITS.recordDepth) return `more than ${LIMITS.recordDepth} levels`;
  const items = Array.isArray(value) ? value : Object.values(value);
  if (items.length > LIMITS.listLength) return `a list of more than ${LIMITS.listLength} items`;
  for (const item of items) {
    const excess = excessIn(item, depth + 1);
    if (excess) return excess;
  }
  return undefined;
}

function latestUsOf({ events, job, silentMs = 0 }: EventsRecord): number {
  let latestUs = Math.max(job?.startUs ?? 0, job?.untilUs ?? 0, silentMs * 1000);
  for (const event of events)
    latestUs = Math.max(latestUs, event.t + (event.kind === "end" ? (event.silentMs ?? 0) * 1000 : 0));
  return latestUs;
}

function faultOf(record: EventsRecord): string | undefined {
  const { job, first, events, context } = record;
  if (job && (first > 0 || events.length > 0)) return "A record is of a job or has events, and not both.";
  const excess = excessIn(record, 0);
  if (excess) return `A record has ${excess}.`;
  const resource = context?.resource ?? {};
  if (Object.keys(resource).length > LIMITS.attributes || JSON.stringify(resource).length > LIMITS.attributesLength)
    return `A run may have ${LIMITS.attributes} attributes, with ${LIMITS.attributesLength} characters in all.`;
  if (latestUsOf(record) / 1000 >= Date.UTC(LIMITS.lastYear + 1))
    return `Its times are after the year ${LIMITS.lastYear}. Set the runner's clock.`;
  return undefined;
}

export function readRecord(line: Buffer, nowMs: number): EventsRecord | RefusedLine {
  const refused = (reason: string): RefusedLine => ({
    runId: /"runId": ?"([0-9a-f]{32})"/.exec(line.toString("latin1", 0, 256))?.[1],
    reason,
  });
  if (line.length > LIMITS.recordBytes) return refused(TOO_LARGE);
  const decoded = decodeLogRecord(line);
  if ("fault" in decoded) return refused(`A record cannot be read (${decoded.detail}).`);
  const { record } = decoded;
  const { runId } = record;
  if (record.type !== "events" || record.expected) return { runId, reason: "Only the server makes such records." };
  const fault = faultOf(record);
  if (fault) return { runId, reason: fault };
  const context = record.first === 0 ? sentContext.safeParse(record.context) : undefined;
  if (context?.error) return { runId, reason: "A record cannot be read (bad context)." };
  // By a clock that is ahead, an old log's alerts would be news for as long.
  return { ...record, context: context?.data, writtenAtMs: Math.min(Math.max(0, record.writtenAtMs), nowMs) };
}
