// A request or an answer in `key=value` fields, under any message. Providers name the fields much alike.
import type { HttpEventBody } from "../events/http-events.ts";
import { callId, type FieldReader, recordKind, rpcFields, word } from "../plugin/rpc-records.ts";
import type { Facts } from "../plugin/state.ts";
import {
  bodyField,
  goDurationMs,
  httpRequest,
  httpResult,
  invocationOf,
  METHODS,
  REQUEST_ID,
  readRateLimitHeader,
  STATUS,
  statusField,
} from "./facts.ts";
import { readFirstLine } from "./first-line.ts";
import { speaksOfRateLimit } from "./github.ts";
import { GO_DURATION, looksAhead, looseEvents } from "./loose.ts";
import { failedAttempt } from "./retryable-http.ts";
import { hostField, urlField } from "./url.ts";

const PREFIXES = ["", "http_", "http.", "req_", "request_", "request.", "http.request.", "api_"];
const ANSWER_PREFIXES = ["", "http_", "http.", "res_", "resp_", "response_", "response.", "http.response."];
const LONGEST_FIRST_LINE = 4096;
const IS_DURATION = new RegExp(`^${GO_DURATION}$`);

const each = (prefixes: string[], names: string[], read: FieldReader): Record<string, FieldReader> =>
  Object.fromEntries(prefixes.flatMap((prefix) => names.map((name) => [prefix + name, read])));

const method = word("method", new RegExp(`^(?:${METHODS})$`));

const body: FieldReader = (value, facts, scrub) => {
  bodyField(value, facts, scrub);
  if (speaksOfRateLimit(value)) facts.rateLimited = "yes";
};

/** The logging transport of terraform-plugin-sdk, which many providers use. It has each header as a field too. */
const ofSdk: Record<string, FieldReader> = {
  ...rpcFields,
  tf_http_trans_id: callId("exchange"),
  tf_http_req_method: method,
  tf_http_req_uri: urlField,
  tf_http_res_status_code: word("status", STATUS),
  tf_http_res_status_reason: statusField,
  tf_http_res_body: body,
  Host: hostField,
  "Retry-After": (value, facts) => readRateLimitHeader("retry-after", value, facts),
  "X-Ratelimit-Remaining": (value, facts) => readRateLimitHeader("x-ratelimit-remaining", value, facts),
  "X-Request-Id": word("requestId", REQUEST_ID),
};

function sdkEvents(facts: Facts): HttpEventBody[] {
  const pair = facts.exchange ?? "";
  if (facts.status) return [{ kind: "http_end", ...httpResult(pair, facts), provider: facts.provider }];
  const invocation = invocationOf(`${facts.provider} ${facts.rpc}`, facts);
  return facts.method ? [{ ...httpRequest(pair, facts), invocation }] : [];
}

const sdkRecord = recordKind(ofSdk, sdkEvents);
export const sdkRecords = { "Sending HTTP Request": sdkRecord, "Received HTTP Response": sdkRecord };

export const ANY_MESSAGE = "any message";
export const anyRecord = recordKind(
  {
    ...ofSdk,
    ...each(PREFIXES, ["method", "Method", "verb"], method),
    ...each(PREFIXES, ["url", "URL", "uri", "path", "endpoint"], urlField),
    ...each(PREFIXES, ["host"], hostField),
    ...each(ANSWER_PREFIXES, ["status", "Status", "status_code", "statusCode", "StatusCode", "code"], statusField),
    ...each(ANSWER_PREFIXES, ["body"], body),
    ...each(["request", "req", "trace", "correlation", "transaction"], ["_id", "Id", "ID"], (value, facts, scrub) => {
      facts.exchange ??= scrub.standIn(value);
    }),
    ...each(["", "http_", "http."], ["duration", "elapsed", "latency", "took"], (value, facts) => {
      if (IS_DURATION.test(value)) facts.durationMs = String(goDurationMs(value));
    }),
    ...each(["duration", "elapsed", "latency"], ["_ms"], word("durationMs", /^\d{1,7}(?:\.\d{1,9})?$/)),
    "url.full": urlField,
  },
  (facts, context) =>
    facts.failed && facts.method && facts.target && !facts.status
      ? failedAttempt(facts, context)
      : looseEvents(facts, context),
);

/** Any other field may hold a dump, of which the first line is enough. */
export const otherField: FieldReader = (value, facts, scrub) => {
  if (!facts.method && !facts.status && !facts.ahead)
    readFirstLine(value.slice(0, LONGEST_FIRST_LINE).split(/\r?\n/, 1)[0] ?? "", facts, scrub);
};

const OF_EXCHANGE = /request|response|\bhttp\b|\bapi\b/i;
/** Such a message has the fields of an exchange that another has told of. */
const OF_PART = /\b(?:body|headers?|payload|retry\w*|pars\w+|decod\w+)\b/i;

/** What a message's own words add to its fields, if it may tell of an exchange at all. */
export function factsOfMessage(words: string): Facts | undefined {
  if (!OF_EXCHANGE.test(words) || OF_PART.test(words)) return undefined;
  if (/request (?:failed|error)/i.test(words)) return { failed: "yes" };
  return looksAhead(words) ? { ahead: "yes" } : {};
}
