// What was open when the log stopped.

import { blockedBehind, outermostNode } from "../graph/dependencies.ts";
import type { Walk } from "../graph/state.ts";
import { LIMITS } from "../limits.ts";
import { emptyQueue } from "../queue.ts";
import { markUnfinished } from "../run/open-span.ts";
import type { Assembly } from "../state.ts";
import { endVertex, endWithoutLine } from "./end.ts";
import { seemsActive } from "./no-end-line.ts";
import { isAtWork } from "./slots.ts";
import type { Vertex } from "./state.ts";

export function leaveUnfinished(assembly: Assembly, walk: Walk): void {
  const working = [...walk.vertices.working].filter(isAtWork);
  const stillGoing = (vertex: Vertex): boolean => seemsActive(assembly, walk, vertex);
  for (const vertex of working.filter((candidate) => !stillGoing(candidate)))
    endWithoutLine(assembly, walk, vertex, assembly.clock.nowUs);
  for (const vertex of working.filter(stillGoing).slice(0, LIMITS.blockersExplained)) {
    const blocked = blockedBy(walk, vertex);
    vertex.span.attributes["terraform.blocked.count"] = blocked.length;
    if (blocked.length > 0) vertex.span.attributes["terraform.blocked"] = blocked.slice(0, LIMITS.blockedNames);
  }

  const open = [...walk.vertices.open];
  for (const vertex of open) {
    if (vertex.outcome === "ok") vertex.outcome = "unfinished";
    if (vertex.step) markUnfinished(vertex.step);
    if (!isAtWork(vertex)) vertex.admittedUs = undefined;
  }
  // Nothing may be admitted now. Those at work end after those that waited, so that the critical path ends with one.
  walk.vertices.queued = emptyQueue();
  const rank = (vertex: Vertex): number => (vertex.expanded ? 2 : vertex.admittedUs === undefined ? 0 : 1);
  for (const vertex of open.reverse().sort((a, b) => rank(a) - rank(b)))
    endVertex(assembly, walk, vertex, assembly.clock.nowUs);
}

export function blockedBy(walk: Walk, vertex: Vertex): string[] {
  const node = outermostNode(vertex);
  return node ? blockedBehind(walk, node) : [];
}
