// Resources that one thing held up together: a credential helper, a provider's sleep, or an API that froze.

import { greatest, group, least, max, median, min, pairs, sort, sum } from "d3-array";
import { callsFor, providerOf, typeOf } from "../measure/totals.ts";
import { readsOnly } from "../measure/wall-time.ts";
import { coveredUs, type Interval, lengthOf, toMs } from "../run/intervals.ts";
import type { WalkTree } from "../run/run-tree.ts";
import { addressOf, descendants, isProvisioning, isUnfinished, nameOf, type TreeSpan } from "../run/span-tree.ts";
import { savedIfInstantUs } from "../schedule/changes.ts";
import { callsOfProvider } from "../schedule/concurrency.ts";
import { type Candidate, defineRule, type Evidence } from "./rule.ts";
import { namesOf } from "./shared/names.ts";

const MIN_HELD = 3;
const MIN_SILENCE_US = 2_000_000;
const MIN_COARSE_SILENCE_US = 10_000_000;
/** As a share of the silence: what is quick, and how soon after it those that it held must end. */
const QUICK = 0.2;
/** Of each provider's in a walk. */
const SILENCES_TRIED = 3;
const BLOCKS_TRIED = 3;

const inside = (spans: Interval[], { startUs, endUs }: Interval): Interval[] =>
  spans.map((span) => ({ startUs: Math.max(span.startUs, startUs), endUs: Math.min(span.endUs, endUs) }));

/** Three that each need 20 s also end together after a silence. A stall needs a sign that these did not need it. */
function evidenceOf(walk: WalkTree, silence: Interval, held: TreeSpan[], others: TreeSpan[], calls: TreeSpan[]) {
  const quickUs = lengthOf(silence) * QUICK;
  const [firstUs = 0, lastUs = 0] = [min(held, (span) => span.startUs), max(held, (span) => span.startUs)];
  const areQuick = (spans: TreeSpan[]) => spans.length >= MIN_HELD && (median(spans, lengthOf) ?? 0) <= quickUs;
  const like = (keyOf: (span: TreeSpan) => string | undefined) => {
    const keys = new Set(held.map(keyOf));
    return others.filter((span) => keys.has(keyOf(span)));
  };
  // Those that ran past them in other slots show that nothing held all up. Some that were under way may still end.
  const siblings = like((span) => nameOf(span).block);
  const beside = siblings.filter((span) => span.endUs > lastUs && span.startUs < silence.endUs);
  const past = beside.filter((span) => span.startUs > firstUs || lengthOf(span) > quickUs);
  if (areQuick(siblings) && past.length <= held.length / 2)
    return { evidence: "usually_quick", usual: siblings } as const;

  if (siblings.filter((span) => lengthOf(span) > lengthOf(silence) / 2).length > held.length / 2) return undefined;

  const unasked = calls.length > 0 && coveredUs(inside(calls, silence)) <= quickUs;
  const asked = calls.filter((call) => call.startUs >= firstUs && call.startUs <= silence.startUs);
  // After a call that changes something, a provider may well sleep before it asks how that went.
  if (unasked && (readsOnly(walk) || asked.length < held.length / 2)) return { evidence: "no_calls" } as const;
  // Two branches of a graph end together by chance more easily than three.
  const starts =
    pairs(sort(held.map((span) => span.startUs)), (a, b) => b - a).filter((us) => us >= quickUs / 4).length + 1;
  const endsUs = (max(held, (span) => span.endUs) ?? 0) - (min(held, (span) => span.endUs) ?? 0);
  const isStaggered =
    starts >= MIN_HELD &&
    lastUs - firstUs >= quickUs &&
    endsUs <= quickUs / 6 &&
    (readsOnly(walk) || areQuick(like(typeOf)));
  return isStaggered ? ({ evidence: "began_apart" } as const) : undefined;
}

