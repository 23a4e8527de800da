// The findings that came, grew, shrank or went between two runs. They name a cause where a table shows only its effect.

import { rollup, sort } from "d3-array";
import type { Measures } from "../measure/measures.ts";
import type { UnwordedFinding } from "../report-types.ts";
import { findAll } from "../rules/find.ts";
import { type Evidence, onlyOne } from "../rules/rule.ts";
import { ruleOf } from "../rules/rules.ts";
import type { Change } from "./diff-types.ts";
import { standsOut } from "./noise.ts";

const joinKey = (rule: string, identity: string): string => `${rule} ${identity}`;

/** What makes a finding the same one in both runs. One without it is told by the tables, or is no regression. */
export function keyOf({ rule, facts }: UnwordedFinding): string | undefined {
  const identity = ruleOf(rule)?.identity?.(facts);
  return identity === undefined ? undefined : joinKey(rule, identity);
}

export function compareFindings(
  { before, after }: Record<"before" | "after", Measures>,
  { changeMs, noiseMs }: Change,
) {
  if (Math.abs(changeMs) < noiseMs) return [];
  // With a report's own threshold, a finding that barely crossed it would look new.
  const findingsOf = (measures: Measures, isShown: Evidence["isShown"]) =>
    rollup(findAll(measures, { enoughMs: noiseMs / 2, isShown }), ([first]) => first as UnwordedFinding, keyOf);
  const [side, slower, faster] =
    changeMs > 0 ? (["after", after, before] as const) : (["before", before, after] as const);
  const others = findingsOf(faster, () => false);
  const otherMsOf = (key: string) => others.get(key)?.stakeMs ?? 0;
  const grew = (key: string, stakeMs: number) =>
    stakeMs >= otherMsOf(key) && standsOut(otherMsOf(key), stakeMs, noiseMs);
  const found = findingsOf(slower, (rule, stakeMs) => grew(joinKey(rule, onlyOne()), stakeMs));
  const changed = [...found].flatMap(([key, finding]) => {
    if (key === undefined || !grew(key, finding.stakeMs)) return [];
    return {
      ...finding,
      in: side,
      changeMs: Math.sign(changeMs) * (finding.stakeMs - otherMsOf(key)),
    };
  });
  return sort(changed, (finding) => -Math.abs(finding.changeMs));
}
