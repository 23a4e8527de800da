// Which vertex failed. Only since 1.1 does an error's line always say.

import type { EventOf } from "@tfwalk/log";
import { parseName } from "@tfwalk/log/names";
import { logsVertexErrors } from "@tfwalk/log/vocabulary";
import { outermostNode } from "../graph/dependencies.ts";
import type { GraphNode, Walk } from "../graph/state.ts";
import { findNewest } from "../queue.ts";
import { noteFailure } from "../run/facts.ts";
import { markInferred } from "../run/open-span.ts";
import type { Assembly } from "../state.ts";
import { joinCause } from "./causes.ts";
import { endVertex } from "./end.ts";
import { findByOldAddress, vertexEnding } from "./lookup.ts";
import { endAtOwnLine } from "./no-end-line.ts";
import { openVertex } from "./open.ts";
import { isAtWork } from "./slots.ts";
import type { Vertex } from "./state.ts";

const MAX_UNCLAIMED_ERRORS = 100;

/** Something that a skipped vertex waited for has failed. If only one of those did any real work, it is that one. */
function blameSoleSuspect(assembly: Assembly, walk: Walk, skipped: GraphNode): void {
  if (logsVertexErrors(assembly.run.version)) return;
  const dependencies = [...skipped.dependencies].flatMap((name) => walk.graph.nodes.get(name) ?? []);
  const [suspect, another] = dependencies.filter((node) => node.own);
  if (!suspect || another || dependencies.some((node) => node.failed)) return;
  const vertex = findNewest(walk.vertices.settling, (ended) => ended.node === suspect, 100);
  if (!vertex?.hasVisitLine) return;
  markInferred(vertex.span);
  fail(assembly, vertex, "what depends on it was skipped");
}

export function fail(assembly: Assembly, vertex: Vertex | undefined, summary: string): void {
  noteFailure(assembly.run, summary);
  if (!vertex) return;
  vertex.outcome = "error";
  const node = outermostNode(vertex);
  if (node) node.failed = true;
  vertex.span.error ||= summary;
}

export function skipVertex(assembly: Assembly, walk: Walk, name: string, timeUs: number): void {
  noteFailure(assembly.run, "");
  const vertex = openVertex(assembly, walk, { name, timeUs, without: "running" });
  if (!vertex) return;
  vertex.outcome = "skipped";
  if (vertex.node) {
    blameSoleSuspect(assembly, walk, vertex.node);
    vertex.node.failed = true;
  }
  endVertex(assembly, walk, vertex, timeUs);
}

/** A provisioner begins after the line that seemed to end its resource. */
function openFailed(assembly: Assembly, walk: Walk, name: string, failedUs: number): Vertex | undefined {
  const earlier = walk.vertices.sureEnds?.findLast(({ address }) => address === name);
  const vertex = openVertex(assembly, walk, { name, timeUs: failedUs, without: "start_line" });
  if (vertex && earlier?.provider) vertex.span.startUs = earlier.us;
  return vertex;
}

const justEnded = (walk: Walk, name: string): Vertex | undefined =>
  findNewest(walk.vertices.settling, (vertex) => vertex.name === name, 100);

export function failVertex(
  assembly: Assembly,
  walk: Walk,
  { name, summary, t }: Pick<EventOf<"error">, "name" | "summary" | "t">,
): void {
  // Below trace level an expander has no other line, and this one only repeats its instance's.
  const { forBlock, block } = parseName(name);
  const repeats = (ended: Vertex): boolean => ended.block === block && ended.outcome === "error";
  if (forBlock && !walk.vertices.hasEndLines && findNewest(walk.vertices.settling, repeats, 100)) return;
  const vertex =
    vertexEnding(walk, name) ??
    walk.vertices.byAddress.get(parseName(name).address)?.find((open) => open.startInferred) ??
    justEnded(walk, name) ??
    openFailed(assembly, walk, name, t);
  fail(assembly, vertex, summary);
  if (vertex?.startInferred) endAtOwnLine(assembly, walk, vertex, t);
}

export function continueError(walk: Walk, { name, summary }: EventOf<"error">): void {
  const { span } = vertexEnding(walk, name) ?? justEnded(walk, name) ?? {};
  if (span?.error) span.error = joinCause(span.error, summary);
}

export function failEval(assembly: Assembly, walk: Walk, { name, summary, repeat, t }: EventOf<"eval_error">): void {
  const named = name === undefined ? undefined : findByOldAddress(walk, name, () => true);
  if (name !== undefined && !named && walk.vertices.open.size === 0) {
    failVertex(assembly, walk, { name, summary, t });
    return;
  }
  const unexplained = (vertex: Vertex): boolean => vertex.failedAs !== undefined && !vertex.span.error;
  fail(
    assembly,
    named ?? (walk.vertices.hasEndLines ? undefined : findNewest(walk.vertices.settling, unexplained, 100)),
    summary,
  );
  if (named || !walk.vertices.hasEndLines || walk.vertices.unclaimedErrors.length >= MAX_UNCLAIMED_ERRORS) return;
  // It goes to the next tree that exits, since nothing else follows an error.
  const known =
    summary === "" ? walk.vertices.unclaimedErrors.length > 0 : walk.vertices.unclaimedErrors.includes(summary);
  if (!(repeat && known)) walk.vertices.unclaimedErrors.push(summary);
}

const FAILED_PARTS = { provisioner: "its provisioner failed", create: "it failed while being created, and is tainted" };

export function failResource(assembly: Assembly, walk: Walk, { address, part, t }: EventOf<"resource_failed">): void {
  const isIt = (vertex: Vertex): boolean => vertex.kind === "resource" && vertex.address === address;
  // Below trace level it may have had no line, or have seemed to end before its provisioner began.
  const unseen = (): Vertex | undefined =>
    findNewest(walk.vertices.settling, isIt, 100) ?? openFailed(assembly, walk, address, t);
  const vertex =
    walk.vertices.byAddress.get(address)?.find((open) => isIt(open) && isAtWork(open)) ??
    (walk.vertices.hasEndLines ? undefined : unseen());
  if (!vertex) return;
  fail(assembly, vertex, "");
  vertex.failedAs ??= FAILED_PARTS[part];
  if (vertex.startInferred) endAtOwnLine(assembly, walk, vertex, t);
}
