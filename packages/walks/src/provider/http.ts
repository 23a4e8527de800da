// Attempts at API calls: pairing requests with responses, and attempts with the ones before them.

import type { EventOf } from "@tfwalk/tflog";
import { LIMITS } from "../limits.ts";
import { findNewest } from "../queue.ts";
import { tally } from "../run/facts.ts";
import { extendTo, looseParent, markInferred, markUnfinished, openSpan, send } from "../run/open-span.ts";
import type { OpenSpan } from "../run/state.ts";
import type { Assembly } from "../state.ts";
import { isAtWork } from "../vertex/slots.ts";
import type { Vertex } from "../vertex/state.ts";
import type { Attempt } from "./http-state.ts";
import { phaseOf } from "./init.ts";
import type { Rpc } from "./state.ts";

const MAX_HELD = 1000;
const MAX_REMEMBERED = 1000;
/** No client pauses longer than this before it tries again. */
const LONGEST_BACKOFF_US = 300e6;

/** A line with no request id is one vertex's only if no other is using that provider. */
export function onlyUserOf(assembly: Assembly, provider: string | undefined): Vertex | undefined {
  let only: Vertex | undefined;
  for (const vertex of assembly.walk?.vertices.working ?? []) {
    const calls = vertex.kind === "resource" || vertex.kind === "provider";
    if (!calls || vertex.uses?.type !== provider || !isAtWork(vertex)) continue;
    if (only) return undefined;
    only = vertex;
  }
  return only;
}

function parentOf(assembly: Assembly, vertex: Vertex | undefined, timeUs: number): OpenSpan {
  const init = vertex?.inits.at(-1);
  return init ? phaseOf(assembly, init, "configure", timeUs) : (vertex?.span ?? looseParent(assembly));
}

function noteActivity(assembly: Assembly, { rpc, vertex, summary }: Attempt, timeUs: number): void {
  if (rpc) rpc.lastCall = summary;
  if (rpc?.inferred && rpc.resourceType && !rpc.vertex)
    assembly.walk?.vertices.lastCallByType.set(rpc.resourceType, timeUs);
  const owner = vertex ?? rpc?.vertex;
  if (!owner) return;
  owner.lastCall = summary;
  owner.lastActivityUs = timeUs;
}

export function openHttp(assembly: Assembly, event: EventOf<"http">, rpc: Rpc | undefined): void {
  const { pair, invocation, provider, method, host } = event;
  const startUs = event.t + (event.delayMs ?? 0) * 1000;
  // Within one provider call, a new attempt means that the one before got no response.
  const unanswered =
    rpc &&
    assembly.providers.attempts.open
      .get(pair)
      ?.find((http) => http.invocation === invocation && (event.resend ?? 0) > 0);
  if (unanswered) endUnanswered(assembly, unanswered, startUs, "no response");
  if (assembly.providers.attempts.openCount >= LIMITS.openCalls) {
    tally(assembly.run, "dropped");
    return;
  }

  const vertex = rpc ? undefined : onlyUserOf(assembly, provider);
  const name = event.operation ?? [method ?? "HTTP", host].filter(Boolean).join(" ");
  const span = openSpan(assembly, "http", name, rpc?.span ?? parentOf(assembly, vertex, startUs), startUs);
  const { attributes } = span;
  if (method) attributes["http.request.method"] = method;
  if (host) attributes["server.address"] = host;
  if (provider) attributes["terraform.provider"] = provider;
  if (rpc?.resourceType) attributes["terraform.resource.type"] = rpc.resourceType;

  const before = invocation === undefined ? undefined : assembly.providers.attempts.retryable.get(invocation);
  const retrying = before !== undefined && startUs - before.endUs < LONGEST_BACKOFF_US && event.resend !== 0;
  if (before) assembly.providers.attempts.retryable.delete(invocation ?? "");
  const resend = event.resend ?? (retrying ? before.resend + 1 : 0);
  if (resend > 0) attributes["http.request.resend_count"] = resend;
  if (retrying) attributes["terraform.backoff_ms"] = Math.max(0, Math.round((startUs - before.endUs) / 1000));

  const summary = { name, startUs, open: true };
  const http: Attempt = { span, pair, invocation, rpc, vertex, silentEnd: event.silentEnd ?? false, summary };
  const waiting = assembly.providers.attempts.open.get(pair);
  if (waiting) waiting.push(http);
  else assembly.providers.attempts.open.set(pair, [http]);
  assembly.providers.attempts.openCount++;
  noteActivity(assembly, http, startUs);
}

