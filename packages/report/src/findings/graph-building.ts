import { greatest, rollups, sum } from "d3-array";
import { code, counted, duration, type Phrase, phrase } from "../format/phrase.ts";
import { LARGE_GRAPH } from "../measure/evaluations.ts";
import { lengthOf } from "../run/intervals.ts";
import { stepsOf } from "../run/run-tree.ts";
import { numberOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { boundedAdvice, type Candidate, type Evidence } from "./candidate.ts";
import { adviseOnSize, describeSize } from "./graph-size.ts";
import { declaredAt } from "./source.ts";
import { tookOfRun } from "./wording.ts";

export function findGraphBuilding(evidence: Evidence): Candidate[] {
  const { run, partsMs, configuration, enoughMs } = evidence;
  const builds = stepsOf(run, "graph_build");
  const stakeMs = partsMs.graphBuild;
  if (stakeMs < enoughMs) return [];
  const details: Phrase[] = [];
  // Each build names only its own slowest transform.
  const transforms = rollups(
    builds,
    (each) => sum(each, (build) => numberOf(build, "terraform.graph.transform_ms")),
    (build) => textOf(build, "terraform.graph.transform"),
  );
  const [transform, transformMs = 0] = greatest(transforms, ([, ms]) => ms) ?? [];
  if (transform)
    details.push(phrase`The slowest transform was ${code(transform)}, with ${duration(transformMs)} of that.`);

  const verticesOf = (walk: TreeSpan) => walk.children.filter((span) => span.type === "vertex");
  const walk = greatest(run.walks, ({ span }) => verticesOf(span).length)?.span;
  const vertices = walk ? verticesOf(walk) : [];
  const count = (walk && numberOf(walk, "terraform.graph.vertices")) ?? (run.traced ? vertices.length : 0);
  const edges = walk && numberOf(walk, "terraform.graph.edges");
  if (count > 0) {
    details.push(
      phrase`The largest graph has ${counted(count, "vertex", "vertices")}${edges ? ` and ${counted(edges, "edge")}` : ""}.`,
    );
  }
  const size = vertices.length >= LARGE_GRAPH ? describeSize(vertices) : undefined;
  const graphs = builds.length > 1 ? counted(builds.length, "graph") : "the graph";
  return [
    {
      kind: "phase",
      part: "graphBuild",
      stakeMs,
      title: phrase`Building ${graphs} ${tookOfRun(evidence, stakeMs, run.coarse)}`,
      details: [...details, ...(size?.details ?? [])],
      advice: size && boundedAdvice(stakeMs, (saving) => adviseOnSize(size, saving)),
      estimated: run.coarse,
      span: greatest(builds, lengthOf),
      source: declaredAt(configuration, size?.largest),
    },
  ];
}
