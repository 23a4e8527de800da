// What the lines about a vertex do to it: its start, the stages of its work, and its end.
import type { EventOf } from "@tfwalk/tflog";
import { surplusChange } from "./no-end-line.ts";
import { openSpan } from "./open-span.ts";
import { markInitCall } from "./provider-init.ts";
import { proveWorking, requestSlot } from "./slots.ts";
import type { Assembly, Walk } from "./state.ts";
import { closeWindow, endStep, endVertex, endWithoutLine } from "./vertex-end.ts";
import { fail } from "./vertex-errors.ts";
import { vertexAtWork, vertexEnding } from "./vertex-lookup.ts";
import { openVertex } from "./vertex-open.ts";

const MAX_WINDOWS = 16;

export function beginVisit(run: Assembly, walk: Walk, name: string, timeUs: number, goType?: string): void {
  // In 0.12 and 0.13 a tree lies inside a visit of the same name.
  if (goType === undefined && walk.byName.get(name)?.some((open) => open.typed && !open.expanded)) return;
  const vertex = openVertex(run, walk, { name, timeUs, goType });
  walk.hasEndLines = true;
  run.visits++;
  if (vertex) requestSlot(run, walk, vertex);
}

export function endVisit(run: Assembly, walk: Walk, event: EventOf<"visited" | "tree_end">): void {
  const vertex = vertexEnding(walk, event.name);
  if (event.kind === "visited" && event.failed) fail(run, vertex, vertex?.span.error ?? "");
  const unclaimed = event.kind === "tree_end" ? walk.unclaimedErrors.shift() : undefined;
  if (unclaimed !== undefined) fail(run, vertex, unclaimed);
  if (vertex && (event.kind === "visited" || !vertex.typed)) endVertex(run, walk, vertex, event.t);
}

export function noteWork(run: Assembly, walk: Walk, event: EventOf<"work">): void {
  const { stage, t } = event;
  let vertex = vertexAtWork(run, walk, event);
  const again = event.action ? vertex?.action !== undefined : vertex?.applied && !event.coarse;
  if (vertex?.startInferred && stage === "apply" && again) {
    // The second half of a replacement, so the first is over.
    endWithoutLine(run, walk, vertex, t, true);
    vertex = vertexAtWork(run, walk, event);
  }
  if (!vertex) return;
  proveWorking(run, walk, vertex, t, vertex.typed);
  const surplus = vertex.startInferred && surplusChange(run, walk);
  if (surplus) endWithoutLine(run, walk, surplus, t);
  if (event.action && (stage === "apply" || !vertex.action)) vertex.action = event.action;
  if (stage === "apply") vertex.applied = true;
  if (stage === "applied") {
    if (!vertex.startInferred) return;
    walk.savesExplained++;
    endVertex(run, walk, vertex, t);
    return;
  }

  if (stage !== "begin" && vertex.step?.attributes["terraform.step"] === "provisioner") endStep(run, vertex, t);
  const current = vertex.windows.at(-1);
  if (stage !== "begin" && (current?.stage !== stage || current.endUs !== undefined)) {
    closeWindow(vertex, t);
    if (stage !== "written" && vertex.windows.length < MAX_WINDOWS)
      vertex.windows.push({ stage, startUs: t, endUs: undefined });
  }
  if (event.provisioner) {
    endStep(run, vertex, t);
    vertex.step = openSpan(run, "step", `provisioner ${event.provisioner}`, vertex.span, t, {
      "terraform.step": "provisioner",
    });
  }
}

/** An eval line names no tree, so it is a step only from when one tree alone is working until that tree's next. */
export function noteEval(run: Assembly, walk: Walk, { node, t }: EventOf<"eval">): void {
  if (node === "EvalConfigProvider") markInitCall(run, "configure", t, true);
  const alone = walk.working.size === 1;
  for (const vertex of walk.working) {
    if (vertex.step?.attributes["terraform.step"] === "provisioner") continue;
    if (alone) endStep(run, vertex, t);
    vertex.step =
      alone && vertex.kind === "resource"
        ? openSpan(run, "step", node, vertex.span, t, { "terraform.step": "eval" })
        : undefined;
  }
}
