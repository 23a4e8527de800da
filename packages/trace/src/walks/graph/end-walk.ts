import { logsVertexErrors } from "@tfwalk/log/vocabulary";
import { endProviderWork } from "../provider/end.ts";
import { noteWalked, tally } from "../run/facts.ts";
import { extendTo, markUnfinished, send } from "../run/open-span.ts";
import { settle } from "../settle.ts";
import type { Assembly } from "../state.ts";
import { endTogether } from "../vertex/likely-ends.ts";
import { leaveUnfinished } from "../vertex/unfinished.ts";
import { criticalAddresses } from "./critical-path.ts";
import { sizeOf } from "./dependencies.ts";
import { suspectsOf } from "./suspects.ts";

export function endWalk(assembly: Assembly, cutOff: boolean): void {
  const { walk } = assembly;
  if (!walk) return;
  const lastUs = assembly.run.level === "info" ? Math.max(walk.lastEventUs, walk.span.endUs) : walk.lastEventUs;
  const endUs = cutOff ? assembly.clock.nowUs : lastUs;
  if (cutOff) {
    markUnfinished(walk.span);
    // A call is matched to a vertex that is at work, so this comes before they all end at one moment.
    endProviderWork(assembly, endUs);
    leaveUnfinished(assembly, walk);
  } else {
    endTogether(assembly, walk, [...walk.vertices.open], endUs, "walk_over");
    endProviderWork(assembly, endUs);
  }
  settle(assembly, Number.POSITIVE_INFINITY);
  if (cutOff || !walk.vertices.hasEndLines) extendTo(walk.span, endUs);
  const path = criticalAddresses(walk.graph);
  if (path.length > 0) walk.span.attributes["terraform.critical_path"] = path;
  // Where a failure has words, its vertex is known or was not in this walk.
  const isUnnamed = assembly.run.failure === "" && walk.vertices.hasEndLines && !logsVertexErrors(assembly.run.version);
  const suspects = isUnnamed ? suspectsOf(walk.graph) : undefined;
  if (suspects) walk.span.attributes["terraform.suspects"] = suspects;
  Object.assign(walk.span.attributes, sizeOf(walk.graph));
  assembly.walk = undefined;
  // At trace level these always have some vertex, if only a provider's.
  const bare = !walk.vertices.hasEndLines && (walk.name === "validate" || walk.name === "apply");
  if (bare && !cutOff) tally(assembly.run, "bareWalks");
  noteWalked(assembly.run, walk.name);
  send(assembly, walk.span);
}
