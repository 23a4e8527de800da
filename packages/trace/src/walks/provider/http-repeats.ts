// What a request repeats: one that failed, the same URL once more, or a list's next page.
import type { EventOf } from "@tfwalk/log";
import type { Assembly } from "../state.ts";
import type { Attempt, Failure } from "./http-state.ts";

const MAX_REMEMBERED = 1000;
const MAX_CALLERS = 256;
/** No client pauses longer than this before it tries again, unless it waits for an hourly quota. */
const LONGEST_BACKOFF_US = 300e6;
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

function longestPauseUs(failure: Failure): number {
  // The request that came too soon may have been its retry after all.
  if (failure.passedOver) return askedUs(failure) + PASSED_OVER_US;
  return failure.throttled ? LONGEST_QUOTA_WAIT_US : LONGEST_BACKOFF_US;
}

/** Where the log does not say who asks, a request that follows a failure too soon is another caller's first. */
function takeFailure(assembly: Assembly, http: Attempt, saysRetry: boolean): Failure | undefined {
  const { retryable } = assembly.providers.attempts;
  const { invocation = "", span, rpc, vertex, announced } = http;
  const pauseUs = ({ endUs }: Failure): number => span.startUs - endUs;
  const isDue = (failure: Failure): boolean =>
    pauseUs(failure) >= Math.max(SHORTEST_BACKOFF_US, askedUs(failure) * SHORTEST_SHARE);
  const waiting = retryable.get(invocation)?.filter((failure) => pauseUs(failure) < longestPauseUs(failure));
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

export const pathOf = (target: string | undefined): string | undefined => target?.split("?", 1)[0];

export function markRepeat(
  { providers: { attempts } }: Assembly,
  { span, vertex }: Attempt,
  event: EventOf<"http">,
): void {
  const { rpc, provider, host, target = "", paged } = event;
  const key = `${vertex?.span.id ?? rpc ?? provider} ${span.name} ${host} ${pathOf(target)}`;
  attempts.lastTargets ??= new Map();
  const last = attempts.lastTargets.get(key);
  setBounded(attempts.lastTargets, key, target);
  if (last === undefined || target === "" || span.attributes["http.request.resend_count"]) return;
  if (last === target) span.attributes["terraform.request.repeats"] = "url";
  else if (paged) span.attributes["terraform.request.repeats"] = "page";
}
