// Walks that Terraform itself filled, outside any provider call.

import { changesResources } from "@tfwalk/model";
import { greatest, groups, mean, sort, sum } from "d3-array";
import { LARGE_GRAPH } from "../measure/evaluations.ts";
import { filledWalks, holdsSaves } from "../measure/filled-walks.ts";
import { declaredAt } from "../measure/source.ts";
import { toMs } from "../run/intervals.ts";
import type { WalkTree } from "../run/run-tree.ts";
import { isResource, nameOf } from "../run/span-tree.ts";
import { type Candidate, defineRule, onlyOne } from "./rule.ts";
import { adviseOnSize } from "./shared/cut.ts";
import { sizeOf } from "./shared/graph-size.ts";
import { percentOf } from "./shared/names.ts";

const MIN_TENTH = 10;

function growthOf(walk: WalkTree) {
  const costs = sort(
    walk.schedule.tasks.filter((task) => task.serialUs > 0 && isResource(task.span)),
    (task) => task.endUs,
  ).map((task) => task.serialUs / 1000);
  const tenth = Math.floor(costs.length / 10);
  const [earlyMs = 0, lateMs = 0] = [mean(costs.slice(0, tenth)), mean(costs.slice(-tenth))];
  if (tenth < MIN_TENTH || lateMs < earlyMs * 3 || !changesResources(walk.name)) return undefined;
  return { earlyMs: Math.round(earlyMs), lateMs: Math.round(lateMs) };
}

/** The block that has most of the work, if one does. */
function heaviestIn({ schedule }: WalkTree) {
  const blocks = groups(schedule.tasks, ({ span }) => nameOf(span).block);
  const [block = "", tasks = []] = greatest(blocks, ([, each]) => sum(each, (task) => task.serialUs)) ?? [];
  if (sum(tasks, (task) => task.serialUs) < sum(schedule.tasks, (task) => task.serialUs) * 0.7) return undefined;
  const members = tasks.map(({ span }) => span).filter(isResource);
  return { block, members, span: greatest(tasks, (task) => task.serialUs)?.span };
}

export const ownWork = defineRule({
  id: "own_work",
  kind: "own_work",
  symptomOf: ["evaluation", "state_traffic"],
  find(evidence, earlier) {
    const { run, configuration } = evidence;
    const bound = filledWalks(run);
    const { walk, ownUs = 0 } = greatest(bound, (each) => each.ownUs) ?? {};
    if (!walk) return [];
    const stakeMs = toMs(sum(bound, (each) => each.ownUs));
    if (stakeMs < evidence.enoughMs) return [];
    const { vertices } = walk;
    const size = vertices.length >= LARGE_GRAPH ? sizeOf(vertices) : undefined;
    const heaviest = size ? undefined : heaviestIn(walk);
    const isEvaluated = ({ rule, members = [] }: Candidate) =>
      rule.id === "evaluation" && members.some((span) => span === heaviest?.span);
    if (earlier.some(isEvaluated)) return [];
    const { cuts, advice } = size ? adviseOnSize(evidence, "own_work", stakeMs) : {};
    return [
      {
        facts: {
          walk: walk.name,
          percent: percentOf(ownUs, walk.schedule.measuredUs),
          vertices: vertices.length,
          resources: walk.resources.length,
          holdsSaves: holdsSaves(walk),
          size,
          cuts,
          heaviest: heaviest && { block: heaviest.block, instances: heaviest.members.length },
          growth: growthOf(walk),
        },
        stakeMs,
        advice,
        estimated: true,
        span: heaviest?.span ?? walk.span,
        source: declaredAt(configuration, cuts?.best.call ?? size?.heavy[0]?.call),
        members: heaviest?.members,
      },
    ];
  },
  identity: onlyOne,
});
