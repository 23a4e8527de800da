// The one definition of a walk's critical path. The assembler puts it on the walk's span, and reports explain it.
import type { VertexKind } from "./attributes.ts";
import type { Span } from "./span.ts";

/** A finished vertex, as far as the path is concerned. */
export interface PathVertex {
  startUs: number;
  /** When its dependants could go on. */
  endUs: number;
  /** Decides between two with the same times. */
  line: number;
  /** The path stops at it. Any other vertex is looked through. */
  isStep: boolean;
}

export interface PathEdges<Vertex> {
  /** What it directly waited on. */
  after(vertex: Vertex): readonly Vertex[];
  /** The vertex that expanded into it. */
  expander(vertex: Vertex): Vertex | undefined;
}

const SLOW_EVALUATION_US = 250_000;
/** With whole-second stamps, an instant that crosses a second looks a second long. */
const SLOW_COARSE_EVALUATION_US = 2e6;

/** When a vertex gave up its slot: its work was over, and so was the saving of the state that followed. */
export const releasedUs = ({ endUs, attributes }: Pick<Span, "endUs" | "attributes">): number =>
  endUs + (attributes["terraform.saving_ms"] ?? 0) * 1000;

/** Resources and providers are steps, and so is a local, variable or output that took a while. */
export function isPathStep(kind: VertexKind | undefined, lengthUs: number, coarse: boolean): boolean {
  const slow = lengthUs >= (coarse ? SLOW_COARSE_EVALUATION_US : SLOW_EVALUATION_US);
  return kind === "resource" || kind === "provider" || (kind === "other" && slow);
}

export function pathVertexOf(span: Pick<Span, "startUs" | "endUs" | "attributes">, coarse: boolean): PathVertex {
  const { startUs, attributes } = span;
  const works = isPathStep(attributes["terraform.vertex.kind"], span.endUs - startUs, coarse);
  const isStep = works && attributes["terraform.outcome"] !== "skipped";
  return { startUs, endUs: releasedUs(span), line: attributes["terraform.log.line"] ?? 0, isStep };
}

/** Of two that ended together, as all do that were open when the log ended, the one that ran longer. */
function later<Vertex extends PathVertex>(a: Vertex | undefined, b: Vertex | undefined): Vertex | undefined {
  if (!a || !b) return a ?? b;
  return (a.endUs - b.endUs || b.startUs - a.startUs || a.line - b.line) >= 0 ? a : b;
}

/** Gives the last of the steps that a vertex waited on, when asked. A chain can be long, so this does not recurse. */
function awaitedFinder<Vertex extends PathVertex>(
  vertices: readonly Vertex[],
  { after, expander }: PathEdges<Vertex>,
): (vertex: Vertex) => Vertex | undefined {
  const lastChild = new Map<Vertex | undefined, Vertex | undefined>();
  for (const step of vertices) {
    if (!step.isStep) continue;
    // Subgraphs are two deep: a module's instances, and a block's.
    const parent = expander(step);
    for (const holder of parent ? [parent, expander(parent)] : [])
      lastChild.set(holder, later(lastChild.get(holder), step));
  }

  const awaited = new Map<Vertex, Vertex | undefined>();
  return (asked) => {
    const stack = [{ vertex: asked, expanded: false }];
    for (let top = stack.pop(); top; top = stack.pop()) {
      const { vertex } = top;
      const parent = expander(vertex);
      if (top.expanded) {
        let last = parent && awaited.get(parent);
        for (const earlier of after(vertex))
          last = later(last, earlier.isStep ? earlier : (lastChild.get(earlier) ?? awaited.get(earlier)));
        awaited.set(vertex, last);
      } else if (!awaited.has(vertex)) {
        // Marks it, so that a cycle in a garbled log ends here.
        awaited.set(vertex, undefined);
        stack.push({ vertex, expanded: true });
        if (parent) stack.push({ vertex: parent, expanded: false });
        for (const earlier of after(vertex))
          if (!awaited.has(earlier)) stack.push({ vertex: earlier, expanded: false });
      }
    }
    return awaited.get(asked);
  };
}

/** For each step, the last of the steps that it waited on. */
export function findAwaited<Vertex extends PathVertex>(
  vertices: readonly Vertex[],
  edges: PathEdges<Vertex>,
): Map<Vertex, Vertex | undefined> {
  const awaitedBy = awaitedFinder(vertices, edges);
  return new Map(vertices.filter(({ isStep }) => isStep).map((step) => [step, awaitedBy(step)]));
}

/** The steps that each waited on the one before, ending with the last to finish. */
export function findCriticalPath<Vertex extends PathVertex>(
  vertices: readonly Vertex[],
  edges: PathEdges<Vertex>,
): Vertex[] {
  const awaitedBy = awaitedFinder(vertices, edges);
  const last = vertices.filter(({ isStep }) => isStep).reduce<Vertex | undefined>(later, undefined);
  const path = new Set<Vertex>();
  for (let step = last; step && !path.has(step); step = awaitedBy(step)) path.add(step);
  return [...path].reverse();
}
