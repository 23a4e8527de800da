// A plan that spends its time on many resources of one type.
import { greatest, groups, sort, sum } from "d3-array";
import { code, counted, duration, phrase } from "../format/phrase.ts";
import { callsFor, callsOf, typeOf } from "../measure/totals.ts";
import { readsOnly } from "../measure/wall-time.ts";
import type { Finding } from "../report-types.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import { DEFAULT_PARALLELISM, type Walk } from "../run/run-tree.ts";
import { nameOf, type TreeSpan } from "../run/span-tree.ts";
import { effectUs } from "../schedule/what-if.ts";
import { boundedAdvice, type Candidate, type Evidence, isQueueing, replayedAdvice, sentences } from "./candidate.ts";
import { type SlotAdvice, wordSlotAdvice } from "./slots.ts";
import { describeBusiest, tookOfRun } from "./wording.ts";

const MANY = 10;
const TYPES_TRIED = 3;

export const isRefresh = (call: TreeSpan): boolean => call.type === "rpc" && call.name === "ReadResource";

export const adviseOnRefresh = (savingMs: number, replayed: boolean): Finding["advice"] =>
  (replayed ? replayedAdvice : boundedAdvice)(
    savingMs,
    (saving) =>
      phrase`${code("-refresh=false")} would save ${saving} on these, but misses drift. In a state of their own, other plans would not refresh them.`,
  );

function describe(evidence: Evidence, walk: Walk, members: TreeSpan[], slots: SlotAdvice): Candidate[] {
  const { run, estimated } = evidence;
  const longest = greatest(members, lengthOf) as TreeSpan;
  const [type, { isData }] = [typeOf(longest) ?? "", nameOf(longest)];
  const inside = callsFor(walk, members);
  const rpcs = inside.filter((span) => span.type === "rpc");
  const wholeUs = sum(members, lengthOf);
  const savedUs = (share: number) => -effectUs(run, new Map(members.map((span) => [span, -lengthOf(span) * share])));
  // One slow resource among them, or Terraform's own work, is another finding.
  const isOwnWork = sum(members, (span) => run.costsUs.get(span) ?? lengthOf(span)) < wholeUs / 2;
  if (isOwnWork || (lengthOf(longest) > coveredUs(members) / 2 && lengthOf(longest) > (wholeUs / members.length) * 2))
    return [];

  const stakeMs = toMs(savedUs(1));
  const refreshShare = Math.min(1, sum(rpcs.filter(isRefresh), lengthOf) / wholeUs);
  let doing = rpcs.length === 0 ? "Refreshing and planning" : refreshShare >= 0.5 ? "Refreshing" : "Planning";
  if (isData) doing = "Reading";
  const skipping = !isData && refreshShare >= 0.5 ? adviseOnRefresh(toMs(savedUs(refreshShare)), true) : undefined;
  const advice = slots
    ? { text: sentences(wordSlotAdvice(evidence, slots), skipping?.text), savingMs: slots.savingMs }
    : skipping;
  const what = counted(members.length, isData ? "data source" : "resource");
  return [
    {
      kind: "refresh",
      stakeMs,
      title: phrase`${doing} ${what} of type ${code(type)} ${tookOfRun(evidence, stakeMs, estimated)}`,
      details: [
        phrase`Each took ${duration(toMs(wholeUs / members.length))} on average, in ${counted(run.parallelism, "slot")}.`,
        ...describeBusiest(callsOf(inside), members),
      ],
      advice,
      estimated,
      span: longest,
      members,
      causes: (other) => isQueueing(other) && run.parallelism >= DEFAULT_PARALLELISM,
    },
  ];
}

export function findRefresh(evidence: Evidence, slots: SlotAdvice, repeated: Candidate[]): Candidate[] {
  const spokenFor = new Set(repeated.flatMap((finding) => finding.members ?? []));
  const crowds = evidence.run.walks.filter(readsOnly).flatMap((walk) =>
    groups(
      walk.resources.filter((span) => !spokenFor.has(span)),
      (span) => `${nameOf(span).isData} ${typeOf(span)}`,
    ).map(([, members]) => ({ walk, members })),
  );
  return sort(
    crowds.filter(({ members }) => members.length >= MANY && toMs(coveredUs(members)) >= evidence.enoughMs),
    ({ members }) => -sum(members, lengthOf),
  )
    .slice(0, TYPES_TRIED)
    .flatMap(({ walk, members }, index) => describe(evidence, walk, members, index === 0 ? slots : undefined));
}
