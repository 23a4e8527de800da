// The walks that Terraform itself filled, outside any provider call.
import { changesResources } from "@tfwalk/model";
import { sum } from "d3-array";
import { coveredUs, subtract } from "../run/intervals.ts";
import { once } from "../run/once.ts";
import type { RunTree, WalkTree } from "../run/run-tree.ts";
import { isPathStep, stepOf, type TreeSpan } from "../run/span-tree.ts";
import { LARGE_GRAPH } from "./evaluations.ts";

const savesOf = (walk: WalkTree): TreeSpan[] => walk.spans.filter((span) => stepOf(span) === "state_save");

/** Without spans of their own, saves are part of the resources' time. */
export const holdsSaves = (walk: WalkTree): boolean => changesResources(walk.name) && savesOf(walk).length === 0;

function ownWorkUs(run: RunTree, walk: WalkTree): number {
  const { tasks } = walk.schedule;
  // Resources that work while the state is saved mostly wait for it.
  const inVerticesUs = sum(tasks, (task) => task.serialUs) - coveredUs(savesOf(walk));
  if (!run.traced || run.coarse || tasks.length < LARGE_GRAPH) return inVerticesUs;
  // In a large graph, much of it goes on waking vertices, between their visits.
  const otherWork = walk.spans.filter((span) =>
    span.type === "vertex"
      ? isPathStep(span, false) && !run.costsUs.has(span) && span.endUs - span.startUs > 1000
      : true,
  );
  return Math.max(inVerticesUs, coveredUs(subtract([walk.span], otherWork)));
}

export const filledWalks = once((run: RunTree) =>
  run.walks
    .map((walk) => ({ walk, ownUs: ownWorkUs(run, walk) }))
    .filter(({ walk, ownUs }) => ownUs >= walk.schedule.measuredUs / 2),
);

/** The walks whose time between vertices is put down to their size. */
export const walksSlowForSize = (run: RunTree): TreeSpan[] =>
  filledWalks(run).flatMap(({ walk }) => (walk.vertices.length >= LARGE_GRAPH ? walk.span : []));
