// Attempts at API calls: pairing requests with responses, and attempts with the ones before them.
import type { EventOf } from "@tfwalk/tflog";
import { LIMITS } from "./limits.ts";
import { extendTo, looseParent, markInferred, markUnfinished, openSpan, send } from "./open-span.ts";
import { phaseOf } from "./provider-init.ts";
import { findNewest } from "./queue.ts";
import { isAtWork } from "./slots.ts";
import type { Assembly, Http, OpenSpan, Rpc, Vertex } from "./state.ts";

const MAX_HELD = 1000;
const MAX_REMEMBERED = 1000;
/** No client pauses longer than this before it tries again. */
const LONGEST_BACKOFF_US = 300e6;

/** A line with no request id is one vertex's only if no other is using that provider. */
export function onlyUserOf(run: Assembly, provider: string | undefined): Vertex | undefined {
  let only: Vertex | undefined;
  for (const vertex of run.walk?.working ?? []) {
    const calls = vertex.kind === "resource" || vertex.kind === "provider";
    if (!calls || vertex.uses?.type !== provider || !isAtWork(vertex)) continue;
    if (only) return undefined;
    only = vertex;
  }
  return only;
}

function parentOf(run: Assembly, vertex: Vertex | undefined, timeUs: number): OpenSpan {
  const init = vertex?.inits.at(-1);
  return init ? phaseOf(run, init, "configure", timeUs) : (vertex?.span ?? looseParent(run));
}

function noteActivity(run: Assembly, { rpc, vertex, summary }: Http, timeUs: number): void {
  if (rpc) rpc.lastCall = summary;
  if (rpc?.inferred && rpc.resourceType && !rpc.vertex) run.walk?.lastCallByType.set(rpc.resourceType, timeUs);
  const owner = vertex ?? rpc?.vertex;
  if (!owner) return;
  owner.lastCall = summary;
  owner.lastActivityUs = timeUs;
}

export function openHttp(run: Assembly, event: EventOf<"http">, rpc: Rpc | undefined): void {
  const { pair, invocation, provider, method, host } = event;
  const startUs = event.t + (event.delayMs ?? 0) * 1000;
  // Within one provider call, a new attempt means that the one before got no response.
  const unanswered =
    rpc && run.https.get(pair)?.find((http) => http.invocation === invocation && (event.resend ?? 0) > 0);
  if (unanswered) endUnanswered(run, unanswered, startUs, "no response");
  if (run.openHttps >= LIMITS.openCalls) {
    run.dropped++;
    return;
  }

  const vertex = rpc ? undefined : onlyUserOf(run, provider);
  const name = event.operation ?? [method ?? "HTTP", host].filter(Boolean).join(" ");
  const span = openSpan(run, "http", name, rpc?.span ?? parentOf(run, vertex, startUs), startUs);
  const { attributes } = span;
  if (method) attributes["http.request.method"] = method;
  if (host) attributes["server.address"] = host;
  if (provider) attributes["terraform.provider"] = provider;
  if (rpc?.resourceType) attributes["terraform.resource.type"] = rpc.resourceType;

  const before = invocation === undefined ? undefined : run.retryable.get(invocation);
  const retrying = before !== undefined && startUs - before.endUs < LONGEST_BACKOFF_US && event.resend !== 0;
  if (before) run.retryable.delete(invocation ?? "");
  const resend = event.resend ?? (retrying ? before.resend + 1 : 0);
  if (resend > 0) attributes["http.request.resend_count"] = resend;
  if (retrying) attributes["terraform.backoff_ms"] = Math.max(0, Math.round((startUs - before.endUs) / 1000));

  const summary = { name, startUs, open: true };
  const http: Http = { span, pair, invocation, rpc, vertex, silentEnd: event.silentEnd ?? false, summary };
  const waiting = run.https.get(pair);
  if (waiting) waiting.push(http);
  else run.https.set(pair, [http]);
  run.openHttps++;
  noteActivity(run, http, startUs);
}

