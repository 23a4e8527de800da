// What a request repeats: one that failed, the same URL once more, or a list's next page.
import type { EventOf } from "@tfwalk/log";
import type { Assembly } from "../state.ts";
import type { Attempt, Failure } from "./http-state.ts";

const MAX_REMEMBERED = 1000;
const MAX_CALLERS = 256;
/** No client pauses longer than this before it tries again, unless it waits for an hourly quota. */
const LONGEST_BACKOFF_US = 300e6;
/** Pauses grow, from a first that is shorter than this. */
const LONGEST_FIRST_BACKOFF_US = 65e6;
const LONGEST_QUOTA_WAIT_US = 3900e6;
const SHORTEST_BACKOFF_US = 50_000;
/** Of the pause that the server asked for. The answer is logged a little after the client has begun to count. */
const SHORTEST_SHARE = 0.9;
const PASSED_OVER_US = 10e6;

function setBounded<Value>(map: Map<string, Value>, key: string, value: Value): void {
  const [oldest] = map.size >= MAX_REMEMBERED && !map.has(key) ? map.keys() : [];
  if (oldest !== undefined) map.delete(oldest);
  map.set(key, value);
}

export function rememberForRetry(assembly: Assembly, { invocation, span }: Attempt, retryAfterMs?: number): void {
  if (invocation === undefined) return;
  const { retryable } = assembly.providers.attempts;
  const known = retryable.get(invocation) ?? [];
  const failure: Failure = {
    spanId: span.id,
    endUs: span.endUs,
    resend: Number(span.attributes["http.request.resend_count"] ?? 0),
    throttled: span.attributes["terraform.throttled"] === true || undefined,
    retryAfterMs,
  };
  setBounded(retryable, invocation, [...known.filter(({ spanId }) => spanId !== span.id), failure].slice(-MAX_CALLERS));
}

const askedUs = ({ retryAfterMs = 0 }: Failure): number => retryAfterMs * 1000;

function longestPauseUs(failure: Failure, isSaid: boolean): number {
  // The request that came too soon may have been its retry after all.
  if (failure.passedOver) return askedUs(failure) + PASSED_OVER_US;
  if (failure.throttled) return LONGEST_QUOTA_WAIT_US;
  return isSaid || failure.resend > 0 || askedUs(failure) > 0 ? LONGEST_BACKOFF_US : LONGEST_FIRST_BACKOFF_US;
}

/** Where the log does not say who asks, a request that follows a failure too soon is another caller's first. */
function takeFailure(assembly: Assembly, http: Attempt, saysRetry: boolean): Failure | undefined {
  const { retryable } = assembly.providers.attempts;
  const { invocation = "", span, rpc, vertex, announced } = http;
  const pauseUs = ({ endUs }: Failure): number => span.startUs - endUs;
  const isDue = (failure: Failure): boolean =>
    pauseUs(failure) >= Math.max(SHORTEST_BACKOFF_US, askedUs(failure) * SHORTEST_SHARE);
  const isSaid = saysRetry || Boolean(announced);
  // No call to a provider outlasts its walk.
  const mayBeRetried = (failure: Failure): boolean =>
    pauseUs(failure) < longestPauseUs(failure, isSaid) &&
    (isSaid || failure.endUs >= (assembly.walk?.span.startUs ?? 0));
  const waiting = retryable.get(invocation)?.filter(mayBeRetried);
  if (!waiting) return undefined;
  const taken = announced ? waiting.at(-1) : rpc || vertex || saysRetry ? waiting[0] : waiting.find(isDue);
  if (!taken) for (const failure of waiting) failure.passedOver = true;
  const left = waiting.filter((failure) => failure !== taken);
  if (left.length > 0) retryable.set(invocation, left);
  else retryable.delete(invocation);
  return taken;
}

/** `said` is the client's own count. */
export function countRetry(assembly: Assembly, http: Attempt, said: number | undefined): void {
  const { attributes, startUs } = http.span;
  const failure = takeFailure(assembly, http, said !== undefined);
  const before = said === 0 ? undefined : failure;
  const resend = said ?? (before ? before.resend + 1 : 0);
  if (resend > 0) attributes["http.request.resend_count"] = resend;
  if (before) attributes["terraform.backoff_ms"] = Math.max(0, Math.round((startUs - before.endUs) / 1000));
}

/** An announced retry has turned out to be logged as well, and it is that request which follows the failure. */
export function giveBackFailure({ providers }: Assembly, { span }: Attempt, { invocation }: EventOf<"http">): void {
  const { "http.request.resend_count": resend, "terraform.backoff_ms": backoffMs = 0 } = span.attributes;
  if (!resend || invocation === undefined) return;
  const { retryable } = providers.attempts;
  const failure = { endUs: span.startUs - Number(backoffMs) * 1000, resend: Number(resend) - 1 };
  setBounded(retryable, invocation, [failure, ...(retryable.get(invocation) ?? [])].slice(0, MAX_CALLERS));
}

/** A second line about one request or answer follows within this. */
export const ECHO_US = 10_000;
/** Where requests are logged, an answer with none can be taken for a second line for longer. */
const LATE_ECHO_US = 250_000;

const answerKey = (provider: unknown, target: unknown, status: unknown): string => `${provider} ${target} ${status}`;

export function rememberAnswer(assembly: Assembly, http: Attempt, event: EventOf<"http_end">, asked: boolean): void {
  const { attempts } = assembly.providers;
  const { t, status, durationMs, rpc } = event;
  attempts.answers ??= new Map();
  const key = answerKey(http.span.attributes["terraform.provider"], http.target, status);
  setBounded(attempts.answers, key, { untilUs: t + (asked ? LATE_ECHO_US : ECHO_US), durationMs, rpc });
}

const agree = <Value>(a: Value | undefined, b: Value | undefined): boolean =>
  a === undefined || b === undefined || a === b;

/** This answer to this URL has just been told of. */
export function isEcho({ providers }: Assembly, event: EventOf<"http_end">): boolean {
  const { provider, target, status, durationMs, rpc, t } = event;
  const last = target === undefined ? undefined : providers.attempts.answers?.get(answerKey(provider, target, status));
  return last !== undefined && t <= last.untilUs && agree(durationMs, last.durationMs) && agree(rpc, last.rpc);
}

export const pathOf = (target: string | undefined): string | undefined => target?.split("?", 1)[0];

export function markRepeat(
  { providers: { attempts } }: Assembly,
  { span, vertex }: Attempt,
  event: EventOf<"http">,
): void {
  const { rpc, provider, host, target = "", page = "" } = event;
  const key = `${vertex?.span.id ?? rpc ?? provider} ${span.name} ${host} ${pathOf(target)}`;
  attempts.lastTargets ??= new Map();
  const [last, lastPage] = attempts.lastTargets.get(key)?.split(" ") ?? [];
  setBounded(attempts.lastTargets, key, `${target} ${page}`);
  if (last === undefined || target === "" || span.attributes["http.request.resend_count"]) return;
  if (last === target) span.attributes["terraform.request.repeats"] = "url";
  else if (page && page !== lastPage) span.attributes["terraform.request.repeats"] = "page";
}
