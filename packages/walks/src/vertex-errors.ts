// Which vertex failed. Only since 1.1 does an error's line always say.
import type { EventOf } from "@tfwalk/tflog";
import { parseName } from "@tfwalk/tflog/names";
import { outermostNode } from "./graph.ts";
import { markInferred } from "./open-span.ts";
import { findNewest } from "./queue.ts";
import type { Assembly, GraphNode, Vertex, Walk } from "./state.ts";
import { endVertex } from "./vertex-end.ts";
import { findByOldAddress, vertexEnding } from "./vertex-lookup.ts";
import { openVertex } from "./vertex-open.ts";

const MAX_UNCLAIMED_ERRORS = 100;

export const logsVertexErrors = (run: Assembly): boolean =>
  run.version !== undefined && !/^(?:0|1\.0)\./.test(run.version);

/** Something that a skipped vertex waited for has failed. If only one of those did any real work, it is that one. */
function blameSoleSuspect(run: Assembly, walk: Walk, skipped: GraphNode): void {
  if (logsVertexErrors(run)) return;
  const dependencies = [...skipped.dependencies].flatMap((name) => walk.graph.get(name) ?? []);
  const [suspect, another] = dependencies.filter((node) => node.own);
  if (!suspect || another || dependencies.some((node) => node.failed)) return;
  const vertex = findNewest(walk.settling, (ended) => ended.node === suspect, 100);
  if (!vertex?.typed) return;
  markInferred(vertex.span);
  fail(run, vertex, "failed: what depends on it was skipped");
}

export function fail(run: Assembly, vertex: Vertex | undefined, summary: string): void {
  run.failure ||= summary;
  if (!vertex) return;
  vertex.outcome = "error";
  const node = outermostNode(vertex);
  if (node) node.failed = true;
  vertex.span.error ||= summary;
}

export function skipVertex(run: Assembly, walk: Walk, name: string, timeUs: number): void {
  run.failure ??= "";
  const vertex = openVertex(run, walk, { name, timeUs, without: "running" });
  if (!vertex) return;
  vertex.outcome = "skipped";
  if (vertex.node) {
    blameSoleSuspect(run, walk, vertex.node);
    vertex.node.failed = true;
  }
  endVertex(run, walk, vertex, timeUs);
}

export function failVertex(
  run: Assembly,
  walk: Walk,
  { name, summary, t }: Pick<EventOf<"error">, "name" | "summary" | "t">,
): void {
  const justEnded = (): Vertex | undefined => findNewest(walk.settling, (vertex) => vertex.name === name, 100);
  const vertex =
    vertexEnding(walk, name) ??
    walk.byAddress.get(parseName(name).address)?.find((open) => open.startInferred) ??
    justEnded() ??
    openVertex(run, walk, { name, timeUs: t, without: "start_line" });
  fail(run, vertex, summary);
  if (vertex?.startInferred) endVertex(run, walk, vertex, t);
}

export function failEval(run: Assembly, walk: Walk, { name, summary, repeat, t }: EventOf<"eval_error">): void {
  const named = name === undefined ? undefined : findByOldAddress(walk, name, () => true);
  if (name !== undefined && !named && walk.open.size === 0) {
    failVertex(run, walk, { name, summary, t });
    return;
  }
  fail(run, named, summary);
  if (named || !walk.hasEndLines || walk.unclaimedErrors.length >= MAX_UNCLAIMED_ERRORS) return;
  // It goes to the next tree that exits, since nothing else follows an error.
  const known = summary === "" ? walk.unclaimedErrors.length > 0 : walk.unclaimedErrors.includes(summary);
  if (!(repeat && known)) walk.unclaimedErrors.push(summary);
}
