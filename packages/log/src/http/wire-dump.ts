// An HTTP message logged as it went over the wire, a line at a time. Other lines can fall between its lines.

import type { Facts, WireDump } from "../plugin/state.ts";
import type { LineContext } from "../runs/log-stream.ts";
import type { Scrubber } from "../scrub/scrubber.ts";
import {
  errorCodeInBody,
  httpRequest,
  httpResult,
  invocationOf,
  METHODS,
  REQUEST_ID,
  readRateLimitHeader,
} from "./facts.ts";
import { dumpFamilies } from "./families.ts";
import { readFirstLine } from "./first-line.ts";
import { dumpPair, habitOf, logsExactly, MOST_UNANSWERED } from "./habits.ts";
import { readSentence } from "./loose.ts";
import { readRetryableLine } from "./retryable-http.ts";
import { hostField, urlField } from "./url.ts";

const LINES_TO_START = 4;
const HEADER_LINES = 200;
/** A failure's error code is near the top of its body. */
const BODY_LINES = 40;
const REQUEST_ID_HEADERS = new Set(["x-amzn-requestid", "x-amz-request-id", "x-ms-request-id", "x-request-id"]);

/** The family of a dump that is known by its form alone. */
const [HEADED, BARE] = ["headed", "bare"];
const HEADING = /request|response/i;
const HEADS_BODY = /(?:request|response) (?:body|payload)/i;
const HEADING_LENGTH = 120;
const MAY_TELL = new RegExp(String.raw`\b(?:${METHODS}):? |[Rr]equest|[Rr]esponse|REQUEST|RESPONSE`);
const FIRST_LINE_IN_HEADING = new RegExp(
  String.raw`^[^"{]{1,120}?[:\]>] ?(?=(?:${METHODS}) \S+ HTTP\/|HTTP\/[\d.]{1,3} \d)`,
);
const URL_IN_HEADING = /https?:\/\/[^\s"]*?(?=:?(?:[\s"]|$))/;
const ID_IN_HEADING = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|#\d{1,9}\b|(?<=\b(?:ID|id)[:=] ?)[\w-]{1,64}/;

const dumpOf = (provider: string, { reading }: LineContext): WireDump | undefined =>
  reading.dumps.find((open) => open.provider === provider);

function openDump(provider: string, family: string, facts: Facts, context: LineContext): WireDump {
  endDump(provider, context);
  const origin = context.origin();
  facts.provider = provider;
  const dump: WireDump = {
    provider,
    family,
    direction: "request",
    part: "start",
    linesLeft: LINES_TO_START,
    origin,
    facts,
  };
  context.reading.dumps.push(dump);
  return dump;
}

function readFamilyLine(provider: string, message: string, context: LineContext): boolean {
  for (const family of dumpFamilies) {
    const opened = family.open(message, context, provider);
    if (!opened) continue;
    if ("events" in opened) {
      endDump(provider, context);
      for (const event of opened.events) context.emit({ ...event, pair: dumpPair(provider, event.pair) });
    } else {
      const { direction, ...facts } = opened;
      openDump(provider, family.name, facts, context).direction = direction;
    }
    return true;
  }
  return false;
}

/** The lines before a dump may have an id or a URL, which pairs a response with its request. */
function readHeading(line: string, facts: Facts, scrub: Scrubber): void {
  const url = URL_IN_HEADING.exec(line)?.[0];
  if (url) urlField(url, facts, scrub);
  // Those in fields are of the provider call, and not of the exchange.
  const words = (url ? line.replace(url, "") : line).slice(0, HEADING_LENGTH).replace(/\btf_\w+=.*/, "");
  const id = ID_IN_HEADING.exec(words)?.[0];
  if (id) facts.exchange ??= scrub.standIn(id);
}

