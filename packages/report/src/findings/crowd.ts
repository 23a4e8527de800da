// A log without edges takes each resource to have waited for the last to end. In a queue, it waited for its slot.
import { isBuiltInProvider } from "@tfwalk/tflog/names";
import { greatest, pairs, sum } from "d3-array";
import { code, counted, phrase } from "../format/phrase.ts";
import { providerOf } from "../measure/totals.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import type { Walk } from "../run/run-tree.ts";
import { addressOf, nameOf, type TreeSpan } from "../run/span-tree.ts";
import { boundedAdvice, type Candidate, type Evidence } from "./candidate.ts";
import { describeLoad } from "./slots.ts";
import { tookOfRun } from "./wording.ts";

/** Each costs a search of the configuration. */
const LINKS_CHECKED = 24;

/** Whether most links of a guessed chain cannot be dependencies. No instance depends on another of its block. */
export function isQueue({ run, configuration }: Evidence, walk: Walk, chain: TreeSpan[]): boolean {
  if (!walk.schedule.orderInferred || walk.resources.length <= run.parallelism) return false;
  const links = pairs(chain).slice(0, LINKS_CHECKED);
  const unrelated = links.filter(([earlier, later]) =>
    nameOf(earlier).block === nameOf(later).block
      ? addressOf(earlier) !== addressOf(later)
      : configuration?.whyWaits(nameOf(later).block, nameOf(earlier).block).by === "neither",
  );
  return unrelated.length > links.length / 2;
}

export function describeCrowd(evidence: Evidence, walk: Walk, chain: TreeSpan[]): Candidate {
  const { run, losses } = evidence;
  const stakeMs = toMs(coveredUs(chain));
  const longest = greatest(walk.resources, lengthOf) as TreeSpan;
  const builtIn = walk.resources.filter((span) => isBuiltInProvider(providerOf(span)) && !nameOf(span).isData);
  const isOwnWork = sum(builtIn, lengthOf) > sum(walk.resources, lengthOf) / 2;
  const mayHelp = !isOwnWork && !losses.some(({ throttled }) => throttled);
  const crowd = `${counted(walk.resources.length, "resource")} through ${counted(run.parallelism, "slot")}`;
  const ownWork = phrase`These call no API, so unless they have provisioners the time is Terraform's own, most likely in saving the state after each.`;
  return {
    kind: "queueing",
    stakeMs,
    title: phrase`Getting ${crowd} ${tookOfRun(evidence, stakeMs, true)}`,
    details: [describeLoad(walk), ...(isOwnWork ? [ownWork] : [])],
    advice: boundedAdvice(
      mayHelp ? stakeMs - toMs(lengthOf(longest)) : 0,
      (saving) =>
        phrase`If the API allows it, a higher ${code("-parallelism")} saves ${saving}. A log at ${code("TF_LOG=trace")} would tell how high.`,
    ),
    estimated: true,
    span: greatest(chain, lengthOf),
  };
}
