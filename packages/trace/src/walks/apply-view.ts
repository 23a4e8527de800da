// Which of its changes an apply has made, for those who watch it. Nothing here is part of a run's state.

import { type ApplyGraph, type ApplyProgress, changesResources } from "@tfwalk/model";
import { type PlannedGraph, plannedGraph } from "./graph/planned.ts";
import type { Graph, GraphNode, Walk } from "./graph/state.ts";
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

interface Ended extends Pick<ApplyProgress, "done" | "latest"> {
  moment: string;
  count: number;
}

interface Known extends PlannedGraph {
  id: string;
  /** Empty until the walk begins. */
  nodes: (GraphNode | undefined)[];
  indexes: Map<GraphNode | undefined, number>;
  total: number;
  ended?: Ended;
}

/** By a walk's graph, or by what was planned. A run is described twice a second, and its graph seldom changes. */
const graphs = new WeakMap<object, Known | undefined>();

const dependenciesIn = ({ nodes }: Graph): Map<string, string[]> =>
  new Map([...nodes].map(([name, { dependencies }]) => [name, [...dependencies]]));

function graphOf(assembly: Assembly): Known | undefined {
  const { planned, step, walk } = assembly;
  // A walk's edges are whole by its first visit, and those of a plan by its prompt.
  const graph = walk && changesResources(walk.name) && walk.vertices.visits > 0 ? walk.graph : undefined;
  const source = graph ?? (step?.kind === "approval" ? planned : undefined);
  if (!source || !planned) return undefined;
  if (!graphs.has(source)) {
    const found = plannedGraph(assembly, graph && dependenciesIn(graph));
    const nodes = graph && found ? found.vertices.map((name) => graph.nodes.get(name)) : [];
    const indexes = new Map(nodes.flatMap((node, at) => (node ? [[node, at] as const] : [])));
    const total = found?.steps.filter(({ action }) => action && action !== "read").length ?? 0;
    graphs.set(source, found && { ...found, nodes, indexes, total, id: graph ? `walk ${graph.edges}` : "plan" });
  }
  return graphs.get(source);
}

const hasEnded = (node: GraphNode | undefined): boolean => node?.lastEnd !== undefined && !node.open;

/** It goes through all steps, so it is worked out again only when a vertex has ended or been sent. */
function endedIn(graph: Known, walk: Walk | undefined): Ended {
  const moment = walk ? `${walk.vertices.visits - walk.vertices.open.size} ${walk.graph.sent.size}` : "";
  if (graph.ended?.moment === moment) return graph.ended;
  const { steps, nodes } = graph;
  const made = steps.flatMap(({ action }, index) =>
    action && hasEnded(nodes[index]) && !nodes[index]?.failed ? index : [],
  );
  const latest = made
    .flatMap((index) => {
      const sent = walk?.graph.sent.get(nodes[index]?.spanIds[0] ?? "");
      return sent ? { index, sent } : [];
    })
    .sort((a, b) => b.sent.endUs - a.sent.endUs)
    .slice(0, LATEST);
  graph.ended = {
    moment,
    count: made.filter((index) => steps[index]?.action !== "read").length,
    done: steps.map((_, at) => (hasEnded(nodes[at]) ? "1" : "0")).join(""),
    latest: latest.map(({ index, sent }) => [index, Math.round((sent.endUs - sent.startUs) / 1000)]),
  };
  return graph.ended;
}

function openIn({ indexes }: Known, walk: Walk | undefined, nowUs: number): ApplyProgress["open"] {
  return [...(walk?.vertices.working ?? [])].flatMap((vertex): ApplyProgress["open"] => {
    const index = indexes.get(vertex.node);
    const ms = Math.round((nowUs - (vertex.admittedUs ?? vertex.enteredUs)) / 1000);
    return index !== undefined && isAtWork(vertex) ? [[index, Math.max(0, ms)]] : [];
  });
}

/** While an apply waits for approval or makes its changes, if its log has its graph. */
export function viewApply(assembly: Assembly): ApplyView | undefined {
  const known = graphOf(assembly);
  if (!known?.total) return undefined;
  const [{ id: graph, steps, total }, { walk, run }] = [known, assembly];
  const { count, done, latest } = endedIn(known, walk);
  return {
    graph,
    steps,
    total,
    done: count,
    progress: (nowUs) => ({ graph, parallelism: run.parallelism, done, latest, open: openIn(known, walk, nowUs) }),
  };
}
