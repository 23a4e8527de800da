// Work that the plan and the apply each do is one finding, with the time of both.
import { greatest, groups, sort, sum } from "d3-array";
import type { Advice } from "../../report-types.ts";
import { type TreeSpan, textOf, walkOf } from "../../run/span-tree.ts";
import type { Candidate, Rule } from "../rule.ts";
import { EACH_WALK_RULES, ruleOf } from "../rules.ts";

const WALKS_SHOWN = 4;

/** The same for the findings of one cause, in any walk or run. Nothing, for a finding that cannot be told again. */
export function causeOf(ruleId: string, facts: { block?: string }): string | undefined {
  const rule = ruleOf(ruleId);
  const name = rule?.causeName?.(facts) ?? rule?.identity?.(facts) ?? facts.block;
  return name === undefined ? undefined : `${ruleId} ${name}`;
}

const isSameChange = (a: Advice | undefined, b: Advice | undefined): boolean =>
  a?.id === b?.id && a?.subject === b?.subject;

function added(largest: Candidate, parts: Candidate[]): Candidate {
  const walks = sort(parts, (part) => part.span?.startUs).map((part) => ({
    walk: textOf(walkOf(part.span) as TreeSpan, "terraform.walk") ?? "",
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

interface Adding<Item> {
  findingOf(item: Item): { stakeMs: number; advice?: Advice };
  /** An item without a cause stays as it is. */
  causeOf(item: Item): string | undefined;
  /** Its walk or its run. */
  scopeOf(item: Item): unknown;
  /** Nothing leaves the parts as they are. */
  added(largest: Item, parts: Item[]): Item | undefined;
}

/** Puts the sum of each cause's findings in the place of the largest. */
export function addUp<Item>(items: Item[], { findingOf, causeOf, scopeOf, added }: Adding<Item>): Item[] {
  const largestOf = (some: Item[]) => greatest(some, (each) => findingOf(each).stakeMs) as Item;
  const sums = new Map<Item, Item | undefined>();
  for (const [cause, same] of groups(items, causeOf)) {
    if (cause === undefined) continue;
    const largest = largestOf(same);
    // Two findings of one scope may be of the same time. One with other advice must keep its own words.
    const parts = groups(same, scopeOf)
      .map(([, inScope]) => largestOf(inScope))
      .filter((part) => !findingOf(part).advice || isSameChange(findingOf(part).advice, findingOf(largest).advice));
    const total = parts.length > 1 && added(largest, parts);
    if (total) for (const part of parts) sums.set(part, part === largest ? total : undefined);
  }
  return items.flatMap((each) => (sums.has(each) ? (sums.get(each) ?? []) : each));
}

export const addUpWalks = (candidates: Candidate[]): Candidate[] =>
  addUp(candidates, {
    findingOf: (each) => each,
    causeOf: (each) =>
      (EACH_WALK_RULES as Rule[]).includes(each.rule) && walkOf(each.span)
        ? causeOf(each.rule.id, each.facts)
        : undefined,
    scopeOf: ({ span }) => walkOf(span),
    added,
  });
