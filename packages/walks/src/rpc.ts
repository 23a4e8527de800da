import type { ProviderPhase } from "@tfwalk/model";
import type { EventOf } from "@tfwalk/tflog";
import { endRequestsOf } from "./http.ts";
import { LIMITS } from "./limits.ts";
import { extendTo, looseParent, markInferred, markUnfinished, openSpan, send } from "./open-span.ts";
import { endLooseInits, phaseOf } from "./provider-init.ts";
import { matchInit, matchVertex, SETUP_PHASES } from "./rpc-match.ts";
import type { Assembly, Rpc, Vertex, Walk } from "./state.ts";
import { logsVertexErrors } from "./vertex-errors.ts";

interface CallFacts {
  id: string;
  method: string;
  provider?: string;
  resourceType?: string;
}

export function openRpc(run: Assembly, { id, method, provider, resourceType }: CallFacts, timeUs: number): Rpc {
  const known = run.rpcs.get(id);
  // One request id can carry both `Configure` and `ConfigureProvider`.
  if (known) return known;
  const [oldest] = run.rpcs.size >= LIMITS.openCalls ? run.rpcs.values() : [];
  if (oldest) abandonRpc(run, oldest, oldest.span.endUs);
  if (resourceType && run.inits.length > 0) endLooseInits(run, provider);

  const span = openSpan(run, "rpc", method, looseParent(run), timeUs, {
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
  run.rpcs.set(id, rpc);
  if (held) run.setupRpcs.add(rpc);
  return rpc;
}

/** Below trace level a call shows only in the fields of its HTTP requests, and has no end. */
export function inferRpc(run: Assembly, facts: CallFacts, timeUs: number): Rpc {
  const rpc = openRpc(run, facts, timeUs);
  rpc.inferred = true;
  markInferred(rpc.span);
  rpc.vertex = matchVertex(run, rpc, timeUs)?.vertex;
  rpc.vertex?.matchedMethods.push(facts.method);
  rpc.vertex?.inferredCalls.push(rpc);
  return rpc;
}

export function failRpc(run: Assembly, { id, summary }: EventOf<"rpc_error">): void {
  const rpc = run.rpcs.get(id);
  if (rpc) rpc.span.error ||= summary;
  // Where vertices log their errors, a diagnostic alone may be one that core tolerates, as in a check block.
  if (!logsVertexErrors(run)) run.failure ||= summary;
}

export function endRpc(run: Assembly, rpc: Rpc, timeUs: number): void {
  run.rpcs.delete(rpc.key);
  run.setupRpcs.delete(rpc);
  endRequestsOf(run, rpc, timeUs);
  rpc.ended = true;
  extendTo(rpc.span, timeUs);
  run.endedRpcs.items.push(rpc);
}

/** Sends a call whose end line never came. */
export function abandonRpc(run: Assembly, rpc: Rpc, timeUs: number): void {
  run.rpcs.delete(rpc.key);
  run.setupRpcs.delete(rpc);
  const waiting = rpc.lastCall?.open === true;
  endRequestsOf(run, rpc, timeUs);
  if (!rpc.inferred) markUnfinished(rpc.span);
  if (!rpc.inferred || waiting) extendTo(rpc.span, timeUs);
  sendRpc(run, rpc);
}

function attachToInit(run: Assembly, rpc: Rpc, phase: ProviderPhase): void {
  const { startUs, endUs } = rpc.span;
  const init = matchInit(run, rpc, phase, endUs);
  const parent = init ? phaseOf(run, init, phase, startUs) : rpc.span.parent;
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
    send(run, request);
  }
}

export function sendRpc(run: Assembly, rpc: Rpc): void {
  const { span } = rpc;
  const phase = SETUP_PHASES.get(span.name);
  if (phase) {
    attachToInit(run, rpc, phase);
    return;
  }
  const match = rpc.vertex || rpc.inferred ? undefined : matchVertex(run, rpc, span.endUs);
  const vertex = rpc.vertex ?? match?.vertex;
  if (vertex) {
    span.parent = vertex.span;
    vertex.matchedMethods.push(span.name);
    if (match && !match.certain) markInferred(span);
    const errorsUnlogged = match?.certain && !logsVertexErrors(run);
    if (span.error && errorsUnlogged && vertex.outcome === "ok") {
      vertex.outcome = "error";
      vertex.span.error = span.error;
    }
  }
  send(run, span);
}

/** The calls that end only because their vertex has: inferred ones, and the one in which its provider crashed. */
export function endCallsOf(run: Assembly, walk: Walk, vertex: Vertex): void {
  const endUs = vertex.endedUs ?? run.nowUs;
  for (const rpc of vertex.inferredCalls) if (run.rpcs.get(rpc.key) === rpc) abandonRpc(run, rpc, endUs);
  if (vertex.outcome !== "error" || vertex.startInferred) return;
  for (const rpc of [...run.rpcs.values()]) {
    if (rpc.span.startUs > endUs || rpc.vertex) continue;
    const own = rpc.held
      ? vertex.provider?.type === rpc.provider && walk.providers.size === 0
      : rpc.resourceType === vertex.resourceType && !rpc.inferred && !matchVertex(run, rpc, run.nowUs);
    if (!own) continue;
    if (!rpc.held) rpc.vertex = vertex;
    markInferred(rpc.span);
    abandonRpc(run, rpc, endUs);
  }
}
