// Terraform 0.14 to 1.0 log no error of a vertex, only that what depends on it is skipped.

import type { Graph, GraphNode } from "./state.ts";

const MAX_SUSPECTS = 10;

/** The fewest vertices of which one must have failed: something waited for them, and nothing that ran did. */
export function suspectsOf({ nodes }: Graph): string[] | undefined {
  const all = [...nodes.values()];
  const cleared = new Set(all.flatMap((node) => (node.started && !node.failed ? [...node.dependencies] : [])));
  const isSkippedFirst = ({ failed, dependencies }: GraphNode): boolean =>
    failed === true && ![...dependencies].some((name) => nodes.get(name)?.failed);
  return all
    .filter(isSkippedFirst)
    .map(({ dependencies }) => [...dependencies].filter((name) => !cleared.has(name)))
    .filter(({ length }) => length > 0 && length <= MAX_SUSPECTS)
    .sort((a, b) => a.length - b.length)[0];
}
