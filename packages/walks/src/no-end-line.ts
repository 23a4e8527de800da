// Below trace level a change has a start line and no end line. These are the signs that it is over.
import type { Assembly, Vertex, Walk } from "./state.ts";

/** A change that has made no call for this long is taken to have ended. */
const QUIET_US = 30e6;
const MAX_SAVES = 1000;
/** Changes that make calls can be timed whenever they are closed, so more of them than slots may stay open. */
const SPARE_OPEN = 100;

/** Its own last call or, if its calls could not be told from those of its siblings, the last of theirs. */
export function lastCallUs(walk: Walk, vertex: Vertex): number | undefined {
  if (!vertex.startInferred) return undefined;
  const byType = walk.lastCallByType.get(vertex.resourceType ?? "");
  return vertex.lastActivityUs ?? (byType !== undefined && byType >= vertex.enteredUs ? byType : undefined);
}

export function seemsActive(run: Assembly, walk: Walk, vertex: Vertex): boolean {
  return vertex.lastCall?.open === true || run.nowUs - (lastCallUs(walk, vertex) ?? run.nowUs) < QUIET_US;
}

/** With no end line and no calls there is no telling whether it still works, and it must not be taken for a hang. */
export function isKnownToWork(run: Assembly, walk: Walk, vertex: Vertex): boolean {
  if (!vertex.startInferred || walk.hasEndLines) return true;
  return lastCallUs(walk, vertex) !== undefined && seemsActive(run, walk, vertex);
}

/** State is saved after each change, with no name. Returns the change, if only one can be meant. */
export function noteStateSaved(run: Assembly, walk: Walk, timeUs: number): Vertex | undefined {
  run.lastProgressUs = Math.max(run.lastProgressUs, timeUs);
  if (walk.savesExplained > 0) {
    walk.savesExplained--;
    return undefined;
  }
  const [only] = walk.working;
  if (walk.working.size === 1 && only?.startInferred) return only;
  if (walk.saves.push(timeUs) > MAX_SAVES) walk.saves.shift();
  return undefined;
}

/** When it ended, given that it was over by `latestUs`: just then if a dependant has started, or else sooner. */
export function likelyEndUs(walk: Walk, vertex: Vertex, latestUs: number, dependantStarted: boolean): number {
  if (!vertex.startInferred) return latestUs;
  const callUs = lastCallUs(walk, vertex);
  const sinceUs = callUs ?? vertex.enteredUs;
  const at =
    dependantStarted && callUs === undefined ? walk.saves.length - 1 : walk.saves.findIndex((us) => us >= sinceUs);
  const saveUs = (walk.saves[at] ?? 0) >= sinceUs ? walk.saves.splice(at, 1)[0] : undefined;
  return Math.min(latestUs, callUs ?? saveUs ?? latestUs);
}

/** More are open than there are slots, so one must be over: the oldest that makes no calls, for want of better. */
export function surplusChange(run: Assembly, walk: Walk): Vertex | undefined {
  if (walk.working.size <= run.parallelism) return undefined;
  const open = [...walk.working].filter((vertex) => vertex.startInferred);
  const silent = open.filter((vertex) => lastCallUs(walk, vertex) === undefined);
  if (silent.length > run.parallelism) return silent[0];
  if (open.length <= run.parallelism + SPARE_OPEN) return undefined;
  return open.find((vertex) => !seemsActive(run, walk, vertex)) ?? open[0];
}
