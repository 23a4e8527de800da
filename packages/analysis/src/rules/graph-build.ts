// Building the graphs, before their walks.

import { greatest, rollups, sum } from "d3-array";
import { LARGE_GRAPH } from "../measure/evaluations.ts";
import { declaredAt } from "../measure/source.ts";
import { lengthOf } from "../run/intervals.ts";
import { stepsOf } from "../run/run-tree.ts";
import { numberOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { defineRule, type Evidence, onlyOne } from "./rule.ts";
import { adviseOnSize } from "./shared/cut.ts";
import { sizeOf } from "./shared/graph-size.ts";

function find(evidence: Evidence) {
  const { run, partsMs, configuration, enoughMs } = evidence;
  const builds = stepsOf(run, "graph_build");
  const stakeMs = partsMs.graphBuild;
  if (stakeMs < enoughMs) return [];
  // Each build names only its own slowest transform.
  const transforms = rollups(
    builds,
    (each) => sum(each, (build) => numberOf(build, "terraform.graph.transform_ms")),
    (build) => textOf(build, "terraform.graph.transform"),
  );
  const [transform, transformMs = 0] = greatest(transforms, ([, ms]) => ms) ?? [];
  const verticesOf = (walk: TreeSpan) => walk.children.filter((span) => span.type === "vertex");
  const walk = greatest(run.walks, ({ span }) => verticesOf(span).length)?.span;
  const vertices = walk ? verticesOf(walk) : [];
  const size = vertices.length >= LARGE_GRAPH ? sizeOf(vertices) : undefined;
  const { cuts, advice } = size ? adviseOnSize(evidence, "graph_build", stakeMs) : {};
  return [
    {
      facts: {
        graphs: builds.length,
        transform: transform ? { name: transform, ms: transformMs } : undefined,
        vertices: (walk && numberOf(walk, "terraform.graph.vertices")) ?? (run.traced ? vertices.length : undefined),
        edges: walk && numberOf(walk, "terraform.graph.edges"),
        size,
        cuts,
      },
      part: "graphBuild" as const,
      stakeMs,
      advice,
      estimated: run.coarse,
      span: greatest(builds, lengthOf),
      source: declaredAt(configuration, cuts?.best.call ?? size?.heavy[0]?.call),
    },
  ];
}

export const graphBuild = defineRule({ id: "graph_build", kind: "phase", find, identity: onlyOne });