function close(run: Assembly, http: Http, endUs: number): void {
  const waiting = run.https.get(http.pair) ?? [];
  if (waiting.length > 1) waiting.splice(waiting.indexOf(http), 1);
  else run.https.delete(http.pair);
  run.openHttps--;
  http.summary.open = false;
  extendTo(http.span, endUs);
}

function rememberForRetry(run: Assembly, { invocation, span }: Http): void {
  if (invocation === undefined) return;
  const [oldest] = run.retryable.size >= MAX_REMEMBERED ? run.retryable.keys() : [];
  if (oldest !== undefined) run.retryable.delete(oldest);
  run.retryable.set(invocation, {
    endUs: span.endUs,
    resend: Number(span.attributes["http.request.resend_count"] ?? 0),
  });
}

function recordResult(
  run: Assembly,
  http: Http,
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
  if (failed || known === 409 || known === 408) rememberForRetry(run, http);
}

export function endHttp(run: Assembly, event: EventOf<"http_end">): void {
  const { pair, provider, operation, line, t } = event;
  const requestLost = !run.https.has(pair) && event.status !== undefined;
  if (requestLost)
    openHttp(
      run,
      { kind: "http", pair, provider, operation, line, t: t - Math.min(event.durationMs ?? 0, 3_600_000) * 1000 },
      undefined,
    );
  const [http, another] = run.https.get(pair) ?? [];
  if (!http) return;
  if (requestLost || another) markInferred(http.span);
  if (another) markInferred(another.span);
  if (event.status === undefined) {
    endUnanswered(run, http, event.t, "no response");
    return;
  }
  close(run, http, event.t);
  if (event.durationMs !== undefined)
    http.span.startUs = Math.max(http.span.startUs, http.span.endUs - event.durationMs * 1000);
  noteActivity(run, http, event.t);
  recordResult(run, http, event);
  if (event.status >= 400 && !http.rpc) run.failedHttps.items.push(http);
  else sendHttp(run, http);
}

export function noteHttp(run: Assembly, event: EventOf<"http_note">): void {
  const http = findNewest(run.failedHttps, ({ pair }) => pair === event.pair, 100);
  if (http) recordResult(run, http, event);
}

export function sendHttp(run: Assembly, { span, rpc }: Http): void {
  if (!rpc?.held) {
    send(run, span);
    return;
  }
  extendTo(rpc.span, span.endUs);
  if (rpc.held.length < MAX_HELD) rpc.held.push(span);
  else run.dropped++;
}

function endUnanswered(
  run: Assembly,
  http: Http,
  endUs: number,
  fate: "no response" | "unfinished" | "unlogged",
): void {
  close(run, http, endUs);
  if (fate === "unfinished") markUnfinished(http.span);
  else markInferred(http.span);
  if (fate === "no response") {
    http.span.error = fate;
    rememberForRetry(run, http);
  }
  sendHttp(run, http);
}

/** Ends the requests that are still open: those of one provider call, or with none given, all. */
export function endRequestsOf(run: Assembly, rpc: Rpc | undefined, timeUs: number): void {
  if (run.openHttps === 0 || (rpc && !rpc.lastCall)) return;
  for (const http of [...run.https.values()].flat()) {
    if (rpc && http.rpc !== rpc) continue;
    endUnanswered(run, http, timeUs, http.silentEnd && !run.ended ? "unlogged" : "unfinished");
  }
}

export function notePoll(run: Assembly, { provider, t }: EventOf<"poll">): void {
  const vertex = onlyUserOf(run, provider);
  const { attributes } = vertex?.span ?? looseParent(run);
  attributes["terraform.polls"] = Number(attributes["terraform.polls"] ?? 0) + 1;
  if (vertex?.lastActivityUs !== undefined) vertex.lastActivityUs = t;
}