function close(assembly: Assembly, http: Attempt, endUs: number): void {
  const waiting = assembly.providers.attempts.open.get(http.pair) ?? [];
  if (waiting.length > 1) waiting.splice(waiting.indexOf(http), 1);
  else assembly.providers.attempts.open.delete(http.pair);
  assembly.providers.attempts.openCount--;
  http.summary.open = false;
  extendTo(http.span, endUs);
}

function rememberForRetry(assembly: Assembly, { invocation, span }: Attempt): void {
  if (invocation === undefined) return;
  const [oldest] =
    assembly.providers.attempts.retryable.size >= MAX_REMEMBERED ? assembly.providers.attempts.retryable.keys() : [];
  if (oldest !== undefined) assembly.providers.attempts.retryable.delete(oldest);
  assembly.providers.attempts.retryable.set(invocation, {
    endUs: span.endUs,
    resend: Number(span.attributes["http.request.resend_count"] ?? 0),
  });
}

function recordResult(
  assembly: Assembly,
  http: Attempt,
  { status, code, requestId, throttled }: EventOf<"http_end" | "http_note">,
): void {
  const { attributes } = http.span;
  if (status !== undefined) attributes["http.response.status_code"] = status;
  if (code) attributes["error.type"] = code;
  if (requestId) attributes["terraform.request.id"] = requestId;
  if (throttled) attributes["terraform.throttled"] = true;
  const known = Number(attributes["http.response.status_code"]);
  const failed = attributes["terraform.throttled"] === true || known >= 500;
  // Providers learn what exists from 400s and 404s, so those are no errors.
  if (failed || known === 401 || known === 403)
    http.span.error = [known, attributes["error.type"]].filter(Boolean).join(" ");
  if (failed || known === 409 || known === 408) rememberForRetry(assembly, http);
}

export function endHttp(assembly: Assembly, event: EventOf<"http_end">): void {
  const { pair, provider, operation, line, t } = event;
  const requestLost = !assembly.providers.attempts.open.has(pair) && event.status !== undefined;
  if (requestLost)
    openHttp(
      assembly,
      { kind: "http", pair, provider, operation, line, t: t - Math.min(event.durationMs ?? 0, 3_600_000) * 1000 },
      undefined,
    );
  const [http, another] = assembly.providers.attempts.open.get(pair) ?? [];
  if (!http) return;
  if (requestLost || another) markInferred(http.span);
  if (another) markInferred(another.span);
  if (event.status === undefined) {
    endUnanswered(assembly, http, event.t, "no response");
    return;
  }
  close(assembly, http, event.t);
  if (event.durationMs !== undefined)
    http.span.startUs = Math.max(http.span.startUs, http.span.endUs - event.durationMs * 1000);
  noteActivity(assembly, http, event.t);
  recordResult(assembly, http, event);
  if (event.status >= 400 && !http.rpc) assembly.providers.attempts.failed.items.push(http);
  else sendHttp(assembly, http);
}

export function noteHttp(assembly: Assembly, event: EventOf<"http_note">): void {
  const http = findNewest(assembly.providers.attempts.failed, ({ pair }) => pair === event.pair, 100);
  if (http) recordResult(assembly, http, event);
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

function endUnanswered(
  assembly: Assembly,
  http: Attempt,
  endUs: number,
  fate: "no response" | "unfinished" | "unlogged",
): void {
  close(assembly, http, endUs);
  if (fate === "unfinished") markUnfinished(http.span);
  else markInferred(http.span);
  if (fate === "no response") {
    http.span.error = fate;
    rememberForRetry(assembly, http);
  }
  sendHttp(assembly, http);
}

/** Ends the requests that are still open: those of one provider call, or with none given, all. */
export function endRequestsOf(assembly: Assembly, rpc: Rpc | undefined, timeUs: number): void {
  if (assembly.providers.attempts.openCount === 0 || (rpc && !rpc.lastCall)) return;
  for (const http of [...assembly.providers.attempts.open.values()].flat()) {
    if (rpc && http.rpc !== rpc) continue;
    endUnanswered(assembly, http, timeUs, http.silentEnd && !assembly.run.ended ? "unlogged" : "unfinished");
  }
}

export function notePoll(assembly: Assembly, { provider, t }: EventOf<"poll">): void {
  const vertex = onlyUserOf(assembly, provider);
  const { attributes } = vertex?.span ?? looseParent(assembly);
  attributes["terraform.polls"] = Number(attributes["terraform.polls"] ?? 0) + 1;
  if (vertex?.lastActivityUs !== undefined) vertex.lastActivityUs = t;
}
