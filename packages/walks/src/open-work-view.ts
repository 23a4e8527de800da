import { isKnownToWork } from "./no-end-line.ts";
import type { CallSummary, OpenInit, OpenWork, WorkingVertex } from "./open-work.ts";
import { isStarting, PHASES } from "./provider-init.ts";
import { matchVertex } from "./rpc-match.ts";
import { isAtWork } from "./slots.ts";
import type { Assembly, Init, Rpc, Vertex, Walk } from "./state.ts";
import { blockedBy } from "./walk.ts";

const callOf = (rpc: Rpc): CallSummary =>
  rpc.lastCall ?? { name: rpc.span.name, startUs: rpc.span.startUs, open: true };

function viewOfInit(run: Assembly, init: Init): OpenInit[] {
  if (init.endedUs !== undefined) return [];
  const setup = [...run.setupRpcs].filter(
    (rpc) => rpc.provider === init.provider && rpc.span.startUs >= init.span.startUs,
  );
  const call = [...setup.map((rpc) => rpc.lastCall), init.vertex?.lastCall].find((summary) => summary?.open);
  // With no vertex to end it, an init is over once it is launched, but for a configure call that is in flight.
  if (!init.vertex && !isStarting(init) && !call) return [];
  const phase = call ? "configure" : (PHASES.findLast((name) => init.phases[name]) ?? "launch");
  const { provider, span, vertex } = init;
  return [{ spanId: span.id, provider, alias: vertex?.provider?.alias, phase, startUs: span.startUs, call }];
}

function viewOfVertex(run: Assembly, walk: Walk, vertex: Vertex): WorkingVertex {
  return {
    spanId: vertex.span.id,
    name: vertex.span.name,
    address: vertex.kind === "resource" ? vertex.address : undefined,
    startUs: vertex.admittedUs ?? vertex.enteredUs,
    get lastCall(): CallSummary | undefined {
      if (vertex.step?.attributes["terraform.step"] === "provisioner")
        return { name: vertex.step.name, startUs: vertex.step.startUs, open: true };
      const rpc = [...run.rpcs.values()].find(
        (open) => (open.vertex ?? matchVertex(run, open, run.nowUs)?.vertex) === vertex,
      );
      return rpc ? callOf(rpc) : vertex.lastCall;
    },
    countBlocked: () => blockedBy(walk, vertex).length,
  };
}

export function viewOpenWork(run: Assembly): OpenWork {
  const { walk, step } = run;
  return {
    runSpanId: run.span.id,
    traceId: run.traceId,
    startUs: run.span.startUs,
    workspace: run.workspace,
    lastProgressUs: run.lastProgressUs,
    inits: run.inits.flatMap((init) => viewOfInit(run, init)),
    working: walk
      ? [...walk.working]
          .filter((vertex) => isAtWork(vertex) && isKnownToWork(run, walk, vertex))
          .map((vertex) => viewOfVertex(run, walk, vertex))
      : [],
    stateLock: step?.kind === "state_lock" ? { spanId: step.span.id, startUs: step.span.startUs } : undefined,
    awaitingApproval: step?.kind === "approval",
    exceptions: run.exceptions,
  };
}
