// Finds the open vertex that a line means. Names repeat within a walk, and many lines give less than a name.
import type { EventOf } from "@tfwalk/tflog";
import { moduleOf, parseName, withoutLastKey } from "./names.ts";
import { surplusChange } from "./no-end-line.ts";
import { openSpan } from "./open-span.ts";
import { markInitCall } from "./provider-init.ts";
import { findNewest } from "./queue.ts";
import { isAtWork, proveWorking, requestSlot } from "./slots.ts";
import type { Assembly, Vertex, Walk } from "./state.ts";
import { closeWindow, endStep, endVertex, endWithoutLine, removeFrom } from "./vertex-end.ts";
import { indexByAddress, openVertex } from "./vertex-open.ts";

const MAX_UNCLAIMED_ERRORS = 100;
const MAX_WINDOWS = 16;

export function beginVisit(run: Assembly, walk: Walk, name: string, timeUs: number, goType?: string): void {
  // In 0.12 and 0.13 a tree lies inside a visit of the same name.
  if (goType === undefined && walk.byName.get(name)?.some((open) => open.typed && !open.expanded)) return;
  const vertex = openVertex(run, walk, { name, timeUs, goType });
  walk.hasEndLines = true;
  run.sawVisits = true;
  if (vertex) requestSlot(run, walk, vertex);
}

/** Of several with one name, an expander ends after its child, and one that is working before one that waits. */
function vertexEnding(walk: Walk, name: string): Vertex | undefined {
  const open = walk.byName.get(name);
  if (!open || open.length === 1) return open?.[0];
  const working = open.find((vertex) => vertex.admittedUs !== undefined && !vertex.expanded && isAtWork(vertex));
  return working ?? open.find((vertex) => !vertex.expanded) ?? open.at(-1);
}

function fail(run: Assembly, vertex: Vertex | undefined, summary: string): void {
  run.failure ||= summary;
  if (!vertex) return;
  vertex.outcome = "error";
  vertex.span.error ||= summary;
}

export function endVisit(run: Assembly, walk: Walk, event: EventOf<"visited" | "tree_end">): void {
  const vertex = vertexEnding(walk, event.name);
  if (event.kind === "visited" && event.failed) fail(run, vertex, vertex?.span.error ?? "");
  const unclaimed = event.kind === "tree_end" && vertex?.outcome !== "error" ? walk.unclaimedErrors.shift() : undefined;
  if (unclaimed !== undefined) fail(run, vertex, unclaimed);
  if (vertex && (event.kind === "visited" || !vertex.typed)) endVertex(run, walk, vertex, event.t);
}

export function skipVertex(run: Assembly, walk: Walk, name: string, timeUs: number): void {
  run.failure ??= "";
  const vertex = openVertex(run, walk, { name, timeUs, without: "running" });
  if (!vertex) return;
  vertex.outcome = "skipped";
  endVertex(run, walk, vertex, timeUs);
}

export function failVertex(run: Assembly, walk: Walk, { name, summary, t }: EventOf<"error">): void {
  const justEnded = (): Vertex | undefined => findNewest(walk.settling, (vertex) => vertex.name === name, 100);
  const vertex =
    vertexEnding(walk, name) ??
    walk.byAddress.get(parseName(name).address)?.find((open) => open.startInferred) ??
    justEnded() ??
    openVertex(run, walk, { name, timeUs: t, without: "start_line" });
  fail(run, vertex, summary);
  if (vertex?.startInferred) endVertex(run, walk, vertex, t);
}

/** Versions before 0.12 leave the module path out of an address, and write `a.1` for `a[1]`. */
function findByOldAddress(walk: Walk, address: string, accepts: (vertex: Vertex) => boolean): Vertex | undefined {
  const modern = address.replace(/\.(\d+)$/, "[$1]");
  for (const vertex of walk.working) {
    const local = vertex.address.slice((moduleOf(vertex.address)?.length ?? -1) + 1);
    if ((local === modern || local === address || vertex.address === modern) && accepts(vertex)) return vertex;
  }
  return walk.byAddress.get(modern)?.find(accepts);
}

export function failEval(run: Assembly, walk: Walk, { name, summary, repeat }: EventOf<"eval_error">): void {
  const named = name === undefined ? undefined : findByOldAddress(walk, name, () => true);
  fail(run, named, summary);
  if (named || !walk.hasEndLines || walk.unclaimedErrors.length >= MAX_UNCLAIMED_ERRORS) return;
  // It goes to the next tree that exits, since nothing else follows an error.
  const known = summary === "" ? walk.unclaimedErrors.length > 0 : walk.unclaimedErrors.includes(summary);
  if (!(repeat && known)) walk.unclaimedErrors.push(summary);
}

function vertexAtWork(run: Assembly, walk: Walk, event: EventOf<"work">): Vertex | undefined {
  const open = walk.byAddress.get(event.address);
  if (open?.length === 1 && !open[0]?.expanded) return open[0];
  const able = open?.filter((vertex) => !vertex.expanded) ?? [];
  const byAction = able.filter(
    (vertex) => !event.action || (event.action === "delete") === vertex.suffix.includes("destroy"),
  );
  const found = byAction.find((vertex) => vertex.proven === (event.stage !== "begin")) ?? byAction[0] ?? able[0];
  if (found) return found;

  // Since 1.10 the instances of a destroy plan are all named for their block, and only their work tells them apart.
  const keyless = walk.byAddress
    .get(withoutLastKey(event.address))
    ?.find((vertex) => !vertex.proven && vertex.kind === "resource");
  if (keyless?.typed) {
    removeFrom(walk.byAddress, keyless.address, keyless);
    keyless.address = event.address;
    indexByAddress(walk, keyless);
    return keyless;
  }
  if (event.stage !== "apply") return undefined;
  const old = event.coarse ? findByOldAddress(walk, event.address, (vertex) => !vertex.applied) : undefined;
  if (old) return old;
  const destroying = `${event.address} (destroy)`;
  const isDestroy =
    walk.name === "destroy" ||
    (event.action ? event.action === "delete" : walk.graph.get(destroying)?.started === false);
  return openVertex(run, walk, {
    name: isDestroy ? destroying : event.address,
    timeUs: event.t,
    without: "start_line",
  });
}

export function noteWork(run: Assembly, walk: Walk, event: EventOf<"work">): void {
  const { stage, t } = event;
  let vertex = vertexAtWork(run, walk, event);
  if (vertex?.startInferred && stage === "apply" && vertex.action === "delete" && event.action !== "delete") {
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
