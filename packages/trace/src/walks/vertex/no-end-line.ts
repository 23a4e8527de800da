// Below trace level a change has a start line and no end line. These are the signs that it is over.

import { providerGoneUs } from "../graph/processes.ts";
import type { Walk } from "../graph/state.ts";
import { noteProgress } from "../run/clock.ts";
import type { Assembly } from "../state.ts";
import { endVertex } from "./end.ts";
import type { Vertex } from "./state.ts";

/** A change that has made no call for this long is taken to have ended. */
const QUIET_US = 30e6;
const AT_ONCE_US = 100_000;
const LATE_US = 1e6;
const MAX_SAVES = 1000;
/** Changes that make calls can be timed whenever they are closed, so more of them than slots may stay open. */
const SPARE_OPEN = 100;

/** Its own last call or, if its calls could not be told from those of its siblings, the last of theirs. */
export function lastCallUs(walk: Walk, vertex: Vertex): number | undefined {
  if (!vertex.startInferred) return undefined;
  const byType = walk.vertices.lastCallByType.get(vertex.resourceType ?? "");
  return vertex.lastActivityUs ?? (byType !== undefined && byType >= vertex.enteredUs ? byType : undefined);
}

export const isLongQuiet = (walk: Walk, vertex: Vertex, nowUs: number): boolean =>
  vertex.lastCall?.open !== true && nowUs - (lastCallUs(walk, vertex) ?? nowUs) >= QUIET_US;

export const seemsActive = (assembly: Assembly, walk: Walk, vertex: Vertex): boolean =>
  !isLongQuiet(walk, vertex, assembly.clock.nowUs);

/** With no end line and no calls there is no telling whether it still works, and it must not be taken for a hang. */
export function isKnownToWork(assembly: Assembly, walk: Walk, vertex: Vertex): boolean {
  if (!vertex.startInferred || walk.vertices.hasEndLines) return true;
  return lastCallUs(walk, vertex) !== undefined && seemsActive(assembly, walk, vertex);
}

export function noteSureEnd({ vertices }: Walk, { address, outcome, uses }: Vertex, us: number): void {
  vertices.sureEnds ??= [];
  const provider = outcome === "error" ? undefined : uses?.type;
  if (vertices.sureEnds.push({ address, us, provider }) > MAX_SAVES) vertices.sureEnds.shift();
}

/** A line has named the change as over. */
export function endAtOwnLine(assembly: Assembly, walk: Walk, vertex: Vertex, timeUs: number): void {
  noteSureEnd(walk, vertex, timeUs);
  endVertex(assembly, walk, vertex, timeUs);
}

/** State is saved after each change, with no name. The change ends, if only one can be meant. */
export function endSavedChange(assembly: Assembly, walk: Walk, loggedUs: number): void {
  noteProgress(assembly.clock, loggedUs);
  const { lastSaveStartUs, lastSaveEndUs } = assembly.backend;
  // It ended at some moment of the upload that it had to wait for, whose time is not its own.
  const waited =
    loggedUs - lastSaveEndUs < AT_ONCE_US &&
    [...walk.vertices.working].every(({ enteredUs }) => enteredUs <= lastSaveStartUs);
  const timeUs = waited ? lastSaveStartUs : loggedUs;
  if (walk.vertices.savesExplained > 0) {
    walk.vertices.savesExplained--;
    return;
  }
  const [only] = walk.vertices.working;
  if (walk.vertices.working.size === 1 && only?.startInferred) endVertex(assembly, walk, only, timeUs);
  else if (walk.vertices.saves.push(timeUs) > MAX_SAVES) walk.vertices.saves.shift();
}

/**
 * At info level no save is logged. But a change that starts long after the last line, with a slot free, has waited for
 * one that has just ended. The first of a provider may have waited for that to be configured.
 */
export function noteLateStart({ run }: Assembly, walk: Walk, vertex: Vertex): void {
  const { working, saves } = walk.vertices;
  const quietUs = vertex.enteredUs - walk.lastEventUs;
  if (run.level !== "info" || quietUs < LATE_US || working.size < 2 || working.size > run.parallelism) return;
  const isReady = [...working].some((other) => other !== vertex && other.uses?.type === vertex.uses?.type);
  if ((isReady || quietUs >= QUIET_US) && saves.length < MAX_SAVES) saves.push(vertex.enteredUs - 1);
}

/** More are open than there are slots, so one must be over: the oldest that makes no calls, for want of better. */
export function surplusChange(assembly: Assembly, walk: Walk): Vertex | undefined {
  if (walk.vertices.working.size <= assembly.run.parallelism) return undefined;
  const open = [...walk.vertices.working].filter((vertex) => vertex.startInferred);
  const silent = open.filter((vertex) => lastCallUs(walk, vertex) === undefined);
  const gone = silent.find((vertex) => providerGoneUs(walk, vertex, false));
  if (silent.length > assembly.run.parallelism) return gone ?? silent[0];
  if (open.length <= assembly.run.parallelism + SPARE_OPEN) return undefined;
  return open.find((vertex) => !seemsActive(assembly, walk, vertex)) ?? open[0];
}
