// What open work is stuck on. `top`, the stall alert and the report all print what is decided here.

import { openRequest } from "./backend/state.ts";
import type { Walk } from "./graph/state.ts";
import type { CallSummary } from "./open-work.ts";
import { usersOf } from "./provider/http-owner.ts";
import { matchVertex, workingThroughout } from "./provider/rpc-match.ts";
import { callOf, type Init, later, type Rpc } from "./provider/state.ts";
import { timingOf } from "./run/clock.ts";
import type { OpenSpan } from "./run/state.ts";
import type { Assembly } from "./state.ts";
import type { Vertex } from "./vertex/state.ts";

const summaryOf = ({ name, startUs, line, attributes }: OpenSpan, open: boolean): CallSummary => ({
  name,
  startUs,
  line,
  open,
  retries: attributes["http.request.resend_count"],
});

const provisionerOf = ({ step }: Vertex): CallSummary | undefined =>
  step?.attributes["terraform.step"] === "provisioner" ? summaryOf(step, true) : undefined;

/** The calls that configure a provider do not say which of its aliases they are for. */
export function lastCallOfInit({ providers }: Assembly, init: Init): CallSummary | undefined {
  const shared = providers.inits.some(
    (other) => other !== init && other.provider === init.provider && other.endedUs === undefined,
  );
  const calls = [...providers.setupRpcs].flatMap(({ provider, span, lastCall }): CallSummary[] =>
    lastCall && provider === init.provider && span.startUs >= init.span.startUs
      ? [{ ...lastCall, inferred: shared || undefined }]
      : [],
  );
  if (init.vertex?.lastCall) calls.push(init.vertex.lastCall);
  return calls.find(({ open }) => open) ?? calls.at(-1);
}

/** A provider's line can be written before core's line for the same call, so another of the type may yet announce it. */
const mayBeAnothers = (assembly: Assembly, walk: Walk, rpc: Rpc): boolean =>
  assembly.clock.nowUs <= rpc.span.startUs + timingOf(assembly).startSlackUs &&
  workingThroughout(assembly, walk, rpc, assembly.clock.nowUs).length > 1;

/** The latest of each vertex's provider calls that have not been sent yet. */
function unsentCalls(assembly: Assembly, walk: Walk): Map<Vertex, CallSummary | undefined> {
  const { endedRpcs, rpcs } = assembly.providers;
  const calls = new Map<Vertex, CallSummary | undefined>();
  const busy = new Set<Vertex>();
  const unowned: Rpc[] = [];
  for (const rpc of [...endedRpcs.items.slice(endedRpcs.head), ...rpcs.values()]) {
    const match = rpc.vertex
      ? { vertex: rpc.vertex, certain: !rpc.guessed }
      : matchVertex(assembly, rpc, rpc.ended ? rpc.span.endUs : assembly.clock.nowUs);
    // Below trace level a provider call has no end line, so it may be long over.
    const isOpen = !rpc.ended && !rpc.inferred;
    if (match && (match.certain || !isOpen || !busy.has(match.vertex))) {
      // Below trace level, too, its owner may only seem to be the last one left.
      const certain =
        match.certain && (rpc.vertex !== undefined || !(rpc.inferred || mayBeAnothers(assembly, walk, rpc)));
      calls.set(match.vertex, later(calls.get(match.vertex), callOf(rpc, certain)));
      if (isOpen) busy.add(match.vertex);
    } else if (isOpen && rpc.resourceType) unowned.push(rpc);
  }
  // Calls that run side by side are told apart only as they end. They likely began in the order of their stages.
  const stageUs = ({ windows, enteredUs }: Vertex): number => windows.at(-1)?.startUs ?? enteredUs;
  const free = [...walk.vertices.working].filter(
    (vertex) => vertex.proven && vertex.writtenUs === undefined && !busy.has(vertex) && !provisionerOf(vertex),
  );
  for (const vertex of free.sort((a, b) => stageUs(a) - stageUs(b))) {
    const fromUs = (vertex.admittedUs ?? vertex.enteredUs) - timingOf(assembly).startSlackUs;
    const at = unowned.findIndex((rpc) => rpc.resourceType === vertex.resourceType && rpc.span.startUs >= fromUs);
    if (at >= 0) calls.set(vertex, callOf(unowned.splice(at, 1)[0] as Rpc, false));
  }
  return calls;
}

/** A call that is over may have been followed by one that the log gives to none of its provider's users. */
function earlierCall(assembly: Assembly, { lastCall, uses }: Vertex): CallSummary | undefined {
  return lastCall && !lastCall.open && usersOf(assembly, uses?.type).length > 1
    ? { ...lastCall, inferred: true }
    : lastCall;
}

/** By the id of its span, the last call of each vertex, provider start, step and save that is open. */
export function lastCalls(assembly: Assembly): Map<string, CallSummary | undefined> {
  const { walk, step, backend, providers } = assembly;
  const calls = new Map<string, CallSummary | undefined>();
  const unsent = walk && unsentCalls(assembly, walk);
  for (const vertex of walk?.vertices.working ?? []) {
    const [call, provisioner] = [later(earlierCall(assembly, vertex), unsent?.get(vertex)), provisionerOf(vertex)];
    const replies = call?.replies && { ...call.replies, over: true as const };
    calls.set(vertex.span.id, provisioner ? { ...provisioner, replies } : call);
  }
  for (const init of providers.inits) {
    if (init.endedUs !== undefined) continue;
    for (const { span } of [init, init.vertex ?? init]) calls.set(span.id, lastCallOfInit(assembly, init));
  }
  const own = (backend.save ?? step)?.span;
  const open = openRequest(assembly)?.span;
  const request = open ?? (backend.lastRequest?.parent === own ? backend.lastRequest : undefined);
  if (own) calls.set(own.id, request && summaryOf(request, request === open));
  return calls;
}

/** Puts the answer on the spans that the end of the log has left unfinished, for the report to read. */
export function recordLastCalls({ spans }: Assembly, calls: ReturnType<typeof lastCalls>): void {
  for (const { span } of spans.finished) {
    const { attributes, spanId } = span;
    if (attributes["terraform.outcome"] !== "unfinished" || !calls.has(spanId)) continue;
    const call = calls.get(spanId);
    attributes["terraform.last_call.open"] = call?.open ?? false;
    if (!call) continue;
    attributes["terraform.last_call.name"] = call.name;
    if (call.line) attributes["terraform.last_call.line"] = call.line;
    if (call.inferred) attributes["terraform.last_call.inferred"] = true;
  }
}
