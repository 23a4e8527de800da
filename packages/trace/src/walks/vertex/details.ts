// What single lines add to a resource: its place, an import, a deferral, and its share in the saving of the state.

import type { EventOf } from "@tfwalk/log";
import { parseName } from "@tfwalk/log/names";
import type { Walk } from "../graph/state.ts";
import { LIMITS } from "../limits.ts";
import type { Assembly } from "../state.ts";
import { isAtWork, proveWorking } from "./slots.ts";
import type { Vertex } from "./state.ts";

export function noteSource({ sources }: Assembly, { name, file, fileLine }: EventOf<"source">): void {
  if (sources.size < LIMITS.sources) sources.set(parseName(name).block, { file, line: fileLine });
}

export function noteReplaced(assembly: Assembly, { address, trigger }: EventOf<"replaced">): void {
  assembly.triggers ??= new Map();
  if (assembly.triggers.size < LIMITS.triggers) assembly.triggers.set(address, trigger);
}

/** The line names only a type, so the attribute is the walk's. */
export function noteChangedAttribute({ walk }: Assembly, { name }: EventOf<"attribute_changed">): void {
  if (walk?.name !== "plan") return;
  const known = walk.span.attributes["terraform.changed_attributes"] ?? [];
  if (known.length < LIMITS.changedAttributes && !known.includes(name))
    walk.span.attributes["terraform.changed_attributes"] = [...known, name].sort();
}

const instanceAt = (walk: Walk, address: string): Vertex | undefined =>
  walk.vertices.byAddress.get(address)?.find((vertex) => !vertex.expanded);

export function noteDeferred(walk: Walk, { address, until }: EventOf<"deferred">): void {
  const vertex = instanceAt(walk, address);
  if (vertex) vertex.span.attributes["terraform.deferred"] = until;
}

/** An import is its vertex's first work, and nothing names the vertex until it is over. Slots go to the oldest first. */
export function noteImportCall(assembly: Assembly, walk: Walk, { resourceType, t }: EventOf<"rpc">): void {
  const silent = [...walk.vertices.working].find((vertex) => vertex.resourceType === resourceType && !isAtWork(vertex));
  if (silent) proveWorking(assembly, walk, silent, t, false);
}

export function noteImported(assembly: Assembly, walk: Walk, { address, t }: EventOf<"imported">): void {
  const vertex = instanceAt(walk, address);
  if (!vertex) return;
  proveWorking(assembly, walk, vertex, t, false);
  vertex.action = "import";
  if (vertex.windows.length === 0) vertex.windows.push({ stage: "import", startUs: vertex.admittedUs ?? t, endUs: t });
}

/** A save locks the whole state, so it holds up the start of other changes too. */
export function noteStateUse({ backend }: Assembly, vertex: Vertex, { stage, t }: EventOf<"work">): void {
  if (stage === "written" && vertex.windows.length > 0) vertex.writtenUs ??= t;
  else if (stage !== "begin") vertex.writtenUs = undefined;
  if (stage === "apply" && backend.lastSaveEndUs > (vertex.admittedUs ?? t))
    vertex.unblockedUs ??= Math.min(t, backend.lastSaveEndUs);
}
