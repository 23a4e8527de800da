// Records with `key=value` fields. A field is read only if its record's kind names it, and is scrubbed as it is read.
import type { EventBody } from "../events/events.ts";
import { structuredHttp } from "../http/families.ts";
import type { LineContext, Origin } from "../runs/lane.ts";
import { readFields } from "../text/fields.ts";
import { Openings } from "../text/openings.ts";
import { blankStamp, readStamp } from "../text/stamp.ts";
import { type Facts, type RecordKind, rpcRecords } from "./rpc-records.ts";

export interface PendingRecord {
  opening: string;
  facts: Facts;
  origin: Origin;
  /** The field whose value is on the `| ` lines that follow. */
  openField?: string;
}

const kinds: Record<string, RecordKind> = Object.assign({}, rpcRecords, ...structuredHttp);
export const RECORD_OPENINGS = Object.keys(kinds);
export const structuredOpenings = new Openings(kinds);

export function beginRecord(opening: string, provider: string | undefined, context: LineContext): PendingRecord {
  return { opening, facts: { provider }, origin: context.origin() };
}

export function takeField(record: PendingRecord, key: string, value: string, context: LineContext): void {
  if (key === "timestamp") {
    // When the plugin wrote the line. The leading stamp is when core read it, up to 100 ms later.
    const stamp = blankStamp();
    if (readStamp(value, 0, stamp) && Math.abs(utcOf(stamp) - utcOf(record.origin.stamp)) < MAX_LAG_US)
      record.origin.stamp = stamp;
    return;
  }
  kinds[record.opening]?.fields.get(key)?.(value, record.facts, context.scrub);
}

const MAX_LAG_US = 60e6;
const utcOf = (stamp: Origin["stamp"]): number => stamp.wallUs - (stamp.offsetMinutes ?? 0) * 60e6;

export function endRecord(record: PendingRecord, context: LineContext): void {
  context.reading.continuation = undefined;
  if (context.edition >= 2) record.facts.resourceType ??= record.facts.laterResourceType;
  const events: EventBody[] = kinds[record.opening]?.events(record.facts) ?? [];
  for (const event of events) context.emit(event, record.origin);
}

/** Reads one line of fields. `timestamp` is always a plugin's last, so a live record need not wait for the next. */
export function readFieldLine(record: PendingRecord, line: string, context: LineContext): void {
  const content = line.trimStart();
  if (record.openField !== undefined && content.startsWith("|")) {
    takeField(record, record.openField, content.slice(2), context);
    return;
  }
  let lastKey: string | undefined;
  readFields(content, 0, (key, value) => {
    lastKey = key;
    takeField(record, key, value, context);
  });
  if (lastKey === "timestamp") {
    endRecord(record, context);
    return;
  }
  const opensField = content.endsWith("=") && lastKey !== undefined;
  record.openField = opensField ? context.scrub.name(lastKey ?? "") : undefined;
  context.reading.continuation = { of: "fields", record };
}
