import { changesResources } from "@tfwalk/model";
import { openRequest } from "./backend/state.ts";
import type { Walk } from "./graph/state.ts";
import { lastCallOfInit, lastCalls } from "./last-call.ts";
import { waiterOf, waitOf } from "./machine/waits.ts";
import type { OpenInit, OpenWork, WorkingCore, WorkingVertex } from "./open-work.ts";
import { isStarting, PHASES } from "./provider/init.ts";
import { getsReplies, repliesTo } from "./provider/replies.ts";
import type { Init } from "./provider/state.ts";
import { isPrompt } from "./run/steps.ts";
import type { Assembly } from "./state.ts";
import { isKnownToWork } from "./vertex/no-end-line.ts";
import { actionOf } from "./vertex/send.ts";
import { isAtWork } from "./vertex/slots.ts";
import type { Vertex } from "./vertex/state.ts";
import { blockedBy } from "./vertex/unfinished.ts";

function viewOfInit(assembly: Assembly, init: Init): OpenInit[] {
  if (init.endedUs !== undefined) return [];
  const last = lastCallOfInit(assembly, init);
  const call = last?.open ? last : undefined;
  // With no vertex to end it, an init is over once it is launched, but for a configure call that is in flight.
  if (!init.vertex && !isStarting(assembly, init) && !call) return [];
  const phase = call ? "configure" : (PHASES.findLast((name) => init.phases[name]) ?? "launch");
  const { provider, span, vertex, guessed } = init;
  const alias = vertex?.provider?.alias;
  return [
    { spanId: span.id, vertexSpanId: vertex?.span.id, provider, alias, guessed, phase, startUs: span.startUs, call },
  ];
}

/** With these, a vertex's end line may have gone missing. */
const LOSES_ENDS: unknown[] = ["lines_lost", "interleaved", "overlapping_runs"];

function seenUsOf({ run }: Assembly, walk: Walk, vertex: Vertex): number | undefined {
  const mayHaveEnded = run.caveats.some((caveat) => LOSES_ENDS.includes(caveat));
  if (!vertex.proven || vertex.writtenUs !== undefined) return 0;
  if (!mayHaveEnded && (!vertex.startInferred || walk.vertices.hasEndLines)) return undefined;
  return vertex.lastCall?.open && !mayHaveEnded ? undefined : (vertex.lastActivityUs ?? 0);
}

function viewOfVertex(assembly: Assembly, walk: Walk, vertex: Vertex): WorkingVertex {
  const startUs = vertex.admittedUs ?? vertex.enteredUs;
  const isResource = vertex.kind === "resource";
  const provisions = vertex.step?.attributes["terraform.step"] === "provisioner";
  return {
    spanId: vertex.span.id,
    name: vertex.span.name,
    address: isResource ? vertex.address : undefined,
    resourceType: vertex.resourceType,
    action: isResource ? actionOf(walk, vertex) : undefined,
    refreshes: (isResource && !changesResources(walk.name) && walk.name !== "validate") || undefined,
    block: isResource ? vertex.block : undefined,
    provider: provisions ? undefined : (vertex.uses ?? vertex.provider)?.type,
    startUs,
    sinceUs: Math.max(startUs, vertex.unblockedUs ?? 0),
    seenUs: seenUsOf(assembly, walk, vertex),
    countBlocked: () => blockedBy(walk, vertex).length,
  };
}

function viewOfOwnWork(assembly: Assembly): WorkingCore | undefined {
  const { backend, step, walk } = assembly;
  const [save, request] = [backend.save, openRequest(assembly)];
  const working =
    step && !isPrompt(step) && step.kind !== "state_lock" && step.kind !== "remote_run"
      ? { span: step.span, sure: !step.unsure && !backend.refusal }
      : undefined;
  const own = save ?? working ?? (step ? undefined : request);
  if (!own) return undefined;
  const { id: spanId, name, startUs } = own.span;
  const countBlocked = (): number =>
    new Set(
      [...(walk?.vertices.working ?? [])].flatMap((vertex) =>
        walk && vertex.writtenUs ? blockedBy(walk, vertex) : [],
      ),
    ).size;
  // A step, such as an install, is made of many requests.
  const sinceUs = save ? startUs : Math.max(startUs, assembly.clock.lastProgressUs);
  return { spanId, name, startUs, sinceUs, countBlocked, unsure: !own.sure && !request?.sure };
}

function viewOfLock(assembly: Assembly): OpenWork["stateLock"] {
  const { run, step } = assembly;
  if (step?.kind !== "state_lock") return undefined;
  return { spanId: step.span.id, startUs: step.span.startUs, unsure: run.lockOnce && !openRequest(assembly)?.sure };
}

export function viewOpenWork(assembly: Assembly): OpenWork {
  const { walk, step, sampled } = assembly;
  // Most views are never asked for a call.
  let calls: ReturnType<typeof lastCalls> | undefined;
  function lastCallOf(spanId: string) {
    calls ??= lastCalls(assembly);
    return calls.get(spanId);
  }
  return {
    runSpanId: assembly.spans.root.id,
    traceId: assembly.spans.traceId,
    startUs: assembly.spans.root.startUs,
    workspace: assembly.run.workspace,
    lastProgressUs: assembly.clock.lastProgressUs,
    inits: assembly.providers.inits.flatMap((init) => viewOfInit(assembly, init)),
    working: walk
      ? [...walk.vertices.working]
          .filter((vertex) => isAtWork(vertex) && isKnownToWork(assembly, walk, vertex))
          .map((vertex) => viewOfVertex(assembly, walk, vertex))
      : [],
    own: viewOfOwnWork(assembly),
    lastCallOf,
    repliesTo(work) {
      const { replies, inferred } = lastCallOf(work.spanId) ?? {};
      return repliesTo(assembly, work, replies && { ...replies, inferred });
    },
    waitOf(spanId, atUs) {
      const waiter = sampled && waiterOf(assembly, spanId);
      return waiter && waitOf(assembly, { ...waiter, getsReplies: getsReplies(lastCallOf(spanId), atUs) }, atUs);
    },
    blind: assembly.run.blind === true,
    stateLock: viewOfLock(assembly),
    awaitingInput: isPrompt(step),
    exceptions: assembly.run.exceptions,
    memoryKills: {
      timesUs: sampled?.memoryKillsUs ?? [],
      countedUs: (sampled?.machine?.countsKills && sampled.points.at(-1)?.atUs) || 0,
    },
  };
}
