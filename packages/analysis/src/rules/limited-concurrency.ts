// Resources that were open together but took turns, so that more slots would save nothing.

import { RUNS_PROGRAMS } from "@tfwalk/model";
import { greatest, sum } from "d3-array";
import { refreshShareOf, savedWithoutRefreshMs } from "../measure/refreshes.ts";
import { callsFor, providerOf, typeOf } from "../measure/totals.ts";
import { coveredUs, lengthOf, mostOpen, toMs } from "../run/intervals.ts";
import type { WalkTree } from "../run/run-tree.ts";
import { descendants, isProvisioning, nameOf, type TreeSpan } from "../run/span-tree.ts";
import { savedIfInstantUs, savedIfLiftedUs } from "../schedule/changes.ts";
import { type ConcurrencyLimit, callsOfProvider } from "../schedule/concurrency.ts";
import { advise, defineRule, type Evidence } from "./rule.ts";
import { namesOf } from "./shared/names.ts";

/** Where the members waited: in their provisioners or programs, for answers, or in the provider before it asked. */
function waitedIn(walk: WalkTree, members: TreeSpan[], longest: TreeSpan) {
  const halfUs = sum(members, lengthOf) / 2;
  if (sum(members.flatMap(descendants).filter(isProvisioning), lengthOf) >= halfUs) return "provisioners";
  if (providerOf(longest) === RUNS_PROGRAMS) return "programs";
  const calls = callsOfProvider(walk.spans, longest);
  if (calls.length < members.length / 2) return "unknown";
  return sum(calls, lengthOf) >= halfUs ? "api" : "provider";
}

function match({ run, estimated }: Evidence, walk: WalkTree, limit: ConcurrencyLimit) {
  const { members, evidence, beatUs, atOnce, doubtful } = limit;
  const longest = greatest(members, lengthOf) as TreeSpan;
  const stakeMs = toMs(walk.schedule.orderInferred ? coveredUs(members) : savedIfInstantUs(run, members));
  return {
    facts: {
      provider: providerOf(longest),
      types: namesOf(new Set(members.map((span) => typeOf(span) ?? nameOf(span).block))),
      resources: members.length,
      isData: members.every((span) => nameOf(span).isData),
      evidence,
      doubtful,
      // A slot may be handed on just before the end of its resource is logged.
      open: mostOpen(members.map(({ startUs, endUs }) => ({ startUs, endUs: Math.max(startUs, endUs - beatUs / 2) }))),
      atOnce,
      beatMs: toMs(beatUs),
      liftedSavingMs: toMs(savedIfLiftedUs(run, limit)),
      waitedIn: waitedIn(walk, members, longest),
    } as const,
    stakeMs,
    advice:
      refreshShareOf(callsFor(walk, members), members) >= 0.9
        ? advise("skip_refresh", savedWithoutRefreshMs(run))
        : undefined,
    estimated,
    span: longest,
    members,
    affected: new Set([walk.span, ...members]),
    measuredBy: evidence === "load" ? ["processor"] : [],
  };
}

export const limitedConcurrency = defineRule({
  id: "limited_concurrency",
  kind: "limited_concurrency",
  quotes: true,
  symptomOf: ["depends_on", "repeated_read", "retries"],
  find: (evidence) =>
    evidence.run.walks.flatMap((walk) => walk.schedule.limits.map((limit) => match(evidence, walk, limit))),
  identity: ({ provider }) => provider,
});
