import type { EventOf } from "@tfwalk/log";
import { logsVertexErrors, SETUP_PHASES } from "@tfwalk/log/vocabulary";
import type { ProviderPhase } from "@tfwalk/model";
import { processesOf } from "../graph/processes.ts";
import type { Walk } from "../graph/state.ts";
import { LIMITS } from "../limits.ts";
import { noteFailure } from "../run/facts.ts";
import { extendTo, looseParent, markInferred, markUnfinished, openSpan, send } from "../run/open-span.ts";
import type { Assembly } from "../state.ts";
import { noteCause } from "../vertex/causes.ts";
import type { Vertex } from "../vertex/state.ts";
import { areAllInUse, noteStale } from "./configured.ts";
import { endRequestsOf, endRequestsOfVertex } from "./http.ts";
import { endLooseInits, phaseOf } from "./init.ts";
import { matchInit, matchVertex, workingThroughout } from "./rpc-match.ts";
import { endSilentStart } from "./silent-start.ts";
import { callOf, later, type Rpc } from "./state.ts";

interface CallFacts {
  id: string;
  method: string;
  provider?: string;
  resourceType?: string;
}

export function openRpc(assembly: Assembly, { id, method, provider, resourceType }: CallFacts, timeUs: number): Rpc {
  const known = assembly.providers.rpcs.get(id);
  // One request id can carry both `Configure` and `ConfigureProvider`.
  if (known) return known;
  const [oldest] = assembly.providers.rpcs.size >= LIMITS.openCalls ? assembly.providers.rpcs.values() : [];
  if (oldest) abandonRpc(assembly, oldest, oldest.span.endUs);
  if (resourceType && !assembly.walk?.vertices.hasEndLines) noteProviderInUse(assembly, provider, timeUs);
  if (resourceType && assembly.providers.inits.length > 0) endLooseInits(assembly, provider);

  const span = openSpan(assembly, "rpc", method, looseParent(assembly), timeUs, {
    "rpc.system.name": "grpc",
    "rpc.method": method,
  });
  if (provider) span.attributes["terraform.provider"] = provider;
  if (resourceType) span.attributes["terraform.resource.type"] = resourceType;
  const held = SETUP_PHASES.has(method) ? [] : undefined;
  const rpc: Rpc = {
    span,
    key: id,
    provider,
    resourceType,
    inferred: false,
    vertex: undefined,
    ended: false,
    held,
    lastCall: undefined,
  };
  assembly.providers.rpcs.set(id, rpc);
  if (held) assembly.providers.setupRpcs.add(rpc);
  return rpc;
}

/** Below trace level a call shows only in the fields of its HTTP requests, and has no end. */
export function inferRpc(assembly: Assembly, facts: CallFacts, timeUs: number): Rpc {
  const rpc = openRpc(assembly, facts, timeUs);
  rpc.inferred = true;
  markInferred(rpc.span);
  const match = matchVertex(assembly, rpc, timeUs);
  rpc.vertex = match?.vertex;
  if (match && !match.certain) rpc.guessed = true;
  rpc.vertex?.matchedMethods.push(facts.method);
  rpc.vertex?.inferredCalls.push(rpc);
  return rpc;
}

export function failRpc(assembly: Assembly, event: EventOf<"rpc_error">): void {
  const { id, summary } = event;
  if (assembly.walk) noteCause(assembly.walk, event);
  const rpc = assembly.providers.rpcs.get(id);
  if (rpc) rpc.span.error ||= summary;
  // Where vertices log their errors, a diagnostic alone may be one that core tolerates, as in a check block.
  if (!logsVertexErrors(assembly.run.version)) noteFailure(assembly.run, summary);
}

export function endRpc(assembly: Assembly, rpc: Rpc, timeUs: number): void {
  assembly.providers.rpcs.delete(rpc.key);
  if (assembly.providers.setupRpcs.delete(rpc)) noteStale(assembly.providers, rpc.key);
  endRequestsOf(assembly, rpc, timeUs);
  rpc.ended = true;
  if (rpc.lastCall?.replies) rpc.lastCall.replies.over = true;
  extendTo(rpc.span, timeUs);
  assembly.providers.endedRpcs.items.push(rpc);
}

