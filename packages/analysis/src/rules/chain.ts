// Resources that each wait for the one before, of which none holds the run up alone.

import { lengthOf, toMs } from "../run/intervals.ts";
import { addressOf } from "../run/span-tree.ts";
import { defineRule } from "./rule.ts";
import { resourceOf } from "./shared/activity.ts";
import { isQueue, resourcePaths } from "./shared/paths.ts";
import { workOf } from "./shared/work.ts";

export const chain = defineRule({
  id: "chain",
  kind: "chain",
  symptomOf: ["depends_on", "repeated_read", "retries"],
  find: (evidence) =>
    resourcePaths(evidence)
      .filter(
        ({ walk, steps, isChain, totalUs }) =>
          isChain && toMs(totalUs) >= evidence.enoughMs && !isQueue(evidence, walk, steps),
      )
      // A replacement is two steps of one resource.
      .map((path) => ({ ...path, addresses: [...new Set(path.steps.map(addressOf))] }))
      .map(({ walk, addresses, longest, totalUs }) => ({
        facts: {
          resources: addresses.length,
          first: addresses[0] ?? "",
          last: addresses.at(-1) ?? "",
          orderInferred: walk.schedule.orderInferred,
          longest: { ...resourceOf(longest), ms: toMs(lengthOf(longest)) },
          work: workOf(longest),
        },
        stakeMs: toMs(totalUs),
        estimated: evidence.estimated,
        span: longest,
      })),
});
