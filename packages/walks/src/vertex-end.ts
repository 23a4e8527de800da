// A vertex ends: its slot and its dependants are released, and it waits a moment for its provider's last lines.
import { mergeReach } from "./graph.ts";
import { likelyEndUs } from "./no-end-line.ts";
import { extendTo, markInferred, send } from "./open-span.ts";
import { claimUnboundInits } from "./provider-init.ts";
import { releaseSlot } from "./slots.ts";
import type { Assembly, Reach, Vertex, Walk } from "./state.ts";

/** With whole-second stamps, an eval node that began and ended within one second has no length that can be known. */
const SHORTEST_EVAL_US = 1000;

export function removeFrom(index: Map<string, Vertex[]>, key: string, vertex: Vertex): void {
  const list = index.get(key) ?? [];
  if (list.length > 1) list.splice(list.indexOf(vertex), 1);
  else index.delete(key);
}

export function endStep(run: Assembly, vertex: Vertex, timeUs: number): void {
  const { step } = vertex;
  if (!step) return;
  vertex.step = undefined;
  extendTo(step, timeUs);
  if (step.attributes["terraform.step"] !== "eval" || step.endUs - step.startUs >= SHORTEST_EVAL_US) send(run, step);
}

export function closeWindow(vertex: Vertex, timeUs: number): void {
  const last = vertex.windows.at(-1);
  if (last) last.endUs ??= timeUs;
}

/** What this vertex's dependants have waited for, by waiting for it. */
function reachOf(walk: Walk, vertex: Vertex, endUs: number): Reach | undefined {
  if (vertex.outcome === "skipped") return undefined;
  const links = [{ spanId: vertex.span.id, endUs }];
  if (vertex.kind === "provider") return { links, last: vertex.upstream?.last };
  if (vertex.kind !== "resource") return vertex.childReach;
  const { chain } = walk;
  const last = { index: chain.addresses.length, endUs };
  chain.addresses.push(vertex.address);
  chain.previous.push(vertex.upstream?.last?.index ?? -1);
  if (endUs >= (chain.last?.endUs ?? 0)) chain.last = last;
  return { links, last };
}

export function endVertex(run: Assembly, walk: Walk, vertex: Vertex, timeUs: number): void {
  if (vertex.endedUs !== undefined) return;
  if (vertex.children > 0) {
    for (const child of [...walk.open]) if (child.expander === vertex) endWithoutLine(run, walk, child, timeUs);
  }
  const endUs = Math.max(timeUs, vertex.admittedUs ?? vertex.enteredUs);
  vertex.endedUs = endUs;
  endStep(run, vertex, endUs);
  closeWindow(vertex, endUs);
  if (vertex.kind === "provider") claimUnboundInits(run, vertex);
  for (const init of vertex.inits) init.endedUs ??= endUs;
  releaseSlot(run, walk, vertex, endUs);
  run.lastProgressUs = Math.max(run.lastProgressUs, endUs);

  walk.open.delete(vertex);
  walk.providers.delete(vertex);
  removeFrom(walk.byName, vertex.name, vertex);
  removeFrom(walk.byAddress, vertex.address, vertex);
  if (vertex.expanded && walk.expanders.get(vertex.address) === vertex) walk.expanders.delete(vertex.address);
  walk.settling.items.push(vertex);

  const { expander, node } = vertex;
  const reach = reachOf(walk, vertex, endUs);
  if (expander) {
    expander.children--;
    if (reach) expander.childReach = mergeReach(expander.childReach, reach);
  } else if (node) {
    node.open?.delete(vertex);
    if (node.open?.size === 0) node.open = undefined;
    if (node.spanIdsShared) node.spanIds = [...node.spanIds];
    node.spanIdsShared = false;
    node.spanIds.push(vertex.span.id);
    if (reach) node.own = mergeReach(node.own, reach);
  }
}

export function endWithoutLine(
  run: Assembly,
  walk: Walk,
  vertex: Vertex,
  latestUs: number,
  dependantStarted = false,
): void {
  if (vertex.endedUs !== undefined) return;
  markInferred(vertex.span);
  run.lostEnds++;
  endVertex(run, walk, vertex, likelyEndUs(walk, vertex, latestUs, dependantStarted));
}
