// Records with `key=value` fields. A field is read only if its record's kind names it, and is scrubbed as it is read.
import type { EventBody } from "../events/events.ts";
import { messageFamilies, structuredHttp } from "../http/families.ts";
import { ANY_MESSAGE, anyRecord, factsOfMessage, otherField } from "../http/fields.ts";
import { logsExactly, noteExactForm } from "../http/habits.ts";
import type { LineContext } from "../runs/log-stream.ts";
import { readFields } from "../text/fields.ts";
import { Openings } from "../text/openings.ts";
import { blankStamp, type Origin, readStamp } from "../text/stamp.ts";
import { type RecordKind, rpcRecords } from "./rpc-records.ts";
import type { PendingRecord } from "./state.ts";

const byMessage: Record<string, RecordKind> = Object.assign({}, rpcRecords, ...structuredHttp);
export const RECORD_OPENINGS = Object.keys(byMessage);
export const structuredOpenings = new Openings(byMessage);

const kinds: Record<string, RecordKind> = {
  ...byMessage,
  [ANY_MESSAGE]: anyRecord,
  ...Object.fromEntries(messageFamilies.map((family) => [family.name, family])),
};
/** By kind: its fields, as `KEY=`. */
const fieldOpenings = new Map(
  Object.entries(kinds).map(([opening, { fields }]) => [
    opening,
    new Openings(Object.fromEntries([...fields.keys(), "timestamp"].map((key) => [`${key}=`, key]))),
  ]),
);
export const recordKind = (record: PendingRecord): RecordKind | undefined => kinds[record.opening];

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
  const mayBeDump = record.opening === ANY_MESSAGE && key !== "@message";
  const read = kinds[record.opening]?.fields.get(key) ?? (mayBeDump ? otherField : undefined);
  read?.(value, record.facts, context.scrub);
}

const MAX_LAG_US = 60e6;
const utcOf = (stamp: Origin["stamp"]): number => stamp.wallUs - (stamp.offsetMinutes ?? 0) * 60e6;

export function endRecord(record: PendingRecord, context: LineContext): void {
  context.reading.continuation = undefined;
  const events: EventBody[] = kinds[record.opening]?.events(record.facts, context) ?? [];
  const isExact = events[0]?.kind === "http" && !events[0].silentEnd && record.opening !== ANY_MESSAGE;
  if (isExact) noteExactForm(record.facts.provider, context);
  for (const event of events) context.emit(event, record.origin);
}

/** Reads one line of fields. `timestamp` is always a plugin's last, so a live record need not wait for the next. */
export function readFieldLine(record: PendingRecord, line: string, context: LineContext): void {
  if (record.inMessage) {
    readMessageLine(record, line, context);
    return;
  }
  const content = line.trimStart();
  if (record.openField !== undefined && content.startsWith("|")) {
    takeField(record, record.openField, content.slice(2), context);
    return;
  }
  const known = fieldOpenings.get(record.opening);
  let lastKeyAt = 0;
  let lastEquals = -1;
  readFields(content, (keyAt, equals, valueAt, end) => {
    lastKeyAt = keyAt;
    lastEquals = equals;
    const key = known?.find(content, keyAt)?.value;
    if (key !== undefined) takeField(record, key, content.slice(valueAt, end), context);
  });
  const lastKey = lastEquals < 0 ? undefined : content.slice(lastKeyAt, lastEquals);
  if (lastKey === "timestamp") {
    endRecord(record, context);
    return;
  }
  const opensField = content.endsWith("=") && lastKey !== undefined;
  record.openField = opensField ? context.scrub.name(lastKey ?? "") : undefined;
  context.reading.continuation = { of: "fields", record };
}

/** A record whose message tells of an exchange, if this is the first line of one. That line has yet to be read. */
export function beginMessage(line: string, provider: string, context: LineContext): PendingRecord | undefined {
  const family = messageFamilies.find((each) => each.opens(line, provider));
  return family && { ...beginRecord(family.name, provider, context), inMessage: true };
}

/** A record for the fields of a message of the provider's own, if its words may tell of an exchange. */
export function beginOwnRecord(words: string, provider: string, context: LineContext): PendingRecord | undefined {
  const facts = logsExactly(provider, context) ? undefined : factsOfMessage(words);
  return facts && { opening: ANY_MESSAGE, facts: { ...facts, provider }, origin: context.origin() };
}

export const LAST_FIELD = / timestamp="?20[\d:.T+Z-]{17,33}"?\s{0,4}$/;
const FIRST_FIELD = /: (?=[\w.@]{1,80}=)/g;
const LONGEST_FIELDS = 4096;

/** In text nothing marks the end of a message, but for the fields at the end of its last line. */
function readMessageLine(record: PendingRecord, line: string, context: LineContext): void {
  const tail = line.slice(-LONGEST_FIELDS);
  const isLast = LAST_FIELD.test(tail.slice(-64));
  // A body can hold what looks like fields, and the true ones come after it.
  const colon = isLast ? [...tail.matchAll(FIRST_FIELD)].at(-1)?.index : undefined;
  const messageEnd = line.length - (colon === undefined ? 0 : tail.length - colon);
  recordKind(record)?.readMessageLine?.(line.slice(0, messageEnd), record.facts, context.scrub);
  context.reading.continuation = { of: "fields", record };
  if (colon === undefined) return;
  record.inMessage = undefined;
  readFieldLine(record, line.slice(messageEnd + 1), context);
}
