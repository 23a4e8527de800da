// A long walk that the other findings leave mostly unaccounted for.

import { greatest, sum } from "d3-array";
import { callsOf } from "../measure/totals.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import { defineRule } from "./rule.ts";
import { loadOf } from "./shared/work.ts";
import { linesOf } from "./unexplained.ts";

export const longWalk = defineRule({
  id: "long_walk",
  kind: "phase",
  quotes: true,
  find({ run, durationMs, busyMs, partsMs, estimated, enoughMs }, earlier) {
    const walk = greatest(run.walks, (each) => lengthOf(each.span));
    if (!walk) return [];
    const stakeMs = Math.min(toMs(lengthOf(walk.span)), partsMs.refresh + partsMs.changes + partsMs.validate);
    // Two waves queue for just under half of their walk, and the slots still explain it.
    if (earlier.some((each) => each.kind === "parallelism" && each.span === walk.span && each.stakeMs > stakeMs / 3))
      return [];
    const restMs = durationMs - sum(earlier, (each) => each.stakeMs);
    if (Math.min(stakeMs, restMs) < Math.max(enoughMs, 1000, busyMs / 2)) return [];
    const calls = callsOf(walk.spans);
    const facts = {
      load: loadOf(walk),
      calls: calls.length,
      callsMs: toMs(coveredUs(calls)),
      lines: walk.resources.length + calls.length === 0 ? linesOf(run, walk.span) : undefined,
      traced: run.traced,
    };
    return [{ facts, stakeMs, estimated, span: walk.span }];
  },
});
