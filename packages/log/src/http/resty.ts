// The resty client. It prints a request and its answer together once the answer has come, and says how long it took.
import { rpcFields } from "../plugin/rpc-records.ts";
import type { Facts } from "../plugin/state.ts";
import type { Scrubber } from "../scrub/scrubber.ts";
import type { DumpFamily } from "./dump-family.ts";
import {
  bodyField,
  goDurationMs,
  httpRequest,
  httpResult,
  invocationOf,
  readRateLimitHeader,
  statusField,
} from "./facts.ts";
import { readFirstLine } from "./first-line.ts";
import type { MessageFamily } from "./message-family.ts";
import { hostField } from "./url.ts";

const LABELLED = /^([A-Z][A-Z ]{2,14}?) *: ?(.*)$/s;

function readRequestLine(line: string, facts: Facts, scrub: Scrubber): void {
  if (!facts.method) readFirstLine(line, facts, scrub);
  else if (!facts.host && line.startsWith("HOST ")) hostField(line.slice(line.indexOf(":") + 1).trim(), facts, scrub);
}

/** On standard error, where each line is relayed by itself. */
export const resty: DumpFamily = {
  name: "resty",
  open: (message) => (message.startsWith("~~~ REQUEST ~~~") ? { direction: "response", pair: "resty" } : undefined),
  asOnWire(line, { part, facts }, scrub) {
    const [, label, value = ""] = LABELLED.exec(line) ?? [];
    if (label === "STATUS" && part === "start") return [`HTTP/1.1 ${value}`];
    if (part === "start") {
      readRequestLine(line, facts, scrub);
      return [];
    }
    if (label === "TIME DURATION") facts.durationMs = String(goDurationMs(value));
    return label && label !== "BODY" ? [] : [label ? "" : line.trim()];
  },
};

function readAnswerLine(line: string, facts: Facts, scrub: Scrubber): void {
  const [, label, value = ""] = LABELLED.exec(line) ?? [];
  const [, header, content = ""] = /^\s+([\w-]{1,80}): (.*)/.exec(line) ?? [];
  if (label === "STATUS") statusField(value, facts, scrub);
  else if (label === "TIME DURATION") facts.durationMs = String(goDurationMs(value));
  else if (label === "BODY") facts.section = "body";
  else if (header) readRateLimitHeader(header.toLowerCase(), content, facts);
}

/** Through the plugin's logger, where it is one message with fields after it. */
export const restyMessage: MessageFamily = {
  name: "resty",
  opens: (line) => /^={3,100}$/.test(line),
  fields: new Map(Object.entries(rpcFields)),
  readMessageLine(line, facts, scrub) {
    if (facts.section === undefined) facts.section = line.startsWith("~~~ REQUEST ~~~") ? "request" : undefined;
    else if (facts.section === "answer") readAnswerLine(line, facts, scrub);
    else if (facts.section === "body") bodyField(Number(facts.status) >= 400 ? line : "", facts, scrub);
    else if (line.startsWith("~~~ RESPONSE ~~~")) facts.section = "answer";
    else readRequestLine(line, facts, scrub);
  },
  events(facts) {
    if (!facts.method || facts.durationMs === undefined) return [];
    const pair = `${facts.provider}/resty ${facts.rpc}`;
    const request = { ...httpRequest(pair, facts), invocation: invocationOf(pair, facts) };
    return [{ ...request, ...httpResult(pair, facts), kind: "http_end", durationMs: Number(facts.durationMs) }];
  },
};
