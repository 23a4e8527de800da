// Work that the plan and the apply each do is one finding, with the time of both.
import { greatest, groups, sort, sum } from "d3-array";
import type { Advice } from "../../report-types.ts";
import { type TreeSpan, textOf } from "../../run/span-tree.ts";
import type { Candidate, Rule } from "../rule.ts";
import { EACH_WALK_RULES, ruleOf } from "../rules.ts";

const WALKS_SHOWN = 4;

/** The same for the findings of one cause, in any walk or run. Nothing, for a finding that cannot be told again. */
export function causeOf(ruleId: string, facts: { block?: string }): string | undefined {
  const rule = ruleOf(ruleId);
  const name = rule?.causeName?.(facts) ?? rule?.identity?.(facts) ?? facts.block;
  return name === undefined ? undefined : `${ruleId} ${name}`;
}

export const isSameChange = (a: Advice | undefined, b: Advice | undefined): boolean =>
  a?.id === b?.id && a?.subject === b?.subject;

function walkOf({ span }: Candidate): TreeSpan | undefined {
  let outer = span;
  while (outer && outer.type !== "walk") outer = outer.parent;
  return outer;
}

function added(largest: Candidate, parts: Candidate[]): Candidate {
  const walks = sort(parts, (part) => part.span?.startUs).map((part) => ({
    walk: textOf(walkOf(part) as TreeSpan, "terraform.walk") ?? "",
    ms: part.stakeMs,
  }));
  const isRivalled = parts.some(({ gainMs }) => gainMs !== undefined);
  return {
    ...largest,
    stakeMs: sum(parts, (part) => part.stakeMs),
    gainMs: isRivalled ? sum(parts, (part) => part.gainMs ?? part.stakeMs) : undefined,
    advice: largest.advice && { ...largest.advice, savingMs: sum(parts, (part) => part.advice?.savingMs) },
    affected: { has: (span) => parts.some(({ affected }) => affected?.has(span)) },
    facts: {
      ...largest.facts,
      summedWalks: { largestMs: largest.stakeMs, count: walks.length, walks: walks.slice(0, WALKS_SHOWN) },
    },
  };
}

export function addUpWalks(candidates: Candidate[]): Candidate[] {
  const isOfOneWalk = (each: Candidate) =>
    (EACH_WALK_RULES as Rule[]).includes(each.rule) && walkOf(each) !== undefined;
  const sums = new Map<Candidate, Candidate | undefined>();
  for (const [cause, same] of groups(candidates.filter(isOfOneWalk), ({ rule, facts }) => causeOf(rule.id, facts))) {
    const largest = greatest(same, (each) => each.stakeMs) as Candidate;
    // Two findings of one walk may be of the same time. One with other advice must keep its own words.
    const parts = groups(same, walkOf)
      .map(([, inWalk]) => greatest(inWalk, (each) => each.stakeMs) as Candidate)
      .filter(({ advice }) => !advice || isSameChange(advice, largest.advice));
    if (cause === undefined || parts.length < 2) continue;
    for (const part of parts) sums.set(part, part === largest ? added(largest, parts) : undefined);
  }
  return candidates.flatMap((each) => (sums.has(each) ? (sums.get(each) ?? []) : each));
}
