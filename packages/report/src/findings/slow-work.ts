// The resources on a critical path: one that holds it up, or a chain in which none does alone.
import { greatest, median, sort, sum } from "d3-array";
import { code, duration, type Phrase, percent, phrase, roughly, some } from "../format/phrase.ts";
import type { Measures } from "../measure/measures.ts";
import { stoppedEarly } from "../measure/predictions.ts";
import { lostByOwner } from "../measure/retries.ts";
import { typeOf } from "../measure/totals.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import type { Walk } from "../run/run-tree.ts";
import { addressOf, isResource, isUnfinished, oneOf, outcomeOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { effectUs, floorUs } from "../schedule/what-if.ts";
import type { Candidate, Evidence } from "./candidate.ts";
import { describeCrowd, isQueue } from "./crowd.ts";
import { explainWork, nameResource, timeOf, verbOf } from "./wording.ts";

const MIN_CHAIN = 3;
const RESOURCES_SHOWN = 3;
/** Below this share of the run, one resource is not worth a finding of its own. */
const MIN_SHARE = 0.1;

export function findSlowWork(measures: Evidence): Candidate[] {
  const { paths, losses, busyMs } = measures;
  const lostUs = lostByOwner(losses);
  const enoughUs = busyMs * 1000 * MIN_SHARE;
  const workUs = (span: TreeSpan) => lengthOf(span) - (lostUs.get(span) ?? 0);
  const findings: Candidate[] = [];
  for (const [walk, path] of paths) {
    // What hung or failed has a finding already.
    const chain = path.filter((span) => isResource(span) && !isUnfinished(span) && outcomeOf(span) !== "error");
    const chainUs = sum(chain, workUs);
    const longest = greatest(chain, workUs);
    if (longest && chain.length >= MIN_CHAIN && workUs(longest) < chainUs / 2) {
      findings.push(
        isQueue(measures, walk, chain)
          ? describeCrowd(measures, walk, chain)
          : longChain(measures, walk, chain, longest, chainUs),
      );
      continue;
    }
    // Among many that queue, the last to get a slot is on the path by chance, unless it is slower than the rest.
    const { resources, schedule } = walk;
    const queues = resources.length > schedule.parallelism && floorUs(schedule) < schedule.measuredUs * 0.9;
    const usualUs = queues ? (median(resources, lengthOf) ?? 0) : 0;
    const standsOut = (span: TreeSpan) =>
      workUs(span) >= enoughUs && Math.abs(lengthOf(span) - usualUs) > usualUs / (measures.run.coarse ? 3 : 10);
    const slow = sort(chain.filter(standsOut), (span) => -workUs(span));
    findings.push(...slow.slice(0, RESOURCES_SHOWN).map((span) => slowResource(measures, walk, span, workUs(span))));
  }
  return findings;
}

function describeOwnWork({ schedule }: Walk, span: TreeSpan): Phrase[] {
  const ownUs = schedule.tasks.find((task) => task.span === span)?.serialUs ?? 0;
  if (ownUs < lengthOf(span) / 2) return [];
  return [phrase`${duration(toMs(ownUs))} of that was Terraform's own work, such as evaluating its arguments.`];
}

function describeReplacement({ resources }: Walk, span: TreeSpan): Phrase[] {
  const actionOf = (each: TreeSpan) => textOf(each, "terraform.action");
  const halves = resources.filter((each) => addressOf(each) === addressOf(span));
  const [destroy, create] = (["delete", "create"] as const).map((action) =>
    halves.find((each) => actionOf(each) === action),
  );
  if (!destroy || !create) return [];
  const other = span === destroy ? create : destroy;
  const doing = span === destroy ? "creating the new one" : "destroying the old one";
  const order = other.startUs >= span.endUs ? "after" : "before";
  return [phrase`It was being replaced: ${doing} took ${duration(toMs(lengthOf(other)))} ${order} that.`];
}

function describeRivals({ run }: Measures, walk: Walk, span: TreeSpan, workUs: number): Phrase[] {
  if (walk.schedule.orderInferred || stoppedEarly(run)) return [];
  const savingUs = -effectUs(run, new Map([[span, -workUs]]));
  if (savingUs >= workUs * 0.7) return [];
  const saving = savingUs < workUs * 0.05 ? "nothing" : `only ${roughly(toMs(savingUs))}`;
  const peers = walk.resources.filter(
    (each) =>
      each !== span &&
      typeOf(each) === typeOf(span) &&
      Math.min(each.endUs, span.endUs) - Math.max(each.startUs, span.startUs) >= lengthOf(span) * 0.8,
  );
  const beside =
    peers.length > 0
      ? phrase`${some(peers.map(addressOf), peers.length, 1)} ran beside it for about as long`
      : "Other work runs beside it";
  return [phrase`${beside}, so speeding up this alone would save ${saving}.`];
}

function slowResource(measures: Measures, walk: Walk, span: TreeSpan, workUs: number): Candidate {
  const { run, durationMs, estimated, throttledUs } = measures;
  const tookMs = toMs(lengthOf(span));
  const lostMs = tookMs - toMs(workUs);
  const loss = toMs(throttledUs.get(span) ?? 0) >= lostMs / 2 ? "Throttling" : "Failed calls";
  const took = `took ${timeOf(tookMs, estimated)} to ${verbOf(run, span).to}, ${percent(tookMs, durationMs)} of the run`;
  const addresses = oneOf(span);
  const details = [
    ...(addresses ? [phrase`Below ${code("TF_LOG=trace")}, the log does not say which of them ended when.`] : []),
    ...(lostMs >= tookMs / 10 ? [phrase`${loss} took ${duration(lostMs)} of that.`] : explainWork(span)),
    ...describeOwnWork(walk, span),
    ...describeReplacement(walk, span),
    ...describeRivals(measures, walk, span, workUs),
  ];
  const title = addresses ? phrase`One of these ${took}: ${some(addresses)}` : phrase`${code(addressOf(span))} ${took}`;
  return { kind: "slow_resource", stakeMs: toMs(workUs), title, details, estimated, span };
}

function longChain(
  { estimated }: Measures,
  walk: Walk,
  chain: TreeSpan[],
  longest: TreeSpan,
  chainUs: number,
): Candidate {
  const [first, last] = [chain[0], chain.at(-1)].map((span) => code(addressOf(span as TreeSpan)));
  const link = walk.schedule.orderInferred ? "starting after" : "waiting on";
  const longestTime = timeOf(toMs(lengthOf(longest)), estimated);
  return {
    kind: "chain",
    stakeMs: toMs(chainUs),
    title: phrase`A chain of ${chain.length} resources, each ${link} the one before, took ${timeOf(toMs(chainUs), estimated)}`,
    details: [
      phrase`It runs from ${first ?? ""} to ${last ?? ""}; ${nameResource(longest)} is the longest, at ${longestTime}.`,
      ...explainWork(longest),
    ],
    estimated,
    span: longest,
  };
}
