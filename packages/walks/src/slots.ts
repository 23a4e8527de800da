// Terraform logs a vertex's start before it has a -parallelism slot. This simulates the semaphore: each slot that is
// freed goes to the oldest vertex waiting. A line that proves a vertex to be at work overrules the simulation.
import { take } from "./queue.ts";
import type { Assembly, Vertex, Walk } from "./state.ts";

function admit(run: Assembly, walk: Walk, vertex: Vertex, timeUs: number): void {
  vertex.admittedUs = timeUs;
  walk.working.add(vertex);
  run.lastProgressUs = Math.max(run.lastProgressUs, timeUs);
}

function admitWaiting(run: Assembly, walk: Walk, timeUs: number): void {
  while (walk.working.size < run.parallelism) {
    const next = take(walk.queued);
    if (!next) return;
    if (next.admittedUs === undefined && next.endedUs === undefined && !next.expanded) admit(run, walk, next, timeUs);
  }
}

export function requestSlot(run: Assembly, walk: Walk, vertex: Vertex): void {
  walk.queued.items.push(vertex);
  admitWaiting(run, walk, vertex.enteredUs);
}

export function releaseSlot(run: Assembly, walk: Walk, vertex: Vertex, timeUs: number): void {
  if (walk.working.delete(vertex)) admitWaiting(run, walk, timeUs);
}

/** The vertex is at work by now. If `exact`, this is also the moment that it began. */
export function proveWorking(run: Assembly, walk: Walk, vertex: Vertex, timeUs: number, exact: boolean): void {
  if (vertex.proven || vertex.expanded) return;
  vertex.proven = true;
  if (!exact && vertex.admittedUs !== undefined) return;
  walk.working.delete(vertex);
  admit(run, walk, vertex, timeUs);
  if (walk.working.size <= run.parallelism) return;
  // The simulation gave this slot to another, which must still be waiting.
  for (const guess of walk.working) {
    if (guess.proven) continue;
    walk.working.delete(guess);
    guess.admittedUs = undefined;
    walk.queued.items.push(guess);
    return;
  }
}

/** From 0.12 on a resource instance announces its work, so one that has not is queued, whatever the simulation says. */
export const isAtWork = (vertex: Vertex): boolean => vertex.proven || !vertex.typed || vertex.kind !== "resource";
