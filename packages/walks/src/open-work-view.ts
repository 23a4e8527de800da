import { openRequest } from "./backend/state.ts";
import type { Walk } from "./graph/state.ts";
import type { CallSummary, OpenInit, OpenWork, OwnWork, WorkingVertex } from "./open-work.ts";
import { isStarting, PHASES } from "./provider/init.ts";
import { matchVertex } from "./provider/rpc-match.ts";
import type { Init, Rpc } from "./provider/state.ts";
import type { OpenSpan } from "./run/state.ts";
import { isPrompt } from "./run/steps.ts";
import type { Assembly } from "./state.ts";
import { isKnownToWork } from "./vertex/no-end-line.ts";
import { actionOf } from "./vertex/send.ts";
import { isAtWork } from "./vertex/slots.ts";
import type { Vertex } from "./vertex/state.ts";
import { blockedBy } from "./vertex/unfinished.ts";

const callOf = (rpc: Rpc): CallSummary =>
  rpc.lastCall ?? { name: rpc.span.name, startUs: rpc.span.startUs, open: true };

export function callOfRequest({ name, startUs, attributes }: OpenSpan): CallSummary {
  return { name, startUs, open: true, retries: attributes["http.request.resend_count"] };
}

function viewOfInit(assembly: Assembly, init: Init): OpenInit[] {
  if (init.endedUs !== undefined) return [];
  const setup = [...assembly.providers.setupRpcs].filter(
    (rpc) => rpc.provider === init.provider && rpc.span.startUs >= init.span.startUs,
  );
  const call = [...setup.map((rpc) => rpc.lastCall), init.vertex?.lastCall].find((summary) => summary?.open);
  // With no vertex to end it, an init is over once it is launched, but for a configure call that is in flight.
  if (!init.vertex && !isStarting(assembly, init) && !call) return [];
  const phase = call ? "configure" : (PHASES.findLast((name) => init.phases[name]) ?? "launch");
  const { provider, span, vertex } = init;
  const alias = vertex?.provider?.alias;
  return [{ spanId: span.id, vertexSpanId: vertex?.span.id, provider, alias, phase, startUs: span.startUs, call }];
}

type OpenCalls = Record<"matched" | "likely", Map<Vertex, Rpc>>;

function openCalls(assembly: Assembly, walk: Walk): OpenCalls {
  const calls: OpenCalls = { matched: new Map(), likely: new Map() };
  const unmatched: Rpc[] = [];
  for (const rpc of assembly.providers.rpcs.values()) {
    const vertex = rpc.vertex ?? matchVertex(assembly, rpc, assembly.clock.nowUs)?.vertex;
    if (!vertex && rpc.resourceType && !rpc.inferred) unmatched.push(rpc);
    else if (vertex && !calls.matched.has(vertex)) calls.matched.set(vertex, rpc);
  }
  const stageUs = ({ windows, enteredUs }: Vertex): number => windows.at(-1)?.startUs ?? enteredUs;
  const free = [...walk.vertices.working].filter((vertex) => vertex.proven && !calls.matched.has(vertex));
  for (const vertex of free.sort((a, b) => stageUs(a) - stageUs(b))) {
    const at = unmatched.findIndex(({ resourceType }) => resourceType === vertex.resourceType);
    if (at >= 0) calls.likely.set(vertex, unmatched.splice(at, 1)[0] as Rpc);
  }
  return calls;
}

function viewOfVertex(walk: Walk, vertex: Vertex, calls: () => OpenCalls): WorkingVertex {
  return {
    spanId: vertex.span.id,
    name: vertex.span.name,
    address: vertex.kind === "resource" ? vertex.address : undefined,
    resourceType: vertex.resourceType,
    action: vertex.kind === "resource" ? actionOf(walk, vertex) : undefined,
    startUs: vertex.admittedUs ?? vertex.enteredUs,
    get lastCall(): CallSummary | undefined {
      if (vertex.step?.attributes["terraform.step"] === "provisioner")
        return { name: vertex.step.name, startUs: vertex.step.startUs, open: true };
      const rpc = calls().matched.get(vertex);
      return rpc ? callOf(rpc) : vertex.lastCall;
    },
    get likelyCall(): CallSummary | undefined {
      const rpc = calls().likely.get(vertex);
      return rpc && callOf(rpc);
    },
    countBlocked: () => blockedBy(walk, vertex).length,
  };
}

function viewOfOwnWork(assembly: Assembly): OwnWork | undefined {
  const { backend, step, walk } = assembly;
  const [save, request] = [backend.save, openRequest(assembly)];
  const working =
    step && !isPrompt(step) && step.kind !== "state_lock"
      ? { span: step.span, sure: !step.unsure && !backend.refusal }
      : undefined;
  const own = save ?? working ?? (step ? undefined : request);
  if (!own) return undefined;
  const { id: spanId, name, startUs } = own.span;
  const lastCall = request && request !== own ? callOfRequest(request.span) : undefined;
  const countBlocked = (): number =>
    new Set(
      [...(walk?.vertices.working ?? [])].flatMap((vertex) =>
        walk && vertex.writtenUs ? blockedBy(walk, vertex) : [],
      ),
    ).size;
  return { spanId, name, startUs, lastCall, countBlocked, unsure: !own.sure && !request?.sure };
}

export function viewOpenWork(assembly: Assembly): OpenWork {
  const { walk, step } = assembly;
  // Most views are never asked for a call.
  let calls: OpenCalls | undefined;
  return {
    edition: assembly.edition,
    runSpanId: assembly.spans.root.id,
    traceId: assembly.spans.traceId,
    startUs: assembly.spans.root.startUs,
    workspace: assembly.run.workspace,
    lastProgressUs: assembly.clock.lastProgressUs,
    inits: assembly.providers.inits.flatMap((init) => viewOfInit(assembly, init)),
    working: walk
      ? [...walk.vertices.working]
          .filter((vertex) => isAtWork(vertex) && isKnownToWork(assembly, walk, vertex))
          .map((vertex) => viewOfVertex(walk, vertex, () => (calls ??= openCalls(assembly, walk))))
      : [],
    own: viewOfOwnWork(assembly),
    blind: assembly.run.blind === true,
    stateLock: step?.kind === "state_lock" ? { spanId: step.span.id, startUs: step.span.startUs } : undefined,
    awaitingInput: isPrompt(step),
    exceptions: assembly.run.exceptions,
  };
}
