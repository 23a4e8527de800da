// Attempts at API calls: pairing responses with requests, and the retries that they announce.

import type { EventOf } from "@tfwalk/log";
import { findNewest } from "../queue.ts";
import { looseParent, markInferred } from "../run/open-span.ts";
import type { Assembly } from "../state.ts";
import { closeAttempt, closeUnanswered, NO_RESPONSE, recordResult, sendHttp } from "./http-attempt.ts";
import { noteActivity, openHttp } from "./http-open.ts";
import { onlyUserOf } from "./http-owner.ts";
import { ECHO_US, isEcho, pathOf, rememberAnswer, rememberForRetry } from "./http-repeats.ts";
import type { Attempt } from "./http-state.ts";
import { openAttempts } from "./http-unanswered.ts";
import { notePause } from "./replies.ts";
import type { Rpc } from "./state.ts";

export { sendHttp } from "./http-attempt.ts";
export { endRequestsOf, endRequestsOfVertex } from "./http-unanswered.ts";
export { openHttp };

const RECENT_FAILURES = 100;

/** Those with the response's id, or else with its URL, or else all. */
function fittingAmong(waiting: Attempt[], { exchange, target, invocation }: EventOf<"http_end">): Attempt[] {
  // An id that only the response has is the server's own.
  const byId = exchange === undefined ? [] : waiting.filter((http) => http.exchange === exchange);
  const left = byId.length > 0 ? byId : waiting.filter((http) => exchange === undefined || http.exchange === undefined);
  if (byId.length === 1) return byId;
  if (target === undefined) return left.filter((http) => invocation === undefined || http.invocation === invocation);
  const byUrl = left.filter((http) => http.target === target);
  const fitting = byUrl.length > 0 ? byUrl : left.filter((http) => pathOf(http.target) === pathOf(target));
  const byMethod = fitting.filter((http) => http.invocation === invocation);
  return byMethod.length > 0 ? byMethod : fitting;
}

/**
 * One resource makes its calls in turn, so a bare status answers its latest. Left open, an earlier one that was lost or
 * logged twice would put every later answer off by one.
 */
function latestOfOneCaller(assembly: Assembly, open: Attempt[]): Attempt[] {
  const callerOf = ({ rpc, vertex }: Attempt) => rpc ?? (assembly.walk?.vertices.hasEndLines ? vertex : undefined);
  const [first, ...later] = open;
  if (!first || !callerOf(first) || later.some((http) => callerOf(http) !== callerOf(first))) return open;
  let latest = first;
  for (const http of later) {
    const { startUs } = http.span;
    if (http.invocation === latest.invocation && startUs - latest.span.startUs < ECHO_US) {
      closeAttempt(assembly, http, startUs);
      continue;
    }
    closeUnanswered(assembly, latest, startUs, "unlogged");
    if (!latest.tentative) sendHttp(assembly, latest);
    markInferred(http.span);
    latest = http;
  }
  return [latest];
}

/** The open requests that a response may answer, likeliest first. */
function askersOf(assembly: Assembly, event: EventOf<"http_end">): Attempt[] {
  const { pair, t } = event;
  const all = fittingAmong(assembly.providers.attempts.open.get(pair) ?? [], event);
  const fitting = all.some((http) => !http.tentative) ? all.filter((http) => !http.tentative) : all;
  const isBare = event.tentative && event.target === undefined && event.exchange === undefined;
  if (!fitting[0]?.announced) return isBare ? latestOfOneCaller(assembly, fitting) : fitting;
  const begun = fitting.filter((http) => http.span.startUs <= t);
  return begun.length > 0 ? begun : fitting;
}

const formOf = (pair: string): string | undefined => pair.split(" ", 1)[0];

/** The provider logs its answers in this form, so those of its requests in it that have none are still open. */
function confirmRequests(assembly: Assembly, { pair }: Attempt): void {
  for (const http of openAttempts(assembly)) {
    if (!http.tentative || formOf(http.pair) !== formOf(pair) || http.rpc?.ended) continue;
    http.tentative = undefined;
    noteActivity(assembly, http, http.span.startUs);
  }
}

/** Opens the attempt that a client has said it will make after this one. */
function openRetry(
  assembly: Assembly,
  before: Attempt,
  { t, line, retryInMs }: EventOf<"http_end" | "http_note">,
): void {
  const { pair, invocation, exchange, target, span } = before;
  const { "http.request.method": method, "server.address": host, "terraform.provider": provider } = span.attributes;
  before.retried = true;
  rememberForRetry(assembly, before);
  const request = {
    pair,
    invocation,
    exchange,
    target,
    provider,
    method,
    host,
    operation: span.name,
    delayMs: retryInMs,
  };
  const retry = openHttp(assembly, { kind: "http", t, line, ...request }, before.rpc, before.vertex);
  if (retry) retry.firstTryUs = before.firstTryUs ?? span.startUs;
}

