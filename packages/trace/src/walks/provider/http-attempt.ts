// The ways in which an attempt at an API call closes, and what is kept of it for the next.
import type { EventOf } from "@tfwalk/log";
import { tally } from "../run/facts.ts";
import { extendTo, markInferred, markUnfinished, send } from "../run/open-span.ts";
import type { Assembly } from "../state.ts";
import { rememberForRetry } from "./http-repeats.ts";
import type { Attempt } from "./http-state.ts";
import { noteReply } from "./replies.ts";

const MAX_HELD = 1000;

export const NO_RESPONSE = "no response";
/** `unlogged`: it is over, and the log does not say how it went. `unfinished`: it may still have been in flight. */
export type Fate = typeof NO_RESPONSE | "unfinished" | "unlogged";

export function closeAttempt({ providers: { attempts } }: Assembly, http: Attempt, endUs: number): void {
  const waiting = attempts.open.get(http.pair) ?? [];
  if (waiting.length > 1) waiting.splice(waiting.indexOf(http), 1);
  else attempts.open.delete(http.pair);
  attempts.openCount--;
  http.summary.open = false;
  extendTo(http.span, endUs);
}

export function recordResult(assembly: Assembly, http: Attempt, result: EventOf<"http_end" | "http_note">): void {
  const { status, code, reason, requestId, throttled, retryAfterMs } = result;
  const { attributes } = http.span;
  if (status !== undefined) attributes["http.response.status_code"] = status;
  if (code) attributes["error.type"] = code;
  if (reason) attributes["terraform.response.reason"] = reason;
  if (requestId) attributes["terraform.request.id"] = requestId;
  if (throttled) attributes["terraform.throttled"] = true;
  const known = Number(attributes["http.response.status_code"]);
  const failed = attributes["terraform.throttled"] === true || known >= 500;
  // Providers learn what exists from 400s and 404s, so those are no errors.
  if (failed || known === 401 || known === 403)
    http.span.error = [known, attributes["error.type"]].filter(Boolean).join(" ") || "throttled";
  if (failed || known === 409 || known === 408) rememberForRetry(assembly, http, retryAfterMs);
  noteReply(http, status !== undefined);
}

export function closeUnanswered(assembly: Assembly, http: Attempt, endUs: number, fate: Fate): void {
  closeAttempt(assembly, http, endUs);
  if (fate === "unfinished") markUnfinished(http.span);
  else markInferred(http.span);
  if (fate !== NO_RESPONSE) return;
  http.span.error = fate;
  rememberForRetry(assembly, http);
}

export function sendHttp(assembly: Assembly, { span, rpc }: Attempt): void {
  if (!rpc?.held) {
    send(assembly, span);
    return;
  }
  extendTo(rpc.span, span.endUs);
  if (rpc.held.length < MAX_HELD) rpc.held.push(span);
  else tally(assembly.run, "dropped");
}
