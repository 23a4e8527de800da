// A walk that was held up by how much there was to do, rather than by any one resource.

import { sum } from "d3-array";
import { floorOf, lacksEdges } from "../measure/predictions.ts";
import { isEvaluating, mostQueued } from "../measure/slots.ts";
import { DEFAULT_PARALLELISM } from "../run/run-tree.ts";
import { advise, defineRule } from "./rule.ts";
import { loadOf } from "./shared/work.ts";
import { slotsDespiteStalls } from "./shared-stall.ts";

export const queueing = defineRule({
  id: "queueing",
  kind: "queueing",
  symptomOf: ["deferred_read", "evaluation", "own_work", "refresh", "repeated_read", "retries", "state_traffic"],
  find(evidence, earlier) {
    const { run, durationMs, estimated } = evidence;
    const slots = slotsDespiteStalls(evidence, earlier);
    const walk = mostQueued(run);
    const stakeMs = durationMs - floorOf(run).runMs;
    if (!walk || stakeMs <= 0 || lacksEdges(run) || walk.resources.length <= run.parallelism) return [];
    const isOwnWork = sum(walk.schedule.tasks, (task) => task.serialUs + task.savingUs) >= walk.schedule.measuredUs / 2;
    if (!slots && (evidence.slots || isOwnWork || isEvaluating(walk) || walk.schedule.limits.length > 0)) return [];
    return [
      {
        kind: slots && "parallelism",
        facts: { slots: run.parallelism, load: loadOf(walk), advised: slots },
        stakeMs,
        advice: slots && advise("raise_parallelism", slots.savingMs),
        estimated,
        span: walk.span,
        explains: () => run.parallelism < DEFAULT_PARALLELISM,
      },
    ];
  },
});