/** A transport failure has two lines, and only the second says that a retry will follow. */
function retryUnanswered(assembly: Assembly, event: EventOf<"http_end">): boolean {
  if (event.status !== undefined || event.retryInMs === undefined) return false;
  const fits = (http: Attempt): boolean =>
    http.invocation === event.invocation && http.span.error === NO_RESPONSE && !http.retried;
  const before = findNewest(assembly.providers.attempts.failed, fits, RECENT_FAILURES);
  if (before) openRetry(assembly, before, event);
  return before !== undefined;
}

/** `rpcOf` finds the provider call of a request that was not logged. */
export function endHttp(
  assembly: Assembly,
  event: EventOf<"http_end">,
  rpcOf: (lost: EventOf<"http">) => Rpc | undefined,
): void {
  if (retryUnanswered(assembly, event)) return;
  const { invocation, status, durationMs, tentative, t } = event;
  const [asker, another] = askersOf(assembly, event);
  if (!asker && ((status ?? durationMs) === undefined || tentative)) return;
  // Where each attempt is dumped, the line that announces a retry tells of its answer once more.
  const announcesRetry = event.retryInMs !== undefined;
  if ((!asker || announcesRetry) && isEcho(assembly, event)) return;
  const lostUs = t - Math.min(durationMs ?? 0, 3_600_000) * 1000;
  const lost = { ...event, kind: "http" as const, t: lostUs };
  const http = asker ?? openHttp(assembly, lost, rpcOf(lost));
  if (!http) return;
  if (http.tentative) confirmRequests(assembly, http);
  if (!asker || another) markInferred(http.span);
  if (another) markInferred(another.span);
  // A pause is announced when it has all but begun, so its answer can seem to come a moment early.
  if (http.announced) http.span.startUs = http.span.endUs = Math.min(http.span.startUs, t);

  if (status === undefined) {
    closeUnanswered(assembly, http, t, NO_RESPONSE);
  } else {
    closeAttempt(assembly, http, t);
    if (durationMs !== undefined) http.span.startUs = Math.max(http.span.startUs, http.span.endUs - durationMs * 1000);
    noteActivity(assembly, http, t);
    recordResult(assembly, http, event);
    if (!announcesRetry && !event.silentEnd) rememberAnswer(assembly, http, event, asker !== undefined);
  }
  // Where the request was not logged, as for a token, neither will the last answer be.
  if (asker && announcesRetry) openRetry(assembly, http, event);
  const mayHaveMore = status === undefined ? invocation !== undefined : status >= 400;
  // A backend's step ends at its next line, and would leave without it.
  if (mayHaveMore && !http.rpc && !http.span.attributes["terraform.backend"])
    assembly.providers.attempts.failed.items.push(http);
  else sendHttp(assembly, http);
}

/** The refusal was the last response, or else it came to a request that is still open and was not logged. */
function sleepForLimit(assembly: Assembly, event: EventOf<"http_note">): void {
  const isRefusal = ({ pair, span }: Attempt): boolean =>
    pair === event.pair && [403, 429].includes(span.attributes["http.response.status_code"] ?? 0);
  const logged = findNewest(assembly.providers.attempts.failed, isRefusal, RECENT_FAILURES);
  // Requests are logged before they queue for their turn, which the oldest has.
  const [http, another] = openAttempts(assembly)
    .filter(({ span }) => span.attributes["terraform.provider"] === event.provider)
    .sort((a, b) => a.span.startUs - b.span.startUs);
  if (logged && (!http || logged.span.attributes["terraform.throttled"])) {
    recordResult(assembly, logged, event);
  } else if (http) {
    if (another) markInferred(http.span);
    closeAttempt(assembly, http, event.t);
    recordResult(assembly, http, event);
    openRetry(assembly, http, event);
    sendHttp(assembly, http);
  }
}

export function noteHttp(assembly: Assembly, event: EventOf<"http_note">): void {
  if (event.retryInMs !== undefined) {
    sleepForLimit(assembly, event);
    return;
  }
  const http = findNewest(assembly.providers.attempts.failed, ({ pair }) => pair === event.pair, RECENT_FAILURES);
  if (http) recordResult(assembly, http, event);
}

export function notePoll(assembly: Assembly, { provider, t }: EventOf<"poll">): void {
  const vertex = onlyUserOf(assembly, provider);
  notePause(assembly, provider, t);
  const { attributes } = vertex?.span ?? looseParent(assembly);
  attributes["terraform.polls"] = Number(attributes["terraform.polls"] ?? 0) + 1;
  if (vertex?.lastActivityUs !== undefined) vertex.lastActivityUs = t;
}
