// Cloudflare's provider 5, and others that Stainless generates. A message opens with a blank line. Then comes
// `GET /path HTTP/1.1` with headers behind `>`, or `< HTTP/2.0 200 OK` with headers behind `<`. No line has the host.
import { rpcFields } from "../plugin/rpc-records.ts";
import type { Facts } from "../plugin/state.ts";
import type { Scrubber } from "../scrub/scrubber.ts";
import { httpRequest, httpResult, invocationOf, REQUEST_ID } from "./facts.ts";
import { readFirstLine } from "./first-line.ts";
import type { MessageFamily } from "./message-family.ts";

function readStartLine(line: string, facts: Facts, scrub: Scrubber): void {
  facts.part = readFirstLine(line, facts, scrub) ? "headers" : "body";
}

function readHeader(line: string, facts: Facts, scrub: Scrubber): void {
  const [, name, value] = /^[<>] ([\w-]{1,80}): (.*)/.exec(line) ?? [];
  if (name === undefined) facts.part = "body";
  else if (name === "x-stainless-retry-count") facts.resend = scrub.word(value, /^\d{1,4}$/);
  else if (name === "cf-ray") facts.requestId = scrub.word(value, REQUEST_ID);
}

export const cloudflare: MessageFamily = {
  name: "cloudflare",
  opens: (line) => line === "",
  fields: new Map(Object.entries(rpcFields)),
  readMessageLine(line, facts, scrub) {
    if (facts.part === "headers") readHeader(line, facts, scrub);
    else if (facts.part === undefined && line !== "") readStartLine(line, facts, scrub);
  },
  events(facts) {
    // The requests of one provider call are made one at a time.
    const pair = `${facts.provider} ${facts.rpc}`;
    if (facts.status) return [{ kind: "http_end", ...httpResult(pair, facts), provider: facts.provider }];
    if (!facts.method) return [];
    const resend = facts.resend === undefined ? undefined : Number(facts.resend);
    return [{ ...httpRequest(pair, facts), invocation: invocationOf(pair, facts), resend }];
  },
};