/** Sends a call whose end line never came. */
export function abandonRpc(assembly: Assembly, rpc: Rpc, timeUs: number): void {
  assembly.providers.rpcs.delete(rpc.key);
  assembly.providers.setupRpcs.delete(rpc);
  const waiting = rpc.lastCall?.open === true;
  endRequestsOf(assembly, rpc, timeUs);
  if (!rpc.inferred) markUnfinished(rpc.span);
  if (!rpc.inferred || waiting) extendTo(rpc.span, timeUs);
  sendRpc(assembly, rpc);
}

function attachToInit(assembly: Assembly, rpc: Rpc, phase: ProviderPhase): void {
  const { startUs, endUs } = rpc.span;
  const init = matchInit(assembly, rpc, phase, endUs);
  const parent = init ? phaseOf(assembly, init, phase, startUs) : rpc.span.parent;
  if (init && parent) {
    // Core's line was given to an init by a guess, and the provider's own is surer. But a phase that has an end
    // already has a child, which it must go on holding.
    if (parent.endUs === parent.startUs && !rpc.inferred && Math.abs(parent.startUs - startUs) > 250_000)
      Object.assign(parent, { startUs, endUs: startUs });
    init.matchedMethods.push(phase);
    init.lastActivityUs = Math.max(init.lastActivityUs, endUs);
    extendTo(parent, endUs);
  }
  for (const request of rpc.held ?? []) {
    request.parent = parent;
    send(assembly, request);
  }
}

export function sendRpc(assembly: Assembly, rpc: Rpc): void {
  const { span } = rpc;
  const phase = SETUP_PHASES.get(span.name);
  if (phase) {
    attachToInit(assembly, rpc, phase);
    return;
  }
  const match = rpc.vertex || rpc.inferred ? undefined : matchVertex(assembly, rpc, span.endUs);
  const vertex = rpc.vertex ?? match?.vertex;
  if (vertex) {
    span.parent = vertex.span;
    vertex.matchedMethods.push(span.name);
    if (match && !match.certain) markInferred(span);
    if (match && rpc.ended) vertex.lastCall = later(vertex.lastCall, callOf(rpc, match.certain));
    const errorsUnlogged = match?.certain && !logsVertexErrors(assembly.run.version);
    if (span.error && errorsUnlogged && vertex.outcome === "ok") {
      vertex.outcome = "error";
      vertex.span.error = span.error;
    }
  }
  send(assembly, span);
}

/** The calls that end only because their vertex has: inferred ones, and the one in which its provider crashed. */
export function endCallsOf(assembly: Assembly, walk: Walk, vertex: Vertex): void {
  const endUs = vertex.endedUs ?? assembly.clock.nowUs;
  for (const rpc of vertex.inferredCalls)
    if (assembly.providers.rpcs.get(rpc.key) === rpc) abandonRpc(assembly, rpc, endUs);
  endRequestsOfVertex(assembly, vertex);
  if (vertex.outcome !== "error" || vertex.startInferred) return;
  const mayBeAnothers = (rpc: Rpc): boolean => workingThroughout(assembly, walk, rpc, assembly.clock.nowUs).length > 0;
  for (const rpc of [...assembly.providers.rpcs.values()]) {
    if (rpc.span.startUs > endUs || rpc.vertex) continue;
    const own = rpc.held
      ? vertex.provider?.type === rpc.provider && walk.vertices.providers.size === 0
      : rpc.resourceType === vertex.resourceType && !rpc.inferred && !mayBeAnothers(rpc);
    if (!own) continue;
    if (!rpc.held) rpc.vertex = vertex;
    markInferred(rpc.span);
    abandonRpc(assembly, rpc, endUs);
  }
}

/** Below trace level: a resource of this provider is being worked on. */
export function noteProviderInUse(
  assembly: Assembly,
  provider: string | undefined,
  timeUs: number,
  alias?: string,
): void {
  const { providers, walk } = assembly;
  if (!walk || !provider || walk.vertices.hasEndLines) return;
  const processes = processesOf(walk, provider);
  if (processes.inUse) return;
  endSilentStart(assembly, provider, timeUs);
  if (!areAllInUse(providers, provider, processes, alias)) return;
  processes.inUse = true;
  for (const rpc of providers.setupRpcs) {
    if (rpc.provider !== provider || !rpc.inferred) continue;
    noteStale(providers, rpc.key);
    abandonRpc(assembly, rpc, timeUs);
  }
}
