// A request or an answer that a provider tells of in words or fields of its own. It may log the same exchange in an
// exact form too, or never log an answer, so what it has logged so far decides whether these count.
import type { HttpEventBody } from "../events/http-events.ts";
import type { Facts } from "../plugin/state.ts";
import type { LineContext } from "../runs/log-stream.ts";
import { goDurationMs, httpRequest, httpResult, invocationOf, METHODS, statusField } from "./facts.ts";
import { habitOf, loosePair, MOST_UNANSWERED } from "./habits.ts";
import { urlField } from "./url.ts";

export function looseEvents(facts: Facts, context: LineContext): HttpEventBody[] {
  const { provider, rpc, exchange, method, target, status, failed } = facts;
  const isWhole = method !== undefined && target !== undefined;
  if (status && facts.ahead) return [];
  const habit = isWhole || status || failed ? habitOf(provider, context) : undefined;
  if (!habit || habit.logs === "exactly") return [];
  const pair = loosePair(provider, rpc);
  const request = {
    ...httpRequest(pair, facts),
    exchange,
    invocation: isWhole ? invocationOf(pair, facts) : undefined,
  };
  if (status || failed) {
    if (status && habit.requests > 0) habit.logs = "answers";
    const durationMs = facts.durationMs === undefined ? undefined : Number(facts.durationMs);
    return [{ ...request, ...httpResult(pair, facts), kind: "http_end", durationMs, tentative: !isWhole || undefined }];
  }
  if (habit.logs === "answers") return [request];
  return habit.requests++ < MOST_UNANSWERED ? [{ ...request, tentative: true }] : [];
}

export const GO_DURATION = String.raw`(?:[\d.]{1,20}(?:h|ms|m|s|[^\x00-\x7f]{1,2}s)){1,3}`;
const CALL = new RegExp(
  String.raw`^([^"{]{0,80}?)\b(${METHODS}):? (?:(?:request )?(?:to |for )?|(?:URL|url): ?)((?:https?:\/\/|\/)[^\s"]*?)[:,]?(?:\s(.{0,200})|$)`,
);
const STATUS_AFTER_URL =
  /^[\s(:=>-]{0,5}(?:(?:returned|responded|with|HTTP|status|code|response)[ :=_]{1,2}){0,4}([1-5]\d\d)(?![\w.])/i;
const STATUS_ALONE =
  /^[^"{]{0,60}?\bresponse(?: received)?(?:[ _]?status)?(?:[ _]?code)?(?: ?[:=]| was| is)? ([1-5]\d\d)(?: ([A-Za-z].{0,160})|[:,]|$)/i;
const TOOK = new RegExp(String.raw`(?:\(|\bin |\btook |\bafter |^\d{3} )(${GO_DURATION})(?!\w)`);
/** An error or a retry names a request that has been logged already, or is long over. */
const ABOUT_EARLIER = /err|fail|retry|retri|unable|could not|cannot|wait|sleep/i;

/** A status under such words is a setting, as of a health check: what is still being done has had no answer. */
export const looksAhead = (words: string): boolean =>
  /^[A-Za-z]{2,20}ing\b/.test(words) && !/^\w+ (?:the |HTTP |API )?(?:request|response)\b/i.test(words);

/** `Request URL: GET https://…`, `Response Code: 200` or `GET https://… 200 OK (35ms)`. */
export function readSentence(provider: string, message: string, context: LineContext): void {
  const facts: Facts = { provider, ahead: looksAhead(message) ? "yes" : undefined };
  const [, before = "", method, url, after = ""] = CALL.exec(message) ?? [];
  if (url) {
    const status = STATUS_AFTER_URL.exec(after)?.[1] ?? STATUS_ALONE.exec(before.trimEnd())?.[1];
    if (ABOUT_EARLIER.test(before) || /retrying|failed/.test(after) || (!status && /respon/i.test(before))) return;
    // A request line that a message quotes.
    if (!status && after.startsWith("HTTP/")) return;
    const took = status && TOOK.exec(after)?.[1];
    Object.assign(facts, { method, durationMs: took ? String(goDurationMs(took)) : undefined });
    urlField(url, facts, context.scrub);
    statusField(status ?? "", facts, context.scrub);
  } else {
    const [all = "", status, reason = ""] = STATUS_ALONE.exec(message) ?? [];
    if (!status || ABOUT_EARLIER.test(all.slice(0, all.indexOf(status)))) return;
    statusField(`${status} ${reason.replace(/: timestamp=.*/, "")}`, facts, context.scrub);
  }
  for (const event of looseEvents(facts, context)) context.emit(event);
}
