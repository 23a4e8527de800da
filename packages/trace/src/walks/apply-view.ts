// Which of its changes an apply has made, for those who watch it. Nothing here is part of a run's state.

import { type ApplyGraph, type ApplyProgress, changesResources, type PlannedStep } from "@tfwalk/model";
import { type PlannedGraph, plannedGraph } from "./graph/planned.ts";
import type { Graph, GraphNode } from "./graph/state.ts";
import type { Assembly } from "./state.ts";
import { isAtWork } from "./vertex/slots.ts";

/** So many of the changes that ended last show the pace of the apply. */
const LATEST = 50;

export interface ApplyView extends ApplyGraph {
  /** Creates, updates and deletes. */
  total: number;
  done: number;
  progress(nowUs: number): ApplyProgress;
}

interface Known extends PlannedGraph {
  id: string;
  /** Empty until the walk begins. */
  nodes: (GraphNode | undefined)[];
}

/** By a walk's graph, or by what was planned. A run is described twice a second, and its graph seldom changes. */
const known = new WeakMap<object, Known | undefined>();

const dependenciesIn = ({ nodes }: Graph): Map<string, string[]> =>
  new Map([...nodes].map(([name, { dependencies }]) => [name, [...dependencies]]));

function graphOf(assembly: Assembly): Known | undefined {
  const { planned, step, walk } = assembly;
  // A walk's edges are whole by its first visit, and those of a plan by its prompt.
  const graph = walk && changesResources(walk.name) && walk.vertices.visits > 0 ? walk.graph : undefined;
  const source = graph ?? (step?.kind === "approval" ? planned : undefined);
  if (!source || !planned) return undefined;
  if (!known.has(source)) {
    const found = plannedGraph(assembly, graph && dependenciesIn(graph));
    const nodes = graph && found ? found.vertices.map((name) => graph.nodes.get(name)) : [];
    known.set(source, found && { ...found, nodes, id: graph ? `walk ${graph.edges}` : "plan" });
  }
  return known.get(source);
}

const hasEnded = (node: GraphNode | undefined): boolean => node?.lastEnd !== undefined && !node.open;
const isChange = ({ action }: PlannedStep): boolean => action !== undefined && action !== "read";

function progressOf({ run, walk }: Assembly, { id, steps, nodes }: Known, nowUs: number): ApplyProgress {
  const open: ApplyProgress["open"] = [];
  const ended: { index: number; startUs: number; endUs: number }[] = [];
  for (const [index, node] of nodes.entries()) {
    const [vertex] = node?.open ?? [];
    if (vertex && walk?.vertices.working.has(vertex) && isAtWork(vertex))
      open.push([index, Math.max(0, Math.round((nowUs - (vertex.admittedUs ?? vertex.enteredUs)) / 1000))]);
    const sent = steps[index]?.action && !node?.failed && walk?.graph.sent.get(node?.spanIds[0] ?? "");
    if (sent) ended.push({ index, startUs: sent.startUs, endUs: sent.endUs });
  }
  return {
    graph: id,
    parallelism: run.parallelism,
    done: steps.map((_, at) => (hasEnded(nodes[at]) ? "1" : "0")).join(""),
    open,
    latest: ended
      .sort((a, b) => b.endUs - a.endUs)
      .slice(0, LATEST)
      .map(({ index, startUs, endUs }) => [index, Math.round((endUs - startUs) / 1000)]),
  };
}

/** While an apply waits for approval or makes its changes, if its log has its graph. */
export function viewApply(assembly: Assembly): ApplyView | undefined {
  const graph = graphOf(assembly);
  const total = graph?.steps.filter(isChange).length;
  if (!graph || !total) return undefined;
  const { steps, nodes } = graph;
  return {
    graph: graph.id,
    steps,
    total,
    done: steps.filter((step, at) => isChange(step) && hasEnded(nodes[at]) && !nodes[at]?.failed).length,
    progress: (nowUs) => progressOf(assembly, graph, nowUs),
  };
}
