// A `depends_on` that makes work run in turn. Whether it can go is not for a log to say.
import { moduleOf } from "@tfwalk/tflog/names";
import { code, counted, duration, joined, type Phrase, phrase, roughly, some } from "../format/phrase.ts";
import { findOrderings, impliedEdges, isWithin, type Ordering, without } from "../measure/orderings.ts";
import { stoppedEarly } from "../measure/predictions.ts";
import { toMs } from "../run/intervals.ts";
import { nameOf, numberOf } from "../run/span-tree.ts";
import { savedIfRewiredUs } from "../schedule/changes.ts";
import { boundedAdvice, type Candidate, type Evidence, replayedAdvice, sentences } from "./candidate.ts";
import { findWithoutGraph } from "./depends-on-untraced.ts";
import { wordRemoval } from "./wording.ts";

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
  return kept.length > 0 ? { orderings: kept.toReversed(), savingMs: savedMs(kept) } : undefined;
}

function describeBasis(mayBeKeys: boolean, takesValues: boolean): Phrase {
  const settle = phrase`${code("--chdir")} with the configuration settles it.`;
  if (mayBeKeys) {
    return phrase`The log shows the wait but not the argument, and a ${code("for_each")} or ${code("count")} could cause it too; ${settle}`;
  }
  return sentences(
    phrase`The argument is inferred: the log shows the wait, and no ${code("count")} or ${code("for_each")} that could cause it.`,
    takesValues && phrase`A variable that refers to the other side would keep the wait; ${settle}`,
  );
}

function describe(evidence: Evidence, all: Ordering[]): Candidate[] {
  const { run, configuration, estimated } = evidence;
  const { orderings = [], savingMs = 0 } = thoseThatMatter(evidence, all) ?? {};
  const [first] = orderings;
  if (!first) return [];
  const waits = orderings
    .slice(0, SHOWN)
    .map(({ waiter, awaited }, index) => phrase`${code(waiter)} ${index === 0 ? "waits " : ""}for ${some(awaited)}`);
  const more = orderings.length > SHOWN ? `, and ${orderings.length - SHOWN} more likewise` : "";
  const involved = new Set(orderings.flatMap(({ waiter, awaited }) => [waiter, ...awaited]));
  const what =
    orderings.length > 1
      ? phrase`${counted(involved.size, [...involved].every((block) => moduleOf(`${block}.`) === block) ? "module" : "block")} run in turn`
      : phrase`${isModule(first) ? "all of " : ""}${code(first.waiter)} wait for ${some(first.awaited)}`;
  const mayBeKeys = !configuration && orderings.some(({ keyed }) => keyed);
  // In a trace of version 0.1, which gives no graph's size, the wait hides any reference that a variable carries.
  const hidesReferences = run.walks.every(({ span }) => numberOf(span, "terraform.graph.vertices") === undefined);
  const takesValues =
    hidesReferences &&
    run.spans.some(
      (span) =>
        nameOf(span).role === "variable" && orderings.some(({ waiter }) => isWithin(nameOf(span).block, waiter)),
    );
  const isBound = !configuration && (takesValues || mayBeKeys);
  const advise = isBound ? boundedAdvice : replayedAdvice;
  return [
    {
      kind: "depends_on",
      stakeMs: savingMs,
      title: phrase`${code("depends_on")} ${mayBeKeys ? "probably " : ""}makes ${what}, which costs ${isBound ? `up to ${duration(savingMs)}` : roughly(savingMs)}`,
      details: [
        ...(orderings.length > 1 ? [phrase`${joined(waits)}${more}.`] : []),
        ...(configuration ? [] : [describeBasis(mayBeKeys, takesValues)]),
      ],
      advice: advise(savingMs, (saving) => wordRemoval(orderings.length, saving)),
      estimated: estimated || !configuration,
      span: first.span,
      source: first.source,
      causes: ({ kind, span }) =>
        isModule(first) &&
        (kind === "chain" || kind === "slow_resource" || kind === "refresh") &&
        span !== undefined &&
        [...involved].some((outer) => isWithin(nameOf(span).block, outer)),
    },
  ];
}

export function findDependsOn(evidence: Evidence): Candidate[] {
  const { run, configuration } = evidence;
  if (stoppedEarly(run)) return [];
  if (!run.traced) return findWithoutGraph(evidence);
  const all = findOrderings(run, configuration);
  // One on a module holds back all that is in it, mostly for no reason. One on a resource is mostly meant.
  return [all.filter(isModule), all.filter((each) => !isModule(each))].flatMap((each) => describe(evidence, each));
}
