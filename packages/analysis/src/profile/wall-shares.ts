// Whose the wall time of the walks was, and who had time to spare. With these, two runs are compared without their graphs.
import { max } from "d3-array";
import type { Measures } from "../measure/measures.ts";
import { resourcesOf } from "../measure/totals.ts";
import { lengthOf, sharingOf } from "../run/intervals.ts";
import { once } from "../run/once.ts";
import type { RunTree } from "../run/run-tree.ts";
import { isResource, type TreeSpan } from "../run/span-tree.ts";
import { workUsOf } from "../schedule/tasks.ts";

/** By resource. A moment is that of the resource on the critical path; with none, all those at work share it. */
export function wallSharesUs({ run, critical }: Measures): Map<TreeSpan, number> {
  const resources = resourcesOf(run).filter(lengthOf);
  const leading = resources.filter((span) => critical.has(span));
  const sharesUs = sharingOf(resources, leading)((open, leaders) => (leaders > 0 ? 0 : 1 / open));
  return new Map(resources.map((span, at) => [span, critical.has(span) ? lengthOf(span) : (sharesUs[at] as number)]));
}

/** By resource: the time from its end to that of its walk, less the longest chain of work that waited for it. */
export const slacksUs = once((run: RunTree): Map<TreeSpan, number> => {
  const slacks = new Map<TreeSpan, number>();
  for (const { tasks } of run.walks.map((walk) => walk.schedule)) {
    const lastUs = max(tasks, (task) => task.endUs) ?? 0;
    const chainsUs = tasks.map(() => 0);
    tasks.toReversed().forEach((task) => {
      const laterUs = max(task.next, (later) => chainsUs[later.index]) ?? 0;
      chainsUs[task.index] = task.delayUs + workUsOf(task) + task.savingUs + laterUs;
      if (isResource(task.span)) slacks.set(task.span, Math.max(0, lastUs - task.endUs - laterUs));
    });
  }
  return slacks;
});
