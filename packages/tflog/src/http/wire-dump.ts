// An HTTP message logged as it went over the wire, a line at a time. Other lines can fall between its lines.
import type { EventBody } from "../events/events.ts";
import type { Facts } from "../plugin/rpc-records.ts";
import type { LineContext, Origin } from "../runs/lane.ts";
import type { Scrubber } from "../scrub/scrubber.ts";
import { errorCodeInBody, hostOf, httpResult, METHOD, pathKey, REQUEST_ID, STATUS } from "./facts.ts";
import { dumpFamilies } from "./families.ts";

type Direction = "request" | "response";

export interface DumpFamily {
  name: string;
  /** Recognises the line that announces a dump, or one that is an event by itself. */
  open(
    message: string,
    scrub: Scrubber,
  ): { direction: Direction; pair?: string; operation?: string } | { event: HttpEvent } | undefined;
  /** A request's pair is the `pathKey` of its path. */
  pairsByPath?: true;
  /** What kind of thing the path names, with none of the user's own names in it. */
  kindOfResource?(path: string): string | undefined;
  /** Only for these providers, on these hosts, is it known which parts of a path are names. */
  providers?: string[];
  knowsHost?(host: string): boolean;
}

type HttpEvent = Extract<EventBody, { kind: "http_end" | "http_note" }>;

export interface WireDump {
  provider: string;
  family: string;
  direction: Direction;
  part: "start" | "headers" | "body";
  linesLeft: number;
  origin: Origin;
  facts: Facts;
}

const LINES_TO_START = 4;
const HEADER_LINES = 200;
/** A failure's error code is near the top of its body. */
const BODY_LINES = 40;
const KIND = /^[A-Za-z][A-Za-z./]{0,120}$/;
const REQUEST_ID_HEADERS = new Set(["x-amzn-requestid", "x-amz-request-id", "x-ms-request-id", "x-request-id"]);

const pairOf = (provider: string, pair = ""): string => `${provider} ${pair}`;

/** Says whether the message belonged to a family. */
export function beginDump(provider: string, message: string, context: LineContext): boolean {
  for (const family of dumpFamilies) {
    const opened = family.open(message, context.scrub);
    if (!opened) continue;
    endDump(provider, context);
    if ("event" in opened) {
      context.emit({ ...opened.event, pair: pairOf(provider, opened.event.pair) });
    } else {
      const { direction, ...facts } = opened;
      const origin = context.origin();
      context.reading.dumps.push({
        provider,
        family: family.name,
        direction,
        part: "start",
        linesLeft: LINES_TO_START,
        origin,
        facts,
      });
    }
    return true;
  }
  return false;
}

export function readDumpLine(provider: string, line: string, context: LineContext): void {
  const dump = context.reading.dumps.find((open) => open.provider === provider);
  if (!dump) return;
  dump.linesLeft--;
  if (dump.part === "start") readStartLine(dump, line, context.scrub);
  else if (dump.part === "headers") readHeader(dump, line, context);
  else readBodyLine(dump, line, context);
  if (dump.linesLeft <= 0) endDump(provider, context);
}

export function endDump(provider: string, context: LineContext): void {
  const { dumps } = context.reading;
  const at = dumps.findIndex((open) => open.provider === provider);
  const [dump] = at < 0 ? [] : dumps.splice(at, 1);
  if (dump?.part === "headers") emitMessage(dump, context);
}

function readStartLine(dump: WireDump, line: string, scrub: Scrubber): void {
  const { facts } = dump;
  if (dump.direction === "response") {
    facts.status = scrub.word(/^HTTP\/[\d.]{1,3} (\d{3})/.exec(line)?.[1], STATUS);
    if (!facts.status) return;
  } else {
    const [, method, target] = /^([A-Z]{3,10}) (\S+) HTTP\//.exec(line) ?? [];
    if (!target) return;
    const family = dumpFamilies.find(({ name }) => name === dump.family);
    facts.method = scrub.word(method, METHOD);
    facts.path = pathKey(target);
    if (family?.pairsByPath) facts.pair = facts.path;
    if (family?.providers?.includes(dump.provider))
      facts.kind = scrub.word(family?.kindOfResource?.(target.slice(0, 4096).split("?")[0] ?? ""), KIND);
  }
  dump.part = "headers";
  dump.linesLeft = HEADER_LINES;
}

function readHeader(dump: WireDump, line: string, context: LineContext): void {
  const [, name, value = ""] = /^([\w-]{1,80}): ?(.*)$/s.exec(line) ?? [];
  const header = name?.toLowerCase();
  if (header === undefined) {
    emitMessage(dump, context);
    dump.part = "body";
    dump.linesLeft = Number(dump.facts.status) >= 400 ? BODY_LINES : 0;
  } else if (header === "host") {
    dump.facts.host = hostOf(value.trim(), context.scrub);
  } else if (REQUEST_ID_HEADERS.has(header)) {
    dump.facts.requestId = context.scrub.word(value.trim(), REQUEST_ID);
  } else if (header === "date" && value.endsWith(" GMT")) {
    context.revealUtc(Date.parse(value));
  }
}

function readBodyLine(dump: WireDump, line: string, context: LineContext): void {
  const code = errorCodeInBody(line, dump.facts.code, context.scrub);
  if (code === dump.facts.code) return;
  dump.facts.code = code;
  context.emit({ kind: "http_note", ...httpResult(pairOf(dump.provider, dump.facts.pair), dump.facts) });
}

function emitMessage({ provider, family, direction, facts, origin }: WireDump, context: LineContext): void {
  const pair = pairOf(provider, facts.pair);
  if (direction === "response") {
    context.emit({ kind: "http_end", ...httpResult(pair, facts), provider, operation: facts.operation }, origin);
    return;
  }
  const { method, host, kind, path } = facts;
  const known = host !== undefined && dumpFamilies.find(({ name }) => name === family)?.knowsHost?.(host);
  const operation = facts.operation ?? (known && kind ? `${method} ${kind}` : undefined);
  context.emit(
    { kind: "http", pair, provider, method, host, operation, invocation: `${pair} ${method} ${path}` },
    origin,
  );
}
