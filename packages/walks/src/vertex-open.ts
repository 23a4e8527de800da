// A vertex begins: what it is, where it hangs, and what it waited for.

import type { VertexKind } from "@tfwalk/model";
import { changesResources } from "@tfwalk/model";
import { displayName, type ParsedName, parseName, withoutLastKey } from "@tfwalk/tflog/names";
import { resolve } from "./graph.ts";
import { LIMITS } from "./limits.ts";
import { openSpan } from "./open-span.ts";
import { findNewest } from "./queue.ts";
import { releaseSlot } from "./slots.ts";
import type { Assembly, GraphNode, Vertex, Walk } from "./state.ts";
import { endWithoutLine } from "./vertex-end.ts";

const INSTANCE_TYPE = /Instance|Deposed|Import/;
const RECENTLY_ENDED = 1000;

function kindOf(parsed: ParsedName, goType: string | undefined): VertexKind {
  if (parsed.suffix.includes("expand")) return "expand";
  if (parsed.provider) return parsed.suffix === "" ? "provider" : "other";
  if (!parsed.resourceType) return "other";
  const isInstance = goType === undefined ? !/prepare state|clean up/.test(parsed.suffix) : INSTANCE_TYPE.test(goType);
  return isInstance ? "resource" : "other";
}

function addTo(index: Map<string, Vertex[]>, key: string, vertex: Vertex): void {
  const list = index.get(key);
  if (list) list.push(vertex);
  else index.set(key, [vertex]);
}

export function indexByAddress(walk: Walk, vertex: Vertex): void {
  addTo(walk.byAddress, vertex.address, vertex);
}

/** A child does not name its parent, but is called what its parent is, with instance keys added. */
function expanderOf(walk: Walk, parsed: ParsedName, kind: VertexKind): Vertex | undefined {
  if (walk.expanders.size === 0 || (kind === "resource" && changesResources(walk.name))) return undefined;
  const { expanders } = walk;
  const exact = expanders.get(parsed.address);
  if (exact || parsed.block === parsed.address) return exact;
  return expanders.get(withoutLastKey(parsed.address)) ?? expanders.get(parsed.block);
}

/** A dependant has started, so whatever it waited for is over, though its end line was lost or never logged. */
function endDependencies(run: Assembly, walk: Walk, node: GraphNode, timeUs: number): void {
  const reached = new Set([node]);
  const open: Vertex[] = [];
  for (const { dependencies } of reached) {
    for (const name of dependencies) {
      const dependency = walk.graph.get(name);
      for (const vertex of dependency?.open ?? []) open.push(vertex);
      if (dependency && !dependency.upstream) reached.add(dependency);
    }
  }
  open.sort((a, b) => a.enteredUs - b.enteredUs);
  for (const vertex of open) endWithoutLine(run, walk, vertex, timeUs, vertex === open.at(-1));
}

export interface VertexStart {
  name: string;
  timeUs: number;
  goType?: string;
  /** It is known from a line about its work, or from its being skipped. */
  without?: "start_line" | "running";
}

export function openVertex(
  run: Assembly,
  walk: Walk,
  { name, timeUs, goType, without }: VertexStart,
): Vertex | undefined {
  if (walk.open.size >= LIMITS.openVertices) {
    run.dropped++;
    return undefined;
  }
  const parsed = parseName(name);
  const kind = kindOf(parsed, goType);
  const expander = expanderOf(walk, parsed, kind);
  // Up to 0.11 instances run after their expander has ended, under the one node that the graph has for them all.
  const node = expander
    ? undefined
    : (walk.graph.get(name) ?? (goType === undefined ? nodeOfBlock(walk, parsed) : undefined));
  if (node && !node.upstream) {
    if (without !== "running") endDependencies(run, walk, node, timeUs);
    resolve(walk, node);
  }
  const span = openSpan(run, "vertex", displayName(name), expander?.span ?? walk.span, timeUs);
  // The span begins with the work, which is not yet known. Until then only a child can give it a start.
  span.startUs = Number.MAX_SAFE_INTEGER;
  const vertex: Vertex = {
    address: parsed.address,
    suffix: parsed.suffix,
    block: parsed.block,
    resourceType: parsed.resourceType,
    isData: parsed.isData,
    provider: parsed.provider,
    span,
    name,
    kind,
    typed: goType !== undefined,
    startInferred: without === "start_line",
    node,
    expander,
    children: 0,
    childReach: undefined,
    upstream: expander ? expander.upstream : node?.upstream,
    after: node?.after,
    uses: parsed.resourceType ? (run.uses.get(parsed.block) ?? parsed.impliedProvider) : parsed.provider,
    enteredUs: timeUs,
    admittedUs: undefined,
    proven: false,
    expanded: false,
    endedUs: undefined,
    outcome: "ok",
    action: undefined,
    applied: false,
    windows: [],
    matchedMethods: [],
    step: undefined,
    inits: [],
    inferredCalls: [],
    lastCall: undefined,
    lastActivityUs: undefined,
  };
  if (expander) expander.children++;
  if (node) {
    node.started = true;
    node.open = (node.open ?? new Set<Vertex>()).add(vertex);
  }
  walk.visits++;
  walk.exitSinceLastVertex = false;
  walk.open.add(vertex);
  if (kind === "provider") walk.providers.add(vertex);
  addTo(walk.byName, name, vertex);
  indexByAddress(walk, vertex);
  return vertex;
}

function nodeOfBlock(walk: Walk, { address, suffix, block }: ParsedName): GraphNode | undefined {
  return walk.graph.get(withoutLastKey(address) + suffix) ?? walk.graph.get(`${block} (expand)`);
}

export function expandVertex(run: Assembly, walk: Walk, name: string, timeUs: number): void {
  const open = walk.byName.get(name)?.findLast((vertex) => vertex.typed && !vertex.expanded);
  if (open) {
    if (!open.applied) open.kind = "expand";
    open.expanded = true;
    open.admittedUs ??= timeUs;
    releaseSlot(run, walk, open, timeUs);
    walk.expanders.set(open.address, open);
    return;
  }
  // Up to 0.11 this comes after the tree has ended, and only now shows that it was no instance.
  const ended = findNewest(walk.settling, (vertex) => vertex.name === name, RECENTLY_ENDED);
  // An instance that was destroyed expands too, to look for deposed objects.
  if (ended?.kind !== "resource" || ended.applied) return;
  ended.kind = "expand";
  const index = ended.node?.own?.last?.index;
  if (index !== undefined) walk.chain.addresses[index] = "";
  if (ended.node) ended.node.own = undefined;
}
