// API calls that were throttled, or that failed. Polling is neither: each of its calls is answered.

import { bisector, greatest, sum } from "d3-array";
import { type Loss, lostByOwner, totalRetries } from "../measure/retries.ts";
import { coveredUs, type Interval, lengthOf, merge, overlapUs, toMs } from "../run/intervals.ts";
import type { RunTree } from "../run/run-tree.ts";
import { addressOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { effectUs } from "../schedule/what-if.ts";
import { advise, defineRule, type Evidence, onlyOne } from "./rule.ts";
import { namesOf } from "./shared/names.ts";
import { answersOf } from "./shared/work.ts";

const beganBy = bisector((each: Interval) => each.startUs).right;

/** The log may not say which of several resources made a call. Those whose time was mostly its retries were held by it. */
function openThroughout(run: RunTree, losses: Loss[]): TreeSpan[] {
  const providers = new Set(losses.map(({ call }) => textOf(call, "terraform.provider")));
  const lost = merge(losses);
  return run.walks
    .flatMap((walk) => walk.resources)
    .filter((span) => providers.has(textOf(span, "terraform.provider")))
    .filter((span) => {
      const around = lost[beganBy(lost, (span.startUs + span.endUs) / 2) - 1];
      return around && overlapUs(around, span) >= lengthOf(span) * 0.8;
    });
}

function match({ run, critical, estimated }: Evidence, losses: Loss[], throttled: boolean) {
  const worst = greatest(losses, lengthOf);
  if (!worst) return [];
  const lostUs = lostByOwner(losses);
  const onPathUs = sum(lostUs, ([owner, us]) => (critical.has(owner) ? us : 0));
  const savingUs = -effectUs(run, new Map([...lostUs].map(([owner, us]) => [owner, -us])));
  // A call that is tied to no resource is on no known path; at worst the whole walk waited for it.
  const loose = losses.filter((loss) => !loss.owner);
  const looseUs = coveredUs(loose);
  const stakeMs = toMs(Math.min(coveredUs(losses), Math.max(onPathUs, savingUs) + looseUs));
  const { retries, lostMs, operations } = totalRetries(losses);
  const hit = greatest(lostUs, ([, us]) => us)?.[0];
  const host = textOf(worst.call, "server.address");
  return {
    facts: {
      throttled,
      failed: losses.some(({ attempt }) => attempt !== undefined),
      calls: throttled ? losses.length : retries,
      lostMs,
      operations: namesOf(operations.map(({ name }) => name)),
      answers: throttled ? undefined : answersOf(losses),
      resources: lostUs.size,
      worst: addressOf(hit ?? worst.call),
      resourceType: textOf(worst.call, "terraform.resource.type"),
      // Only an API that names its operations is known to limit each apart.
      host: operations[0]?.name.includes(" ") ? host : undefined,
      atMost: looseUs > 0,
    },
    stakeMs,
    advice: throttled ? advise("raise_rate_limit", stakeMs) : undefined,
    estimated: estimated || looseUs > 0,
    span: hit ?? worst.call,
    affected: new Set([...lostUs.keys(), ...openThroughout(run, loose)]),
  };
}

export const retries = defineRule({
  id: "retries",
  kind: "retries",
  sureDespiteOverlap: true,
  find(evidence) {
    // The findings on the state and on installing speak for their own requests.
    const losses = evidence.losses.filter(({ call }) => call.parent?.type !== "step");
    return [true, false].flatMap((throttled) =>
      match(
        evidence,
        losses.filter((loss) => loss.throttled === throttled),
        throttled,
      ),
    );
  },
  identity: onlyOne,
  causeName: ({ worst }) => worst,
});
