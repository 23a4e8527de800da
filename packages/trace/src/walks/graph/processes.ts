// The provider processes of a walk. Below trace level they are the best sign of what is still going on.

import type { Vertex } from "../vertex/state.ts";
import type { Processes, Walk } from "./state.ts";

export function processesOf(walk: Walk, provider: string): Processes {
  const processes = walk.processes.get(provider) ?? { launched: 0, live: 0 };
  walk.processes.set(provider, processes);
  return processes;
}

export function noteLaunchPrepared(walk: Walk): void {
  walk.unnamedLaunches++;
}

export function noteProcessLaunched(walk: Walk, provider: string): void {
  const processes = processesOf(walk, provider);
  processes.launched++;
  processes.live++;
  processes.inUse = undefined;
  walk.liveProviders++;
}

export function noteProcessLeft(walk: Walk, provider: string | undefined, timeUs: number): void {
  walk.exitSinceLastVertex = true;
  if (!provider) return;
  if (walk.liveProviders > 0) walk.liveProviders--;
  if (walk.unnamedLaunches > 0) walk.unnamedLaunches--;
  const processes = processesOf(walk, provider);
  processes.live = Math.max(0, processes.live - 1);
  processes.exitUs = timeUs;
}

/** No resource outlasts its provider's process. At info level another alias's may be left, unless the walk is over. */
export function providerGoneUs(walk: Walk, vertex: Vertex, walkOver: boolean): number | undefined {
  const { launched = 0, live = 0, exitUs } = walk.processes.get(vertex.uses?.type ?? "") ?? {};
  const noneLeft = live === 0 && (launched > 0 || walkOver);
  return noneLeft && exitUs !== undefined && exitUs >= vertex.enteredUs ? exitUs : undefined;
}
