// No line of a provider call has an address. A call belongs to the vertex of its type whose step it fills best.

import { CALL_STAGES } from "@tfwalk/log/vocabulary";
import type { ProviderPhase } from "@tfwalk/model";
import type { Walk } from "../graph/state.ts";
import { timingOf } from "../run/clock.ts";
import type { Assembly } from "../state.ts";
import { isAtWork } from "../vertex/slots.ts";
import type { Vertex, Window } from "../vertex/state.ts";
import type { Init, Rpc } from "./state.ts";
import { triggersActions } from "./uses.ts";

export interface RpcMatch {
  vertex: Vertex;
  certain: boolean;
}

const isInvocation = ({ span }: Rpc): boolean => CALL_STAGES.get(span.name) === "invoke";

/** How much of the vertex's step the call leaves unfilled, or nothing if it cannot be that vertex's. */
function gapOf(
  assembly: Assembly,
  vertex: Vertex,
  stage: Window["stage"] | undefined,
  startUs: number,
  endUs: number,
): number | undefined {
  const { startSlackUs, endSlackUs, callSettleUs } = timingOf(assembly);
  let window: { startUs: number; endUs?: number } | undefined;
  for (const candidate of vertex.windows) {
    if (candidate.stage === stage && candidate.startUs <= startUs + startSlackUs) window = candidate;
  }
  // Versions that announce a stage always do, so without its line the vertex made no such call.
  const announced =
    stage === "apply" ? vertex.hasVisitLine : !assembly.clock.coarse && (stage === "refresh" || stage === "read");
  if (!window && stage === "invoke" && vertex.applied && vertex.hasVisitLine) return undefined;
  if (!window && stage === "import" && vertex.windows.length > 0) return undefined;
  if (!window && announced && !vertex.startInferred) return undefined;
  const untilUs = window ? window.endUs : vertex.endedUs;
  const endGap = untilUs === undefined ? callSettleUs : Math.min(untilUs - endUs, callSettleUs);
  return endGap < -endSlackUs ? undefined : startUs - (window?.startUs ?? vertex.admittedUs ?? 0) + endGap;
}

/** The vertices of the call's type that held a slot for all of it. */
export function workingThroughout(assembly: Assembly, walk: Walk, rpc: Rpc, endUs: number): Vertex[] {
  const { startSlackUs, endSlackUs } = timingOf(assembly);
  const latestStartUs = rpc.span.startUs + startSlackUs;
  const isAction = assembly.providers.triggering !== undefined && isInvocation(rpc);
  const fits = (vertex: Vertex): boolean =>
    !vertex.expanded &&
    // A provider's line can be late, but cannot come before the visit that made its call.
    !(vertex.hasVisitLine && vertex.span.line > rpc.span.line) &&
    vertex.admittedUs !== undefined &&
    vertex.admittedUs <= latestStartUs &&
    (vertex.resourceType === rpc.resourceType || (isAction && triggersActions(assembly.providers, vertex)));
  const found: Vertex[] = [];
  const { items, head } = walk.vertices.settling;
  for (let at = items.length - 1; at >= head; at--) {
    const vertex = items[at] as Vertex;
    if (vertex.resourceType === undefined) continue;
    if ((vertex.endedUs ?? 0) < endUs - endSlackUs) break;
    if (fits(vertex)) found.push(vertex);
  }
  for (const vertex of walk.vertices.working) if (fits(vertex) && isAtWork(vertex)) found.push(vertex);
  return found;
}

/** `endUs` is when the call ended, or the present if it is open. */
export function matchVertex(assembly: Assembly, rpc: Rpc, endUs: number): RpcMatch | undefined {
  const { walk } = assembly;
  if (!walk || rpc.resourceType === undefined) return undefined;
  const { name: method, startUs, error } = rpc.span;
  const stage = CALL_STAGES.get(method);
  const candidates: { vertex: Vertex; gap: number }[] = [];
  for (const vertex of workingThroughout(assembly, walk, rpc, endUs)) {
    const gap = gapOf(assembly, vertex, stage, startUs, endUs);
    if (gap !== undefined) candidates.push({ vertex, gap });
  }
  // A replacement is planned twice, so a lone candidate may have a second call of one method.
  if (candidates.length <= 1) return candidates[0] && { vertex: candidates[0].vertex, certain: true };

  // A resource may trigger several actions, one after another. Its span has grown to hold those before.
  const isAction = stage === "invoke" && assembly.providers.triggering !== undefined;
  const free = candidates.filter(({ vertex }) =>
    isAction ? vertex.span.endUs <= startUs + timingOf(assembly).startSlackUs : !vertex.matchedMethods.includes(method),
  );
  let best = free[0];
  for (const candidate of free) if (best && candidate.gap < best.gap) best = candidate;
  if (!best) return undefined;
  const { vertex: chosen, gap: bestGap } = best;
  // Instances of one block can swap calls that have the same times and nothing else to them, and the trace stays true.
  const swappable = rpc.ended && rpc.lastCall === undefined && error === undefined;
  const { tieUs } = timingOf(assembly);
  const tied = free.some(
    ({ vertex, gap }) => vertex !== chosen && gap - bestGap < tieUs && !(swappable && vertex.block === chosen.block),
  );
  // An action that went to neither would have its time taken for the saving of the state.
  return tied && !isAction ? undefined : { vertex: chosen, certain: false };
}

/** The init that a schema, validate or configure call belongs to: by its end, as aliases start within moments. */
export function matchInit(assembly: Assembly, rpc: Rpc, phase: ProviderPhase, endUs: number): Init | undefined {
  const { startSlackUs, endSlackUs, callSettleUs } = timingOf(assembly);
  const { startUs } = rpc.span;
  const possible = assembly.providers.inits.filter((init) => {
    const overUs = init.vertex ? (init.endedUs ?? Number.POSITIVE_INFINITY) : Number.POSITIVE_INFINITY;
    const taken = phase !== "schema" && init.matchedMethods.includes(phase);
    return (
      init.launchedUs !== undefined &&
      init.span.startUs <= startUs + startSlackUs &&
      overUs >= endUs - endSlackUs &&
      !taken
    );
  });
  const ofProvider = possible.filter((init) => init.provider === rpc.provider);
  const gap = (init: Init): number =>
    phase === "configure" && init.vertex
      ? Math.min((init.endedUs ?? Number.POSITIVE_INFINITY) - endUs, callSettleUs)
      : Math.abs(startUs - (init.phases[phase]?.startUs ?? init.launchedUs ?? 0));
  // In a JSON log a provider goes by the name that it gives itself, which need not be its binary's.
  const known = ofProvider.length > 0 || assembly.providers.inits.some((init) => init.provider === rpc.provider);
  return (known ? ofProvider : possible).sort((a, b) => gap(a) - gap(b))[0];
}
