// The few facts that are taken from an HTTP exchange, whichever family logged it.

import type { EventBody } from "../events/events.ts";
import type { HttpEventBody, HttpResult } from "../events/http-events.ts";
import type { FieldReader } from "../plugin/rpc-records.ts";
import type { Facts } from "../plugin/state.ts";
import { isReadable, sentenceOf } from "../quotes/sentence.ts";
import type { Scrubber } from "../scrub/scrubber.ts";

export const METHODS = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|LIST";
export const METHOD = /^[A-Z]{3,10}$/;
export const STATUS = /^[1-5]\d\d$/;
export const REQUEST_ID = /^[\w:-]{8,64}$/;
export const OPERATION_WORD = /^[A-Za-z][\w ./-]{0,100}$/;
const ERROR_CODE = /^[A-Za-z][A-Za-z._]{2,70}\d{0,3}$/;

const THROTTLING =
  /throttl|too_?many_?requests|rate_?limit|^RequestLimitExceeded|^SlowDown|^RESOURCE_EXHAUSTED|ThroughputExceeded|^PriorRequestNotComplete|^BandwidthLimitExceeded/i;
const CODE_IN_BODY =
  /<Code>([^<]{1,80})<|"(?:__type|[Cc]ode|reason|status)\\?" ?: ?\\?"(?:[\w.]{0,80}#)?([\w.]{1,80})\\?"/g;

const isThrottlingCode = (code: string | undefined): boolean => code !== undefined && THROTTLING.test(code);

export const errorCode = (text: string | undefined, scrub: Scrubber): string | undefined =>
  scrub.word(text, ERROR_CODE);

/** The first error code in a line of a body, unless a later one tells of throttling. */
export function errorCodeInBody(line: string, known: string | undefined, scrub: Scrubber): string | undefined {
  let best = known;
  for (const match of line.slice(0, 4096).matchAll(CODE_IN_BODY)) {
    const code = errorCode(match[1] ?? match[2], scrub);
    if (best === undefined || (isThrottlingCode(code) && !isThrottlingCode(best))) best = code;
  }
  return best;
}

export const bodyField: FieldReader = (value, facts, scrub) => {
  facts.code = errorCodeInBody(value, facts.code, scrub);
};

const STANDARD_REASON =
  /^(?:Bad (?:Request|Gateway)|Not \w+|Method Not Allowed|(?:Request|Gateway) Time-?out|Precondition \w+|Unprocessable \w+|Too Many Requests|Internal Server Error|Service (?:Temporarily )?Unavailable|[\w-]*)$/i;

/** Takes `503`, or `500 guest agent is not running`. */
export const statusField: FieldReader = (value, facts, scrub) => {
  const [, status, reason = ""] = /^([1-5]\d\d)(?: +(.*)|$)/.exec(value.slice(0, 200).trim()) ?? [];
  if (status === undefined) return;
  facts.status = scrub.word(status, STATUS);
  if (Number(status) < 400 || STANDARD_REASON.test(reason)) return;
  const allowed = scrub.strict ? "" : scrub.quote(reason, sentenceOf);
  if (isReadable(allowed)) facts.reason = allowed;
};

/** Most are so, and need no parser. */
const PLAIN_HOST = /^(?:https?:\/\/)?([a-z\d][a-z\d.-]{0,252})(?::\d{1,5})?(?:\/[^@]*)?$/;

/** The host of a URL or of a `Host` header, without user or port. */
export function hostOf(text: string, scrub: Scrubber): string | undefined {
  const plain = PLAIN_HOST.exec(text)?.[1];
  if (plain) return scrub.word(plain, /./);
  const url = text.includes("://") ? text : `http://${text}`;
  // With an unescaped slash in a password, the user would be taken for the host.
  if (url.length > 16_384 || !URL.canParse(url) || /^[^/]*\/\/[^/@]*:[^/@]*\/[^?]*@/.test(url.slice(0, 512)))
    return undefined;
  return scrub.word(new URL(url).hostname, /^[\w.:[\]-]{1,253}$/);
}

/** GitHub, and APIs modelled on it, throttle with a 403. Only these headers tell it from a refusal. */
export function readRateLimitHeader(header: string, value: string, facts: Facts): void {
  if (header === "retry-after" || (header === "x-ratelimit-remaining" && value.trim() === "0"))
    facts.rateLimited = "yes";
  if (header === "retry-after" && /^\d{1,4}$/.test(value.trim())) facts.retryAfter = String(Number(value));
}

const DURATION_PART = /([\d.]{1,20})(h|ms|m|s|[^\d.]{1,2}s)/g;
const UNIT_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
export const LONGEST_PAUSE_MS = 3_600_000;

/** One of Go's durations, such as `1m1.5s`, in whole milliseconds. */
export function goDurationMs(text: string): number {
  let ms = 0;
  for (const [, amount, unit = ""] of text.matchAll(DURATION_PART)) ms += Number(amount) * (UNIT_MS[unit] ?? 0);
  return Math.min(Math.round(ms) || 0, LONGEST_PAUSE_MS);
}

/** An exchange that was logged whole, after its answer. */
export const wholeExchange = (pair: string, facts: Facts, invocation: string): HttpEventBody[] => [
  { ...httpRequest(pair, facts), invocation, untimed: true },
  { kind: "http_end", ...httpResult(pair, facts) },
];

export function httpResult(pair: string, facts: Facts): HttpResult {
  const status = facts.status === undefined ? undefined : Number(facts.status);
  // Any body can have a member named `code`. Only a failure's is an error code.
  const code = status !== undefined && status < 400 ? undefined : facts.code;
  const limited = status === 403 && facts.rateLimited !== undefined;
  const throttled = status === 429 || limited || isThrottlingCode(code) ? true : undefined;
  const retryAfterMs = facts.retryAfter === undefined ? undefined : Number(facts.retryAfter) * 1000;
  return { pair, status, code, reason: facts.reason, requestId: facts.requestId, throttled, retryAfterMs };
}

/** There a path is a bucket and a key. */
const OBJECT_STORE = /(?:^|\.)(?:s3|r2|blob|dfs|file)[.-]/;
const NAMELESS_HOST = /^(?:localhost|[\d.]+|\[.*)$/;

/** With no name, a call goes by its method and host. That says more than a path with no kind in it. */
function nameOfCall({ method, host = "localhost", kinds, azureType }: Facts): string | undefined {
  if (!method || !kinds) return undefined;
  if (azureType && host.startsWith("management.")) return `${method} ${azureType}`;
  const saysNothing = kinds === "/" || kinds === "/*" || OBJECT_STORE.test(host);
  return saysNothing && !NAMELESS_HOST.test(host) ? undefined : `${method} ${kinds}`;
}

/** Below trace level, a request's fields are all that is known of the provider call that made it. */
export function httpRequest(pair: string, facts: Facts): Extract<EventBody, { kind: "http" }> {
  const { provider, rpc, rpcMethod, resourceType, method, host, target, page } = facts;
  const operation = facts.operation ?? nameOfCall(facts);
  return { kind: "http", pair, provider, rpc, rpcMethod, resourceType, method, host, operation, target, page };
}

/** Tries of one call have the same pair, method and URL. */
export const invocationOf = (pair: string, { method, target }: Facts): string => `${pair} ${method} ${target}`;