function stallsOf({ run, estimated }: Evidence, walk: WalkTree, resources: TreeSpan[], calls: TreeSpan[]) {
  const progress = [min(resources, (span) => span.startUs) ?? 0, ...[...resources, ...calls].map((span) => span.endUs)];
  const silences = pairs(sort(progress), (startUs, endUs) => ({ startUs, endUs })).filter(
    (silence) => lengthOf(silence) >= (run.coarse ? MIN_COARSE_SILENCE_US : MIN_SILENCE_US),
  );
  return sort(silences, (silence) => -lengthOf(silence))
    .slice(0, SILENCES_TRIED)
    .flatMap((gap) => {
      const held = resources.filter(
        (span) => span.startUs < gap.endUs - lengthOf(gap) * QUICK && span.endUs >= gap.endUs,
      );
      const silence = { ...gap, startUs: Math.max(gap.startUs, min(held, (span) => span.startUs) ?? gap.endUs) };
      const releasedUs = silence.endUs + lengthOf(silence) * QUICK;
      if (held.length < MIN_HELD || held.some((span) => span.endUs > releasedUs || isUnfinished(span))) return [];
      const members = new Set(held);
      const found = evidenceOf(
        walk,
        silence,
        held,
        resources.filter((span) => !members.has(span)),
        calls,
      );
      if (!found) return [];
      const first = least(held, (span) => span.startUs) as TreeSpan;
      const lastCall = greatest(
        calls.filter((call) => call.startUs <= silence.startUs),
        (call) => call.endUs,
      );
      const inProvisioners =
        sum(inside(held.flatMap(descendants).filter(isProvisioning), silence), (part) => Math.max(0, lengthOf(part))) >
        (held.length * lengthOf(silence)) / 2;
      const hasCalls = calls.length > 0 && !inProvisioners;
      const facts = {
        provider: providerOf(first),
        held: namesOf(held.map(addressOf)),
        silentMs: toMs(lengthOf(silence)),
        evidence: found.evidence,
        usualMs: found.usual && toMs(median(found.usual, lengthOf) ?? 0),
        inProvisioners: inProvisioners || undefined,
        inCalls: hasCalls ? coveredUs(inside(calls, silence)) > lengthOf(silence) / 2 : undefined,
        beforeFirstCall: hasCalls && !lastCall,
        line: (lastCall && lastCall.line > first.line ? lastCall : first).line,
      };
      const savedUs = walk.schedule.orderInferred ? Infinity : savedIfInstantUs(run, held);
      const stakeMs = toMs(Math.min(lengthOf(silence), savedUs));
      const [affected, measuredBy] = [new Set([walk.span, ...held]), ["child_process", "connecting", "retries"]];
      return { facts, stakeMs, estimated, span: first, members: held, affected, measuredBy };
    });
}

/** One of a provider's APIs may freeze while the rest go on. Only quick instances of the same block can show that. */
function stallsOfProvider(evidence: Evidence, walk: WalkTree, resources: TreeSpan[]) {
  const calls = callsOfProvider(walk.spans, resources[0] as TreeSpan);
  const ofAll = stallsOf(evidence, walk, resources, calls);
  const blocks = [...group(resources, (span) => nameOf(span).block).values()].filter(
    (some) => some.length >= MIN_HELD * 2 && some.length < resources.length,
  );
  const ofBlocks = sort(blocks, (some) => -sum(some, lengthOf))
    .slice(0, BLOCKS_TRIED)
    .flatMap((some) =>
      stallsOf(
        evidence,
        walk,
        some,
        callsFor(walk, some).filter((call) => call.type === "http"),
      ),
    )
    .filter(({ facts }) => facts.evidence === "usually_quick");
  // Others that end meanwhile cut the provider's silence short, so of two accounts of a stall the larger is kept.
  const told = new Set<TreeSpan>();
  return sort([...ofAll, ...ofBlocks], ({ facts }) => -facts.silentMs * facts.held.count).filter(({ members }) => {
    const isNew = !members.some((span) => told.has(span));
    for (const span of members) told.add(span);
    return isNew;
  });
}

export const sharedStall = defineRule({
  id: "shared_stall",
  kind: "shared_stall",
  quotes: true,
  symptomOf: ["retries"],
  find: (evidence) =>
    evidence.run.walks.flatMap((walk) => {
      // No stall outlasts those that it held.
      if (!walk.resources.some((span) => toMs(lengthOf(span)) >= evidence.enoughMs)) return [];
      const inTurn = new Set(walk.schedule.limits.flatMap((limit) => limit.members));
      const byProvider = group(
        walk.resources.filter((span) => !inTurn.has(span)),
        providerOf,
      );
      return [...byProvider.values()].flatMap((resources) =>
        resources.length < MIN_HELD ? [] : stallsOfProvider(evidence, walk, resources),
      );
    }),
  identity: ({ provider }) => provider,
});

/** A stall would have held what more slots let in too, and a replay knows only of those that it did hold. */
export const slotsDespiteStalls = ({ slots }: Evidence, earlier: Candidate[]): Evidence["slots"] =>
  earlier.some(({ rule, stakeMs }) => rule.id === sharedStall.id && stakeMs > (slots?.savingMs ?? 0) / 2)
    ? undefined
    : slots;
