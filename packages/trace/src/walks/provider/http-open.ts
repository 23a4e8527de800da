// The start of an attempt at an API call: whose it is, and which attempt came before it.

import type { EventOf } from "@tfwalk/log";
import { backendParent, nameBackend } from "../backend/state.ts";
import { LIMITS } from "../limits.ts";
import { tally } from "../run/facts.ts";
import { markInferred, openSpan } from "../run/open-span.ts";
import type { Assembly } from "../state.ts";
import type { Vertex } from "../vertex/state.ts";
import { closeAttempt, closeUnanswered, NO_RESPONSE, sendHttp } from "./http-attempt.ts";
import { onlyUserOf, parentOf } from "./http-owner.ts";
import { countRetry, giveBackFailure, markRepeat } from "./http-repeats.ts";
import type { Attempt } from "./http-state.ts";
import { openAttempts } from "./http-unanswered.ts";
import { noteAsked, sharedReplies } from "./replies.ts";
import type { Rpc } from "./state.ts";

export function noteActivity(assembly: Assembly, { rpc, vertex, summary }: Attempt, timeUs: number): void {
  if (rpc) rpc.lastCall = summary;
  if (rpc?.inferred && rpc.resourceType && !rpc.vertex)
    assembly.walk?.vertices.lastCallByType.set(rpc.resourceType, timeUs);
  const owner = vertex ?? rpc?.vertex;
  if (!owner) return;
  owner.lastCall = summary;
  owner.lastActivityUs = timeUs;
}

/** A request is dumped within this of the time at which its client said that it would make it. */
const DUMP_LAG_US = 250_000;

/** A client that retries logs no last answer, and may have each of its attempts dumped too. */
function endSuperseded(assembly: Assembly, event: EventOf<"http">, rpc: Rpc | undefined): void {
  if (event.delayMs !== undefined || event.tentative) return;
  for (const waiting of assembly.providers.attempts.open.values()) {
    for (const http of waiting.filter(({ silentEnd, announced }) => silentEnd || announced)) {
      const { startUs, attributes } = http.span;
      const isAlike = http.target === event.target && attributes["terraform.provider"] === event.provider;
      const isSameCaller = !rpc || !http.rpc || http.rpc === rpc;
      if (!event.silentEnd && isAlike && isSameCaller && Math.abs(event.t - startUs) < DUMP_LAG_US) {
        closeAttempt(assembly, http, startUs);
        giveBackFailure(assembly, http, event);
      } else if (http.silentEnd && rpc && http.rpc === rpc && startUs <= event.t) {
        closeUnanswered(assembly, http, startUs, "unlogged");
        sendHttp(assembly, http);
      }
    }
  }
}

/** What a new attempt shows of those before it that are still open. */
function noteRepeat(assembly: Assembly, event: EventOf<"http">, rpc: Rpc | undefined, startUs: number): void {
  const isSameCall = (http: Attempt): boolean => http.invocation === event.invocation;
  const saysRetry = (event.resend ?? 0) > 0;
  const unanswered = saysRetry ? assembly.providers.attempts.open.get(event.pair)?.find(isSameCall) : undefined;
  if (unanswered) {
    closeUnanswered(assembly, unanswered, startUs, NO_RESPONSE);
    sendHttp(assembly, unanswered);
  } else if (rpc?.lastCall?.open) {
    // The two may run side by side. Only if the first is never answered was this its retry.
    for (const http of openAttempts(assembly)) if (http.rpc === rpc && isSameCall(http)) http.repeatedUs ??= startUs;
  }
}

export function openHttp(
  assembly: Assembly,
  event: EventOf<"http">,
  rpc: Rpc | undefined,
  owner?: Vertex,
): Attempt | undefined {
  const { pair, invocation, exchange, provider, method, host } = event;
  const { attempts } = assembly.providers;
  const startUs = event.t + (event.delayMs ?? 0) * 1000;
  endSuperseded(assembly, event, rpc);
  noteRepeat(assembly, event, rpc, startUs);
  if (attempts.openCount >= LIMITS.openCalls) {
    tally(assembly.run, "dropped");
    return undefined;
  }

  const vertex = rpc ? undefined : (owner ?? onlyUserOf(assembly, provider));
  const name = event.operation ?? [method ?? "HTTP", host].filter(Boolean).join(" ");
  const parent = event.backend ? backendParent(assembly) : (rpc?.span ?? parentOf(assembly, vertex, startUs));
  const span = openSpan(assembly, "http", name, parent, startUs);
  if (event.backend) {
    nameBackend(assembly, span);
    assembly.backend.lastRequest = span;
  }
  const { attributes } = span;
  if (method) attributes["http.request.method"] = method;
  if (host) attributes["server.address"] = host;
  if (provider) attributes["terraform.provider"] = provider;
  if (rpc?.resourceType) attributes["terraform.resource.type"] = rpc.resourceType;
  if (event.untimed) markInferred(span);

  const before = (rpc ?? vertex)?.lastCall;
  const retries = before?.retries ?? 0;
  const own = before?.replies?.over ? undefined : before?.replies;
  const replies = rpc || vertex ? (own ?? {}) : sharedReplies(assembly, provider);
  const open = !event.silentEnd || rpc !== undefined;
  const summary = { name, startUs, line: span.line, open, inferred: rpc?.guessed, retries, replies };
  const http: Attempt = { span, pair, invocation, exchange, rpc, vertex, silentEnd: event.silentEnd ?? false, summary };
  if (event.delayMs !== undefined) http.announced = true;
  if (event.target) http.target = event.target;
  if (event.tentative) http.tentative = true;
  countRetry(assembly, http, event.resend);
  markRepeat(assembly, http, event);
  if (attributes["http.request.resend_count"]) summary.retries++;
  noteAsked(http, (rpc ?? vertex) !== undefined && !before);
  const waiting = attempts.open.get(pair);
  if (waiting) waiting.push(http);
  else attempts.open.set(pair, [http]);
  attempts.openCount++;
  if (!http.tentative) noteActivity(assembly, http, startUs);
  return http;
}
