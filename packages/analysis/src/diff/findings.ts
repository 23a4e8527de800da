// The findings that came, grew, shrank or went between two runs. They name a cause where a table shows only its effect.

import { rollup, sort } from "d3-array";
import type { Measures } from "../measure/measures.ts";
import type { UnwordedFinding } from "../report-types.ts";
import { findAll } from "../rules/find.ts";
import { ruleOf } from "../rules/rules.ts";
import type { Change } from "./diff-types.ts";
import { standsOut } from "./noise.ts";

/** What makes a finding the same one in both runs. One without it is told by the tables, or is no regression. */
export function keyOf({ rule, facts }: UnwordedFinding): string | undefined {
  const identity = ruleOf(rule)?.identity?.(facts);
  return identity === undefined ? undefined : `${rule} ${identity}`;
}

export function compareFindings(
  { before, after }: Record<"before" | "after", Measures>,
  { changeMs, noiseMs }: Change,
) {
  if (Math.abs(changeMs) < noiseMs) return [];
  // With a report's own threshold, a finding that barely crossed it would look new.
  const findingsOf = (measures: Measures, stakesOnly = false) =>
    rollup(findAll(measures, { enoughMs: noiseMs / 2, stakesOnly }), ([first]) => first as UnwordedFinding, keyOf);
  const [side, slower, faster] =
    changeMs > 0 ? (["after", after, before] as const) : (["before", before, after] as const);
  const others = findingsOf(faster, true);
  const changed = [...findingsOf(slower)].flatMap(([key, finding]) => {
    const otherMs = others.get(key)?.stakeMs ?? 0;
    if (key === undefined || finding.stakeMs < otherMs || !standsOut(otherMs, finding.stakeMs, noiseMs)) return [];
    return {
      ...finding,
      in: side,
      changeMs: Math.sign(changeMs) * (finding.stakeMs - otherMs),
    };
  });
  return sort(changed, (finding) => -Math.abs(finding.changeMs));
}
