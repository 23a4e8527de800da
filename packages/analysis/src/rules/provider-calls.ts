// A log below trace level, or of providers alone, ties calls to a type of resource but to no instance.

import { flatGroup, greatest, sort } from "d3-array";
import { isRefresh } from "../measure/refreshes.ts";
import { callsOf, typeOf } from "../measure/totals.ts";
import { looseCallsOf } from "../measure/wall-time.ts";
import { coveredUs, lengthOf, subtract, toMs } from "../run/intervals.ts";
import { isInferred, type TreeSpan } from "../run/span-tree.ts";
import { advise, defineRule, type Evidence } from "./rule.ts";
import { timed } from "./shared/names.ts";
import { busiestIn, workOf } from "./shared/work.ts";

const SHOWN = 3;
const MANY = 10;

function match({ run }: Evidence, calls: TreeSpan[]) {
  const stakeMs = toMs(
    coveredUs(
      subtract(
        calls,
        run.walks.flatMap((walk) => walk.resources),
      ),
    ),
  );
  const longest = greatest(calls, lengthOf) as TreeSpan;
  const isData = longest.name === "ReadDataSource";
  const stands = lengthOf(longest) >= coveredUs(calls) / 2;
  // A request with no logged answer lasts until the walk goes on, which says little of one among many.
  const inside = callsOf(calls.flatMap((call) => call.children));
  const lacksEnds = calls.length > 1 && inside.length > 0 && inside.every(isInferred);
  return {
    facts: {
      call: longest.name,
      calls: calls.length,
      type: typeOf(longest),
      isData,
      firstLine: (calls[0] as TreeSpan).line,
      longest: lacksEnds ? undefined : timed(longest),
      work: !lacksEnds && stands ? workOf(longest) : undefined,
      busiest: lacksEnds || stands ? undefined : busiestIn(inside, calls),
      traced: run.traced && run.walks.length > 0,
    },
    stakeMs,
    advice: isRefresh(longest) && calls.length >= MANY ? advise("skip_refresh", stakeMs) : undefined,
    estimated: run.coarse || calls.some(isInferred),
    span: longest,
  };
}

export const providerCalls = defineRule({
  id: "provider_calls",
  kind: "provider_calls",
  symptomOf: ["retries"],
  find(evidence) {
    const all = looseCallsOf(evidence.run);
    const mayMatter = (calls: TreeSpan[]) => toMs(coveredUs(calls)) >= evidence.enoughMs;
    if (!mayMatter(all)) return [];
    const alike = flatGroup(all, typeOf, ({ name }) => name);
    const costly = alike.map(([, , calls]) => calls).filter(mayMatter);
    return sort(costly, (calls) => -coveredUs(calls))
      .slice(0, SHOWN)
      .map((calls) => match(evidence, calls));
  },
  identity: ({ call }) => call,
});
