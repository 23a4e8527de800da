// Walks that Terraform itself filled, outside any provider call.
import { changesResources } from "@tfwalk/model";
import { greatest, groups, mean, sort, sum } from "d3-array";
import { code, counted, duration, type Phrase, percent, phrase } from "../format/phrase.ts";
import { LARGE_GRAPH } from "../measure/evaluations.ts";
import { coveredUs, subtract, toMs } from "../run/intervals.ts";
import type { RunTree, Walk } from "../run/run-tree.ts";
import { isPathStep, isResource, nameOf, stepOf, type TreeSpan } from "../run/span-tree.ts";
import { boundedAdvice, type Candidate, type Evidence, isQueueing } from "./candidate.ts";
import { adviseOnSize, describeSize } from "./graph-size.ts";
import { declaredAt } from "./source.ts";
import { tookOfRun } from "./wording.ts";

const verticesOf = (walk: Walk): TreeSpan[] => walk.spans.filter((span) => span.type === "vertex");
const savesOf = (walk: Walk): TreeSpan[] => walk.spans.filter((span) => stepOf(span) === "state_save");

/** Without spans of their own, saves are part of the resources' time. */
const holdsSaves = (walk: Walk): boolean => changesResources(walk.name) && savesOf(walk).length === 0;

function ownWorkUs(run: RunTree, walk: Walk): number {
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

const MIN_TENTH = 10;

function describeGrowth(walk: Walk): Phrase[] {
  const costs = sort(
    walk.schedule.tasks.filter((task) => task.serialUs > 0 && isResource(task.span)),
    (task) => task.endUs,
  ).map((task) => task.serialUs / 1000);
  const tenth = Math.floor(costs.length / 10);
  const [earlyMs = 0, lateMs = 0] = [mean(costs.slice(0, tenth)), mean(costs.slice(-tenth))];
  if (tenth < MIN_TENTH || lateMs < earlyMs * 3 || !changesResources(walk.name)) return [];
  return [phrase`Its cost for each resource rose from ${duration(earlyMs)} to ${duration(lateMs)} as the state grew.`];
}

function largeGraph(evidence: Evidence, walk: Walk, stakeMs: number, filled: Phrase) {
  const vertices = verticesOf(walk);
  const size = describeSize(vertices);
  return {
    title: phrase`Walking a graph of ${counted(vertices.length, "vertex", "vertices")} ${tookOfRun(evidence, stakeMs, false)}`,
    details: [
      ...size.details,
      phrase`Terraform's own work on them, outside any provider call${holdsSaves(walk) ? " but with any saving of state" : ""}, ${filled}; more slots do not speed it up.`,
      ...describeGrowth(walk),
    ],
    advice: boundedAdvice(stakeMs, (saving) => adviseOnSize(size, saving)),
    source: declaredAt(evidence.configuration, size.largest),
    span: walk.span,
  };
}

function fewResources(walk: Walk, stakeMs: number, filled: Phrase) {
  const blocks = groups(walk.schedule.tasks, ({ span }) => nameOf(span).block);
  const [block = "", tasks = []] = greatest(blocks, ([, each]) => sum(each, (task) => task.serialUs)) ?? [];
  const stands = sum(tasks, (task) => task.serialUs) >= sum(walk.schedule.tasks, (task) => task.serialUs) * 0.7;
  const members = tasks.map(({ span }) => span).filter(isResource);
  const instances = members.length > 1 ? `${counted(members.length, "instance")} of ` : "";
  const what = stands ? phrase`${instances}${code(block)}` : counted(walk.resources.length, "resource");
  const saving = holdsSaves(walk) ? ", or saving state" : "";
  return {
    title: phrase`Terraform's own work on ${what}, outside any provider call, took ${duration(stakeMs)}`,
    details: [
      phrase`It ${filled}. This is evaluating arguments and comparing values${saving}, which more slots do not speed up.`,
      ...describeGrowth(walk),
    ],
    span: (stands && greatest(tasks, (task) => task.serialUs)?.span) || walk.span,
    members: stands ? members : [],
  };
}

const filledWalks = (run: RunTree) =>
  run.walks
    .map((walk) => ({ walk, ownUs: ownWorkUs(run, walk) }))
    .filter(({ walk, ownUs }) => ownUs >= walk.schedule.measuredUs / 2);

/** The walks whose time between vertices is put down to their size. */
export const walksSlowForSize = (run: RunTree): TreeSpan[] =>
  filledWalks(run).flatMap(({ walk }) => (verticesOf(walk).length >= LARGE_GRAPH ? walk.span : []));

export function findOwnWork(evidence: Evidence): Candidate[] {
  const bound = filledWalks(evidence.run);
  const { walk, ownUs = 0 } = greatest(bound, (each) => each.ownUs) ?? {};
  if (!walk) return [];
  const stakeMs = toMs(sum(bound, (each) => each.ownUs));
  const filled = phrase`filled ${percent(ownUs, walk.schedule.measuredUs)} of the ${code(walk.name)} walk`;
  const isLarge = verticesOf(walk).length >= LARGE_GRAPH;
  return [
    {
      kind: "own_work",
      stakeMs,
      ...(isLarge ? largeGraph(evidence, walk, stakeMs, filled) : fewResources(walk, stakeMs, filled)),
      estimated: true,
      causes: isQueueing,
    },
  ];
}
