// The resources on a critical path: one that holds it up, or a chain in which none does alone.
import { greatest, median, sort, sum } from "d3-array";
import { code, duration, percent, phrase, roughly } from "../format/phrase.ts";
import type { Measures } from "../measure/measures.ts";
import { stoppedEarly } from "../measure/predictions.ts";
import type { Finding } from "../report-types.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import { placeOf } from "../run/run-tree.ts";
import { addressOf, isResource, isUnfinished, outcomeOf, type TreeSpan } from "../run/span-tree.ts";
import { effectUs } from "../schedule/what-if.ts";
import { explainWork, timeOf, verbOf } from "./wording.ts";

const MIN_CHAIN = 3;
const RESOURCES_SHOWN = 3;
/** Below this share of the run, one resource is not worth a finding of its own. */
const MIN_SHARE = 0.1;

export function findSlowWork(measures: Measures): Finding[] {
  const { paths, throttledUs, durationMs, wallTimeMs } = measures;
  const enoughUs = (durationMs - wallTimeMs.approval) * 1000 * MIN_SHARE;
  const workUs = (span: TreeSpan) => lengthOf(span) - (throttledUs.get(span) ?? 0);
  const findings: Finding[] = [];
  for (const [walk, path] of paths) {
    // What hung or failed has a finding already.
    const chain = path.filter((span) => isResource(span) && !isUnfinished(span) && outcomeOf(span) !== "error");
    const chainUs = sum(chain, workUs);
    const longest = greatest(chain, workUs);
    if (longest && chain.length >= MIN_CHAIN && workUs(longest) < chainUs / 2) {
      findings.push(longChain(measures, chain, longest, chainUs));
      continue;
    }
    // Among many that queue, the last to get a slot is on the path by chance, unless it is slower than the rest.
    const usualUs = walk.resources.length > measures.run.parallelism ? (median(walk.resources, lengthOf) ?? 0) : 0;
    const standsOut = (span: TreeSpan) =>
      workUs(span) >= enoughUs && Math.abs(lengthOf(span) - usualUs) > usualUs / (measures.run.coarse ? 3 : 10);
    const slow = sort(chain.filter(standsOut), (span) => -workUs(span));
    findings.push(...slow.slice(0, RESOURCES_SHOWN).map((span) => slowResource(measures, span, workUs(span))));
  }
  return findings;
}

function slowResource({ run, durationMs, estimated }: Measures, span: TreeSpan, workUs: number): Finding {
  const tookMs = toMs(lengthOf(span));
  const share = `${percent(tookMs, durationMs)} of the run`;
  const throttledMs = tookMs - toMs(workUs);
  const details =
    throttledMs >= tookMs / 10 ? [phrase`Throttling took ${duration(throttledMs)} of that.`] : explainWork(span);
  const savingUs = -effectUs(run, new Map([[span, -workUs]]));
  const hasEdges = !run.walks.some((walk) => walk.schedule.orderInferred && walk.resources.includes(span));
  if (hasEdges && !stoppedEarly(run) && savingUs < workUs * 0.7) {
    const saving = savingUs < workUs * 0.05 ? "nothing" : `only ${roughly(toMs(savingUs))}`;
    details.push(phrase`Other work runs beside it, so speeding up this alone would save ${saving}.`);
  }
  return {
    kind: "slow_resource",
    stakeMs: toMs(workUs),
    title: phrase`${code(addressOf(span))} took ${timeOf(tookMs, estimated)} to ${verbOf(run, span).to}, ${share}`,
    details,
    estimated,
    span: placeOf(run, span),
  };
}

function longChain({ run, estimated }: Measures, chain: TreeSpan[], longest: TreeSpan, chainUs: number): Finding {
  const [first, last] = [chain[0], chain.at(-1)].map((span) => code(addressOf(span as TreeSpan)));
  const longestTime = timeOf(toMs(lengthOf(longest)), estimated);
  return {
    kind: "chain",
    stakeMs: toMs(chainUs),
    title: phrase`A chain of ${chain.length} resources, each waiting on the one before, took ${timeOf(toMs(chainUs), estimated)}`,
    details: [
      phrase`It runs from ${first ?? ""} to ${last ?? ""}; ${code(addressOf(longest))} is the longest, at ${longestTime}.`,
      ...explainWork(longest),
    ],
    estimated,
    span: placeOf(run, longest),
  };
}
