// Dependency edges, in each form that Terraform has logged them.

import type { Action } from "@tfwalk/model";
import { LIMITS } from "../limits.ts";
import type { LineContext, MessageReader } from "../runs/log-stream.ts";
import { goStrings } from "../text/go-string.ts";
import { endTransform } from "./build-lines.ts";
import { blankGraph, readHeldLines } from "./held-graph.ts";
import { addArguments, holdArgument, holdReferences } from "./reference-lines.ts";
import { beginTask } from "./tasks.ts";

function beginDump(rest: string, context: LineContext): void {
  if (context.reading.transform) context.emit({ kind: "transforming" });
  endTransform(context);
  const indent = rest === ":" ? 0 : rest.endsWith("with new graph:") ? 2 : undefined;
  // A dump among open vertices is a subgraph, which names no owner.
  if (indent === undefined || (context.run?.openVertices ?? 0) > 0) return;
  context.reading.graph = blankGraph(indent);
  context.reading.continuation = { of: "graph" };
}

export function holdDumpLine(line: string, context: LineContext): void {
  const graph = context.reading.graph;
  if (!graph) return;
  graph.length += line.length;
  if (graph.length <= LIMITS.recordLength) graph.lines.push(line);
}

/** Emits the graph of the walk that has just begun, or of a plan's apply, in events of bounded size. */
export function releaseGraph(context: LineContext, kind: "edges" | "planned_edges" = "edges"): void {
  const { graph, moduleArguments = [] } = context.reading;
  context.reading.graph = undefined;
  context.reading.moduleArguments = undefined;
  context.reading.walkHasGraph = undefined;
  if (!graph) return;
  if (graph.length > LIMITS.recordLength) {
    context.emit({ kind: "caveat", caveat: "graph_too_large" });
    return;
  }
  readHeldLines(graph, context.scrub);
  addArguments(graph, moduleArguments);
  let rows: string[][] = [];
  let names = 0;
  for (const [vertex, ...dependencies] of graph.rows) {
    if (vertex === undefined) continue;
    for (let at = 0; at === 0 || at < dependencies.length; at += LIMITS.namesPerEvent) {
      const row = [vertex, ...dependencies.slice(at, at + LIMITS.namesPerEvent)];
      rows.push(row);
      names += row.length;
      if (names < LIMITS.namesPerEvent) continue;
      context.emit({ kind, rows });
      [rows, names] = [[], 0];
    }
    if (dependencies.length > 0) context.reading.walkHasGraph = true;
  }
  if (rows.length > 0) context.emit({ kind, rows });
}

export function emitEdge(from: string | undefined, to: string | undefined, context: LineContext): void {
  // Every subgraph has a vertex named root, so its edges would join graphs that are apart.
  if (from && to && from !== "root") context.emit({ kind: "edges", rows: [[from, to]] });
}

function quotedEdge(rest: string, context: LineContext): void {
  const [from, to] = goStrings(rest)
    .slice(0, 2)
    .map((name) => context.scrub.quotedName(name));
  emitEdge(from, to, context);
}

function readWait(rest: string, context: LineContext): void {
  const [name, on] = goStrings(rest).map((quoted) => context.scrub.quotedName(quoted));
  if (name && on) context.emit({ kind: "waiting", name, on });
}

/** Only worth an event where the provider cannot be told from the resource's type. */
function readProviderUse(rest: string, context: LineContext): void {
  const needsAt = rest.indexOf(") needs ");
  if (needsAt < 0) {
    const actionsAt = rest.indexOf(") actions need ");
    const block = actionsAt < 0 ? "" : rest.slice(0, rest.lastIndexOf('" (', actionsAt));
    if (block.endsWith(" (expand)")) context.emit({ kind: "triggers", name: context.scrub.quotedName(block) });
    return;
  }
  const quoted = rest.slice(0, rest.lastIndexOf('" (', needsAt));
  const needed = rest.slice(needsAt + (rest.startsWith("exactly ", needsAt + 8) ? 16 : 8));
  const plain = /^provider(?:\.([\w-]+)|\["[^"]*\/([\w-]+)"\])$/.exec(needed);
  const type = plain?.[1] ?? plain?.[2];
  if (type && (quoted.startsWith(`${type}_`) || quoted.includes(`.${type}_`))) return;
  const provider = context.scrub.name(needed);
  if (provider) context.emit({ kind: "uses", name: context.scrub.quotedName(quoted), provider });
}

const PLANNED_ACTIONS = new Map<string, Action>([
  ["Create", "create"],
  ["DeleteThenCreate", "create"],
  ["CreateThenDelete", "create"],
  ["CreateThenForget", "create"],
  ["Update", "update"],
  ["Delete", "delete"],
  ["Read", "read"],
]);

function readPlannedChange(rest: string, context: LineContext): void {
  if (!context.reading.planned || context.reading.planned === "all changes") return;
  const [, word = "", name = ""] = /^(\w+) change for (.+?)(?: [\da-f]{8})? ?$/.exec(rest) ?? [];
  const action = PLANNED_ACTIONS.get(word);
  const address = action && context.scrub.name(name);
  if (!address) return;
  context.reading.planned = "changes";
  // A deposed object's vertex says that it destroys, and its resource may have a change of its own.
  if (action !== "delete") context.emit({ kind: "planned", address, action });
}

/** Once a plan is made, the last graph that was logged is that of its apply. */
export function releasePlannedGraph(context: LineContext): void {
  if (context.reading.planned === "all changes") releaseGraph(context, "planned_edges");
}

export const graphLines: Record<string, MessageReader> = {
  "Completed graph transform": beginDump,
  "dag/walk: added edge: ": (rest, context) => {
    context.reading.walkHasGraph = true;
    quotedEdge(rest, context);
  },
  // Repeated every 5 s for each blocked vertex, so it is only read where nothing better is known.
  "dag/walk: vertex ": (rest, context) => {
    if (context.run?.lastWalk === undefined) readWait(rest, context);
    context.reading.hasWaitLines = true;
    if (!context.reading.walkHasGraph) quotedEdge(rest, context);
  },
  'ReferenceTransformer: "': (rest, context) => {
    if (context.run?.level !== "trace") holdReferences(rest, context);
    else if (context.run.openVertices === 0) holdArgument(rest, context);
  },
  'ProviderTransformer: "': readProviderUse,
  "DiffTransformer: found ": readPlannedChange,
  "DiffTransformer complete": (_, { reading }) => {
    if (reading.planned === "changes") reading.planned = "all changes";
  },
  "backend/local: plan operation completed": (_, context) => {
    releasePlannedGraph(context);
    context.reading.planned = undefined;
    beginTask(context, "plan_render", context.run?.own?.locked);
  },
};
