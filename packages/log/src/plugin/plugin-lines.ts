// A plugin's own output, which core relays behind a prefix that differs from version to version.

import { readCrashLine } from "../core/crash.ts";
import { readExit } from "../core/provider-lines.ts";
import { readDumpLine, readHttpMessage } from "../http/wire-dump.ts";
import { followsRow } from "../quotes/quotes.ts";
import { hearBrokenCall, hearOldProvisioner, hearProvider } from "../quotes/speakers.ts";
import type { LineContext } from "../runs/log-stream.ts";
import { blankHead, type Level, readHead } from "../text/head.ts";
import { startsAt } from "../text/openings.ts";
import { readLongLinePiece } from "./long-line.ts";
import { providerOfBinary } from "./provider-name.ts";
import type { PendingRecord, WireDump } from "./state.ts";
import {
  beginMessage,
  beginOwnRecord,
  beginRecord,
  LAST_FIELD,
  readFieldLine,
  recordKind,
  structuredOpenings,
} from "./structured.ts";
import { isReadAtTrace } from "./trace-openings.ts";

/** Up to 0.14 provisioners are plugins too. Of their lines, only a crash is read. */
const PROVISIONER = "provisioner";
const inner = blankHead();
const LEVEL_TAG = /^\[(?:TRACE|DEBUG|INFO|WARN|ERROR)\] +/;
const BUILT_IN_TAG = /^([\w-]{1,80})-(provider|provisioner) \(internal\) /;

/** Only the first line of a message has a level: from its own tag, or from core if it came with fields. */
function levelOf(text: string, hasFields: boolean, context: LineContext): Level | undefined {
  if (text[0] === "[" && LEVEL_TAG.test(text)) return text.slice(1, text.indexOf("]")).toLowerCase() as Level;
  return hasFields || (text.includes(" timestamp=", text.length - 64) && LAST_FIELD.test(text.slice(-64)))
    ? context.level
    : undefined;
}

const FRESH_US = 5e6;
/** It has a stamp of its own, from just now. */
const isFresh = (text: string, stamped: boolean, context: LineContext): boolean =>
  LAST_FIELD.test(text.slice(-64)) ||
  (stamped && Math.abs(inner.stamp.wallUs - context.origin().stamp.wallUs) < FRESH_US);

const SAME_WRITE_US = 100_000;
/** Any sentence about a request may head a dump, but then the dump follows at once. */
const awaitsRow = ({ part, origin }: WireDump, context: LineContext): boolean =>
  part === "headers" || (part === "start" && context.origin().stamp.wallUs - origin.stamp.wallUs < SAME_WRITE_US);

/** A line that a provider wrote to its standard error, or through Go's `log`, which adds a stamp of its own. */
function readPluginText(provider: string, text: string, context: LineContext, hasFields = false): void {
  context.reading.continuation = { of: "plugin", source: provider };
  const stamped = readHead(text, 0, text.length, inner);
  const message = stamped ? text.slice(inner.messageAt) : text.replace(LEVEL_TAG, "");
  const level = stamped ? inner.level : levelOf(text, hasFields, context);
  if (/^(?:plugin: )?[Pp]lugin address/.test(message)) context.emit({ kind: "launched", provider });
  else if (context.run?.level === "info" && message.startsWith("configuring server automatic mTLS"))
    context.emit({ kind: "launched", provider });
  else if (/^Waiting \S{1,20} before next try/.test(message)) context.emit({ kind: "poll", provider });
  else {
    // Nothing marks the end of a body, whose rows may begin with a level too.
    const isRow =
      !level ||
      context.reading.dumps.some((dump) => dump.provider === provider && awaitsRow(dump, context)) ||
      (followsRow(context) && !hasFields && !isFresh(text, stamped, context));
    hearProvider(provider, message, isRow ? undefined : level, context);
    if (!readCrashLine(provider, message, context)) readHttpMessage(provider, message, level !== undefined, context);
  }
}

/** A message under a provider's own logger: a piece of a long line, an exchange with fields after it, or plain text. */
function readPluginMessage(provider: string, message: string, context: LineContext): void {
  if (readLongLinePiece(provider, message, context, readWholeMessage)) return;
  const record = beginMessage(message, provider, context);
  // A blank line may as well be part of a dump or of a panic.
  if (!record || message === "") readPluginText(provider, message, context);
  if (record) readFieldLine(record, message, context);
  else readOwnFields(provider, message, context);
}

