// A `depends_on` that makes work run in turn. Whether it can go is not for a log to say.

import { moduleOf } from "@tfwalk/log/names";
import { isWithin } from "../config/address.ts";
import { findOrderings, impliedEdges, type Ordering, without } from "../measure/orderings.ts";
import { stoppedEarly } from "../measure/predictions.ts";
import { toMs } from "../run/intervals.ts";
import { addressOf, nameOf, numberOf } from "../run/span-tree.ts";
import { savedIfRewiredUs, untargetedIfRewired } from "../schedule/changes.ts";
import { advise, defineRule, type Evidence, type Match, onlyOne } from "./rule.ts";
import { findWithoutGraph } from "./shared/depends-on-untraced.ts";
import { type Names, namesOf } from "./shared/names.ts";

export interface DependsOnFacts {
  waiters: Names;
  /** Absent where the log has no graph. */
  graph?: {
    waits: { waiter: string; awaited: Names }[];
    waiterIsModule: boolean;
    blocks: number;
    allModules: boolean;
    /** The resources that `-target` would leave out without it. */
    untargeted?: Names;
    /** Without the configuration: what else could cause the wait. */
    doubts?: { keys: boolean; variables: boolean };
  };
}

/** Each costs a replay. */
const TRIED = 24;
const SHOWN = 3;

const isModule = ({ span }: Ordering): boolean => nameOf(span).role === "module_open";

/** The fewest of them that give nearly all of the saving. */
function thoseThatMatter({ run, configuration, enoughMs }: Evidence, all: Ordering[]) {
  if (all.length === 0 || toMs(savedIfRewiredUs(run, without(all))) < enoughMs) return undefined;
  const implied = configuration && impliedEdges(run, configuration);
  const savedMs = (orderings: Ordering[]) => toMs(savedIfRewiredUs(run, without(orderings, implied)));
  const bestMs = savedMs(all);
  let kept = all;
  for (const ordering of all.toReversed().slice(0, TRIED)) {
    const fewer = kept.filter((each) => each !== ordering);
    if (savedMs(fewer) >= bestMs * 0.97) kept = fewer;
  }
  if (kept.length === 0) return undefined;
  const untargeted = untargetedIfRewired(run, without(kept, implied));
  return { orderings: kept.toReversed(), savingMs: savedMs(kept), untargeted };
}

function match(evidence: Evidence, all: Ordering[]): Match<DependsOnFacts>[] {
  const { run, configuration, estimated } = evidence;
  const { orderings = [], savingMs = 0, untargeted = [] } = thoseThatMatter(evidence, all) ?? {};
  const [first] = orderings;
  if (!first) return [];
  const involved = [...new Set(orderings.flatMap(({ waiter, awaited }) => [waiter, ...awaited]))];
  // In a trace of version 0.1, which gives no graph's size, the wait hides any reference that a variable carries.
  const hidesReferences = run.walks.every(({ span }) => numberOf(span, "terraform.graph.vertices") === undefined);
  const takesValues =
    hidesReferences &&
    run.spans.some(
      (span) =>
        nameOf(span).role === "variable" && orderings.some(({ waiter }) => isWithin(nameOf(span).block, waiter)),
    );
  const graph = {
    waits: orderings.slice(0, SHOWN).map(({ waiter, awaited }) => ({ waiter, awaited: namesOf(awaited) })),
    waiterIsModule: isModule(first),
    blocks: involved.length,
    allModules: involved.every((block) => moduleOf(`${block}.`) === block),
    untargeted: untargeted.length > 0 ? namesOf(new Set(untargeted.map(addressOf))) : undefined,
    doubts: configuration ? undefined : { keys: orderings.some(({ keyed }) => keyed), variables: takesValues },
  };
  return [
    {
      facts: { waiters: namesOf(orderings.map(({ waiter }) => waiter)), graph },
      stakeMs: savingMs,
      advice: advise("remove_depends_on", savingMs),
      estimated: estimated || !configuration,
      span: first.span,
      source: first.source,
      affected: new Set(untargeted),
      explains: ({ span }) =>
        isModule(first) && span !== undefined && involved.some((outer) => isWithin(nameOf(span).block, outer)),
    },
  ];
}

function find(evidence: Evidence): Match<DependsOnFacts>[] {
  const { run, configuration } = evidence;
  if (stoppedEarly(run)) return [];
  if (!run.traced) return findWithoutGraph(evidence);
  const all = findOrderings(run, configuration);
  // One on a module holds back all that is in it, mostly for no reason. One on a resource is mostly meant.
  return [all.filter(isModule), all.filter((each) => !isModule(each))].flatMap((each) => match(evidence, each));
}

export const dependsOn = defineRule({
  id: "depends_on",
  kind: "depends_on",
  symptomOf: ["deferred_read"],
  find,
  identity: onlyOne,
  causeName: ({ waiters }) => waiters.names[0] ?? "",
});
