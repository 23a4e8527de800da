// What the lines about a vertex do to it: its start, the stages of its work, and its end.

import type { EventOf } from "@tfwalk/log";
import { configuresProvider } from "@tfwalk/log/vocabulary";
import { changesResources } from "@tfwalk/model";
import { noteChangeOver, noteWalkWentOn } from "../backend/saves.ts";
import type { Walk } from "../graph/state.ts";
import { noteNoLongerAwaited } from "../graph/waiting.ts";
import { markInitCall } from "../provider/init.ts";
import { noteProviderInUse } from "../provider/rpc.ts";
import { configurationOf, triggersActions } from "../provider/uses.ts";
import { tally } from "../run/facts.ts";
import { openSpan } from "../run/open-span.ts";
import type { Assembly } from "../state.ts";
import { noteStateUse } from "./details.ts";
import { closeWindow, endVertex, endVertexStep } from "./end.ts";
import { fail } from "./errors.ts";
import { endTogether } from "./likely-ends.ts";
import { vertexAtWork, vertexEnding } from "./lookup.ts";
import { endAtOwnLine, noteLateStart, surplusChange } from "./no-end-line.ts";
import { openVertex } from "./open.ts";
import { proveWorking, requestSlot } from "./slots.ts";

const MAX_WINDOWS = 16;

export function beginVisit(assembly: Assembly, walk: Walk, name: string, timeUs: number, goType?: string): void {
  // In 0.12 and 0.13 a tree lies inside a visit of the same name.
  if (goType === undefined && walk.vertices.byName.get(name)?.some((open) => open.hasVisitLine && !open.expanded))
    return;
  const vertex = openVertex(assembly, walk, { name, timeUs, goType });
  walk.vertices.hasEndLines = true;
  tally(assembly.run, "visits");
  if (vertex) requestSlot(assembly, walk, vertex);
}

export function endVisit(assembly: Assembly, walk: Walk, event: EventOf<"visited" | "tree_end">): void {
  const vertex = vertexEnding(walk, event.name);
  noteNoLongerAwaited(walk, event.name);
  if (event.kind === "visited" && vertex?.writtenUs !== undefined) noteChangeOver(assembly, event.t);
  if (event.kind === "visited" && event.failed) fail(assembly, vertex, vertex?.span.error ?? "");
  const unclaimed = event.kind === "tree_end" ? walk.vertices.unclaimedErrors.shift() : undefined;
  if (unclaimed !== undefined) fail(assembly, vertex, unclaimed);
  if (vertex && (event.kind === "visited" || !vertex.hasVisitLine)) endVertex(assembly, walk, vertex, event.t);
}

export function noteWork(assembly: Assembly, walk: Walk, event: EventOf<"work">): void {
  const { stage, t } = event;
  if (stage === "apply") noteWalkWentOn(assembly, t);
  let vertex = vertexAtWork(assembly, walk, event);
  // Below trace level this would be the other half of a replacement.
  if (stage === "invoke" && vertex?.startInferred) return;
  const again = event.action ? vertex?.action !== undefined : vertex?.applied && !event.coarse;
  if (vertex?.startInferred && stage === "apply" && again) {
    // The second half of a replacement, so the first is over.
    endTogether(assembly, walk, [vertex], t, "second_half");
    vertex = vertexAtWork(assembly, walk, event);
  }
  if (!vertex) return;
  proveWorking(assembly, walk, vertex, t, vertex.hasVisitLine);
  if (vertex.startInferred && stage === "apply" && !vertex.applied) noteLateStart(assembly, walk, vertex);
  const surplus = vertex.startInferred && surplusChange(assembly, walk);
  if (surplus) endTogether(assembly, walk, [surplus], t, "other");
  if (event.action && (stage === "apply" || !vertex.action)) vertex.action = event.action;
  if (stage === "apply") vertex.applied = true;
  if (vertex.startInferred) noteProviderInUse(assembly, vertex.uses?.type, t, configurationOf(vertex.uses));
  else if (changesResources(walk.name)) noteStateUse(assembly, vertex, event);
  if (stage === "applied") {
    if (!vertex.startInferred) return;
    walk.vertices.savesExplained++;
    endAtOwnLine(assembly, walk, vertex, t);
    return;
  }

  if (stage !== "begin" && vertex.step?.attributes["terraform.step"] === "provisioner")
    endVertexStep(assembly, vertex, t);
  const current = vertex.windows.at(-1);
  if (stage !== "begin" && (current?.stage !== stage || current.endUs !== undefined)) {
    closeWindow(vertex, t);
    // The actions that follow a change have no line.
    const next =
      stage === "written" && vertex.applied && triggersActions(assembly.providers, vertex) ? "invoke" : stage;
    if (next !== "written" && vertex.windows.length < MAX_WINDOWS)
      vertex.windows.push({ stage: next, startUs: t, endUs: undefined });
  }
  if (event.provisioner) {
    endVertexStep(assembly, vertex, t);
    vertex.step = openSpan(assembly, "step", `provisioner ${event.provisioner}`, vertex.span, t, {
      "terraform.step": "provisioner",
    });
  }
}

/** An eval line names no tree, so it is a step only from when one tree alone is working until that tree's next. */
export function noteEval(assembly: Assembly, walk: Walk, { node, t }: EventOf<"eval">): void {
  if (configuresProvider(node)) markInitCall(assembly, "configure", t, true);
  const alone = walk.vertices.working.size === 1;
  for (const vertex of walk.vertices.working) {
    if (vertex.step?.attributes["terraform.step"] === "provisioner") continue;
    if (alone) endVertexStep(assembly, vertex, t);
    vertex.step =
      alone && vertex.kind === "resource"
        ? openSpan(assembly, "step", node, vertex.span, t, { "terraform.step": "eval" })
        : undefined;
  }
}