const OWN_WORDS = /^[A-Za-z][^:="]{2,80}$/;
const WORDS_BEFORE_FIELDS = /^([A-Za-z][^:="]{2,80}):(?: (?=[\w.@-]{1,80}=)|$)/;

function readOwnFields(provider: string, message: string, context: LineContext): void {
  const [all, words] = WORDS_BEFORE_FIELDS.exec(message) ?? [];
  const record = words && beginOwnRecord(words, provider, context);
  if (!record) return;
  // With nothing after the colon, either a field of several lines follows or a dump does.
  if (all === message) context.reading.continuation = { of: "plugin", source: provider, record };
  else readFieldLine(record, message.slice(all?.length), context);
}

/** A whole message, where it came as JSON. If it tells of an exchange, its record is returned to take its fields. */
export function readWholeMessage(
  provider: string,
  message: string,
  context: LineContext,
  hasFields = false,
): PendingRecord | undefined {
  const lines = message.split(/\r?\n/);
  const [first = "", ...rest] = lines;
  const record = rest.length > 0 ? beginMessage(first, provider, context) : undefined;
  if (record) {
    for (const line of lines) recordKind(record)?.readMessageLine?.(line, record.facts, context.scrub);
    return record;
  }
  readPluginText(provider, first, context, hasFields);
  for (const line of rest) {
    if (context.reading.dumps.length > 0) readPluginContinuation(provider, line, context);
    else if (!context.run || !readCrashLine(undefined, line, context)) readDumpLine(provider, line, context);
  }
  context.reading.continuation = undefined;
  return hasFields && rest.length === 0 && OWN_WORDS.test(first) ? beginOwnRecord(first, provider, context) : undefined;
}

export function readPluginContinuation(provider: string, line: string, context: LineContext): void {
  if (!readCrashLine(provider, line, context)) readDumpLine(provider, line, context);
}

/** `provider.NAME: `, `plugin.NAME: ` or `backend-s3: `, from 0.10.1 on. The logger's name starts at `at`. */
export function readNamedLogger(text: string, at: number, end: number, context: LineContext): void {
  const found = text.slice(at, end).indexOf(":");
  const colon = found < 0 ? end : at + found;
  const messageAt = Math.min(colon + 2, end);
  const structured = structuredOpenings.find(text, messageAt);
  if (!structured && context.level === "trace" && !isReadAtTrace(text, messageAt)) return;

  const provider = providerOfBinary(text.slice(at, colon), context.scrub);
  const fieldsAt = messageAt + (structured?.opening.length ?? 0);
  if (structured && (fieldsAt === end || startsAt(text, ":", fieldsAt))) {
    readFieldLine(beginRecord(structured.opening, provider, context), text.slice(fieldsAt + 1, end), context);
  } else if (provider) {
    readPluginMessage(provider, text.slice(messageAt, end), context);
  } else if (startsAt(text, "plugin.terraform", at)) {
    readCrashLine(PROVISIONER, text.slice(messageAt, end), context);
    hearOldProvisioner(text.slice(messageAt, end), context);
  } else if (context.level === "error" && text.slice(at, colon).includes("(*GRPCProvider)")) {
    hearBrokenCall(text.slice(messageAt, end), context);
  }
}

/** `plugin: BINARY: ` from 0.7 to 0.10.0, and `BINARY: ` in 0.6. Says whether the message was either. */
export function readOldPluginLine(message: string, context: LineContext): boolean {
  if (message.endsWith(": plugin process exited")) {
    readExit(message, context);
    return true;
  }
  const [prefix, binary] = /^(?:plugin: )?(terraform(?:-provi[\w.-]{1,120}|\.exe)?):(?: |$)/.exec(message) ?? [];
  if (!prefix || !binary || prefix.startsWith("terraform:")) return false;
  let text = message.slice(prefix.length);
  const tag = BUILT_IN_TAG.exec(text);
  if (tag) {
    context.reading.lastBuiltIn = tag[2] === "provider" ? context.scrub.name(tag[1] ?? "") : undefined;
    text = text.slice(tag[0].length);
  }
  const provider = binary.includes("-") ? providerOfBinary(binary, context.scrub) : context.reading.lastBuiltIn;
  if (provider) readPluginText(provider, text, context);
  else readCrashLine(PROVISIONER, text, context);
  return true;
}