/** The first line of one of a provider's messages. One that has no level may as well be a row of a dump. */
export function readHttpMessage(provider: string, message: string, hasLevel: boolean, context: LineContext): void {
  if (readFamilyLine(provider, message, context)) return;
  const retried = readRetryableLine(provider, message, hasLevel, context);
  if (retried) {
    endDump(provider, context);
    for (const event of retried) context.emit(event);
    return;
  }
  const open = dumpOf(provider, context);
  const isRow = open ? !hasLevel && (open.part !== "body" || message[0] === " ") : message[0] === " ";
  const opening = isRow ? "" : message.slice(0, HEADING_LENGTH);
  if (!MAY_TELL.test(opening) || /^[{[]\s*"|^</.test(opening)) {
    readDumpLine(provider, message, context);
    return;
  }
  const heading = FIRST_LINE_IN_HEADING.exec(message)?.[0];
  const isFirstLine = heading !== undefined || / HTTP\/[\d.]{1,3}\s*$|^HTTP\//.test(message);
  if (!isFirstLine && !logsExactly(provider, context)) readSentence(provider, message, context);
  const words = heading ?? (isFirstLine ? "" : opening);
  if (HEADING.test(words) && !HEADS_BODY.test(words))
    readHeading(heading ?? message, openDump(provider, HEADED, {}, context).facts, context.scrub);
  if (isFirstLine) readDumpLine(provider, message.slice(heading?.length), context);
}

export function readDumpLine(provider: string, line: string, context: LineContext): void {
  let dump = dumpOf(provider, context);
  if (dump?.part !== "start" && mayBeFirstLine(line)) {
    const facts: Facts = { provider };
    const direction = readFirstLine(line, facts, context.scrub);
    if (direction === "response" || (direction && mayDumpBare(provider, context))) {
      dump = openDump(provider, BARE, facts, context);
      Object.assign(dump, { direction, part: "headers", linesLeft: HEADER_LINES });
      return;
    }
  }
  if (!dump) return;
  const { family } = dump;
  for (const each of dumpFamilies.find(({ name }) => name === family)?.asOnWire?.(line, dump, context.scrub) ?? [
    line,
  ]) {
    dump.linesLeft--;
    if (dump.part === "start") readStartLine(dump, each, context.scrub);
    else if (dump.part === "headers") readHeader(dump, each, context);
    else readBodyLine(dump, each, context);
  }
  if (dump.linesLeft <= 0) endDump(provider, context);
}

/** A body or a message can hold a request line too. So it does, if its provider tells of requests in its own words. */
const mayDumpBare = (provider: string, context: LineContext): boolean => habitOf(provider, context)?.logs !== "answers";

/** Most rows of a dump begin with a space, and are passed over at that. */
const mayBeFirstLine = (line: string): boolean => line.charCodeAt(0) > 32 && line.includes("HTTP/");

export function endDump(provider: string, context: LineContext): void {
  const { dumps } = context.reading;
  const at = dumps.findIndex((open) => open.provider === provider);
  const [dump] = at < 0 ? [] : dumps.splice(at, 1);
  if (dump?.part === "headers") emitMessage(dump, context);
}

function readStartLine(dump: WireDump, line: string, scrub: Scrubber): void {
  const { facts } = dump;
  const direction = facts.unanswered ? "response" : readFirstLine(line, facts, scrub);
  if (direction) Object.assign(dump, { direction, part: "headers", linesLeft: HEADER_LINES });
  else if (dump.family === HEADED && /^(?:[\w -]{0,20}ID: |[A-Z]{3,10} http)/.test(line))
    readHeading(line, facts, scrub);
}

function readHeader(dump: WireDump, line: string, context: LineContext): void {
  const [, name, value = ""] = /^(?:[<>] )?([\w-]{1,80}) *: ?(.*)$/s.exec(line) ?? [];
  const header = name?.toLowerCase();
  if (header === undefined) {
    emitMessage(dump, context);
    dump.part = "body";
    dump.linesLeft = Number(dump.facts.status) >= 400 ? BODY_LINES : 0;
  } else if (header === "host") {
    hostField(value.trim(), dump.facts, context.scrub);
  } else if (REQUEST_ID_HEADERS.has(header)) {
    dump.facts.requestId = context.scrub.word(value.trim(), REQUEST_ID);
  } else if (header === "date" && value.endsWith(" GMT")) {
    context.revealUtc(Date.parse(value));
  } else {
    readRateLimitHeader(header, value, dump.facts);
  }
}

function readBodyLine(dump: WireDump, line: string, context: LineContext): void {
  const code = errorCodeInBody(line, dump.facts.code, context.scrub);
  if (code === dump.facts.code) return;
  dump.facts.code = code;
  context.emit({ kind: "http_note", ...httpResult(dumpPair(dump.provider, dump.facts.pair), dump.facts) });
}

function emitMessage({ provider, family, direction, facts, origin }: WireDump, context: LineContext): void {
  const pair = dumpPair(provider, facts.pair);
  const { operation, exchange, target } = facts;
  const request = () => ({ ...httpRequest(pair, facts), provider, exchange, invocation: invocationOf(pair, facts) });
  const habit = habitOf(provider, context);
  if (direction === "response") {
    // An interim answer, such as 100 Continue, is followed by the true one.
    if (facts.status === "100") return;
    if (habit?.bare === "asked" && (family === BARE || habit.logs !== "exactly"))
      Object.assign(habit, { bare: "answered", logs: "exactly" });
    const tentative = family === BARE || undefined;
    const asked =
      facts.durationMs === undefined ? { operation, target } : { ...request(), durationMs: Number(facts.durationMs) };
    context.emit({ ...asked, ...httpResult(pair, facts), kind: "http_end", provider, exchange, tentative }, origin);
    return;
  }
  const isDoubtful = family === BARE ? habit?.bare !== "answered" : family === HEADED && habit?.logs === "answers";
  if (habit && isDoubtful) {
    habit.bare = "asked";
    if (habit.requests++ < MOST_UNANSWERED) context.emit({ ...request(), tentative: true }, origin);
    return;
  }
  if (habit) habit.logs = "exactly";
  context.emit(request(), origin);
}
