// Below trace level a change has a start line and no end line. These are the signs that it is over.

import type { Walk } from "../graph/state.ts";
import { noteProgress } from "../run/clock.ts";
import type { Assembly } from "../state.ts";
import type { Vertex } from "./state.ts";

/** A change that has made no call for this long is taken to have ended. */
const QUIET_US = 30e6;
const MAX_SAVES = 1000;
/** Changes that make calls can be timed whenever they are closed, so more of them than slots may stay open. */
const SPARE_OPEN = 100;

/** Its own last call or, if its calls could not be told from those of its siblings, the last of theirs. */
export function lastCallUs(walk: Walk, vertex: Vertex): number | undefined {
  if (!vertex.startInferred) return undefined;
  const byType = walk.vertices.lastCallByType.get(vertex.resourceType ?? "");
  return vertex.lastActivityUs ?? (byType !== undefined && byType >= vertex.enteredUs ? byType : undefined);
}

export function seemsActive(assembly: Assembly, walk: Walk, vertex: Vertex): boolean {
  return (
    vertex.lastCall?.open === true ||
    assembly.clock.nowUs - (lastCallUs(walk, vertex) ?? assembly.clock.nowUs) < QUIET_US
  );
}

/** With no end line and no calls there is no telling whether it still works, and it must not be taken for a hang. */
export function isKnownToWork(assembly: Assembly, walk: Walk, vertex: Vertex): boolean {
  if (!vertex.startInferred || walk.vertices.hasEndLines) return true;
  return lastCallUs(walk, vertex) !== undefined && seemsActive(assembly, walk, vertex);
}

/** State is saved after each change, with no name. Returns the change, if only one can be meant. */
export function noteStateSaved(assembly: Assembly, walk: Walk, timeUs: number): Vertex | undefined {
  noteProgress(assembly.clock, timeUs);
  if (walk.vertices.savesExplained > 0) {
    walk.vertices.savesExplained--;
    return undefined;
  }
  const [only] = walk.vertices.working;
  if (walk.vertices.working.size === 1 && only?.startInferred) return only;
  if (walk.vertices.saves.push(timeUs) > MAX_SAVES) walk.vertices.saves.shift();
  return undefined;
}

/** When it ended, given that it was over by `latestUs`: just then if a dependant has started, or else sooner. */
export function likelyEndUs(walk: Walk, vertex: Vertex, latestUs: number, dependantStarted: boolean): number {
  if (!vertex.startInferred) return latestUs;
  const callUs = lastCallUs(walk, vertex);
  const sinceUs = callUs ?? vertex.enteredUs;
  const at =
    dependantStarted && callUs === undefined
      ? walk.vertices.saves.length - 1
      : walk.vertices.saves.findIndex((us) => us >= sinceUs);
  const saveUs = (walk.vertices.saves[at] ?? 0) >= sinceUs ? walk.vertices.saves.splice(at, 1)[0] : undefined;
  return Math.min(latestUs, callUs ?? saveUs ?? latestUs);
}

/** More are open than there are slots, so one must be over: the oldest that makes no calls, for want of better. */
export function surplusChange(assembly: Assembly, walk: Walk): Vertex | undefined {
  if (walk.vertices.working.size <= assembly.run.parallelism) return undefined;
  const open = [...walk.vertices.working].filter((vertex) => vertex.startInferred);
  const silent = open.filter((vertex) => lastCallUs(walk, vertex) === undefined);
  if (silent.length > assembly.run.parallelism) return silent[0];
  if (open.length <= assembly.run.parallelism + SPARE_OPEN) return undefined;
  return open.find((vertex) => !seemsActive(assembly, walk, vertex)) ?? open[0];
}
