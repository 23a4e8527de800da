// Core decodes a plugin's JSON line only if it fits in 64 KiB. A longer one is relayed raw, as a debug record for each
// piece. Each piece is read as it comes and then dropped, so a line of any length takes no memory.
import type { LineContext } from "../runs/log-stream.ts";
import { endOfGoString, unescapeGo } from "../text/go-string.ts";
import type { LongLine, PendingRecord } from "./state.ts";
import { beginRecord, endRecord, recordKind, structuredOpenings, takeField } from "./structured.ts";

type ReadMessage = (provider: string, message: string, context: LineContext) => PendingRecord | undefined;

const FIRST_PIECE = /^\{"@(?:caller|level)":"/;
/** 64 KiB of the widest characters. Any piece but the last is at least this long. */
const FULL_PIECE = 16_384;
const LONGEST_CUT_FIELD = 200;
/** Inside a string every quote is escaped, so this matches only where a member begins. */
const MEMBER = /[,{]"([\w.@-]{1,80})":("?)/g;
const BARE_VALUE = /[\w.+-]{0,40}/y;

interface Member {
  key: string;
  /** Still escaped, and without its end if that is in the next piece. */
  value: string;
  at: number;
  cut: boolean;
}

function membersOf(piece: string): Member[] {
  return [...piece.matchAll(MEMBER)].map(({ 0: opening, 1: key = "", 2: quote, index: at }) => {
    const from = at + opening.length;
    BARE_VALUE.lastIndex = from;
    const found = quote ? endOfGoString(piece, from) : from + (BARE_VALUE.exec(piece)?.[0].length ?? 0);
    const end = found < 0 ? piece.length : found;
    return { key, value: piece.slice(from, end), at, cut: end === piece.length };
  });
}

const isLastPiece = (piece: string): boolean =>
  piece.length < FULL_PIECE ? piece.endsWith("}") : /[^\\]"\}$/.test(piece.slice(-3));

/** The end of a piece, if it is the start of the name of a field that is read. */
function cutName(piece: string, record: PendingRecord): string {
  const [end, name = ""] = /,(?:"([\w.@-]{0,80})"?)?$/.exec(piece.slice(-84)) ?? [];
  return end && [...(recordKind(record)?.fields.keys() ?? [])].some((field) => field.startsWith(name)) ? end : "";
}

function readPiece(long: LongLine, piece: string, context: LineContext): void {
  const { record } = long;
  const text = long.cutField + piece;
  long.cutField = cutName(text, record);
  for (const { key, value, at, cut } of membersOf(text)) {
    const field = recordKind(record)?.fields.get(key);
    const mayWait = field && (field.exported || value === "");
    const rest = cut && mayWait && text.length - at <= LONGEST_CUT_FIELD ? text.slice(at) : undefined;
    if (rest !== undefined) long.cutField = context.scrub.word(rest, /./) ?? "";
    // Half of a URL can end inside its password, which would then pass for a host. A body's error code is at its top.
    else if (!cut || key.endsWith("body"))
      takeField(record, key === "@timestamp" ? "timestamp" : key, unescapeGo(value), context);
  }
}

function recordOf(
  provider: string,
  piece: string,
  context: LineContext,
  readMessage: ReadMessage,
): PendingRecord | undefined {
  const message = unescapeGo(membersOf(piece).find(({ key }) => key === "@message")?.value ?? "");
  if (structuredOpenings.find(message, 0)?.opening === message) return beginRecord(message, provider, context);
  return readMessage(provider, message, context);
}

/** Says whether the message was a piece of a line that tells of anything. */
export function readLongLinePiece(
  provider: string,
  piece: string,
  context: LineContext,
  readMessage: ReadMessage,
): boolean {
  const { reading } = context;
  const isFirst = piece.length >= FULL_PIECE && FIRST_PIECE.test(piece);
  if ((!isFirst && !reading.longLines) || context.level !== "debug") return false;

  let long = reading.longLines?.find((open) => open.provider === provider);
  // Another process of the same provider can write between two pieces.
  if (!isFirst && (!long || (piece.length < FULL_PIECE && !piece.endsWith("}")))) return false;
  if (isFirst) {
    const record = recordOf(provider, piece, context, readMessage);
    long = record && { provider, record, cutField: "" };
  }
  const open = reading.longLines?.filter((other) => other.provider !== provider) ?? [];
  if (long) {
    readPiece(long, piece, context);
    if (isLastPiece(piece)) endRecord(long.record, context);
    else open.push(long);
  }
  reading.longLines = open.length > 0 ? open : undefined;
  return true;
}
