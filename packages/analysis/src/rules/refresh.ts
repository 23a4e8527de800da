// A plan that spends its time on many resources of one type.

import { greatest, groups, sort, sum } from "d3-array";
import { canSkipRefresh, importShareOf, refreshShareOf, savedWithoutRefreshMs } from "../measure/refreshes.ts";
import type { SlotAdvice } from "../measure/slots.ts";
import { callsFor, callsOf, typeOf } from "../measure/totals.ts";
import { readsOnly } from "../measure/wall-time.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import { DEFAULT_PARALLELISM, type WalkTree } from "../run/run-tree.ts";
import { nameOf, type TreeSpan } from "../run/span-tree.ts";
import { savedIfInstantUs } from "../schedule/changes.ts";
import { advise, type Candidate, defineRule, type Evidence } from "./rule.ts";
import { busiestIn } from "./shared/work.ts";
import { slotsDespiteStalls } from "./shared-stall.ts";

const MANY = 10;
const TYPES_TRIED = 3;

function match({ run, estimated }: Evidence, walk: WalkTree, members: TreeSpan[], slots: SlotAdvice) {
  const longest = greatest(members, lengthOf) as TreeSpan;
  const [type, { isData }] = [typeOf(longest) ?? "", nameOf(longest)];
  const inside = callsFor(walk, members);
  const rpcs = inside.filter((span) => span.type === "rpc");
  const wholeUs = sum(members, lengthOf);
  // One slow resource among them, or Terraform's own work, is another finding.
  const isOwnWork = sum(members, (span) => run.costsUs.get(span) ?? lengthOf(span)) < wholeUs / 2;
  if (isOwnWork || (lengthOf(longest) > coveredUs(members) / 2 && lengthOf(longest) > (wholeUs / members.length) * 2))
    return [];

  const blocks = groups(members, (span) => nameOf(span).block).map(([, instances]) => instances);
  const heaviestBlock = greatest(blocks, (instances) => sum(instances, lengthOf)) ?? members;
  const refreshShare = refreshShareOf(rpcs, members);
  const isImport = importShareOf(rpcs, members) >= 0.5;
  const mostlyIn = isImport
    ? "import"
    : isData
      ? "read"
      : rpcs.length === 0
        ? "unknown"
        : refreshShare >= 0.5
          ? "refresh"
          : "plan";
  const skipping =
    mostlyIn === "refresh" && canSkipRefresh(run) ? advise("skip_refresh", savedWithoutRefreshMs(run)) : undefined;
  return {
    facts: {
      type,
      resources: members.length,
      mostlyIn,
      meanMs: toMs(wholeUs / members.length),
      slots: run.parallelism,
      busiest: busiestIn(callsOf(inside), members),
      advised: slots,
      refreshMs: skipping?.savingMs,
    } as const,
    stakeMs: toMs(savedIfInstantUs(run, members)),
    advice: slots ? advise("raise_parallelism", slots.savingMs) : skipping,
    estimated,
    span: greatest(heaviestBlock, lengthOf),
    members,
    explains: () => run.parallelism >= DEFAULT_PARALLELISM,
  };
}

function find(evidence: Evidence, earlier: Candidate[]) {
  const explained = new Set(earlier.flatMap((finding) => finding.members ?? []));
  const batches = evidence.run.walks.filter(readsOnly).flatMap((walk) =>
    groups(
      walk.resources.filter((span) => !explained.has(span)),
      (span) => `${nameOf(span).isData} ${typeOf(span)}`,
    ).map(([, members]) => ({ walk, members })),
  );
  return sort(
    batches.filter(({ members }) => members.length >= MANY && toMs(coveredUs(members)) >= evidence.enoughMs),
    ({ members }) => -sum(members, lengthOf),
  )
    .slice(0, TYPES_TRIED)
    .flatMap(({ walk, members }, index) =>
      match(evidence, walk, members, index === 0 ? slotsDespiteStalls(evidence, earlier) : undefined),
    );
}

export const refresh = defineRule({
  id: "refresh",
  kind: "refresh",
  symptomOf: ["depends_on", "queueing", "retries"],
  find,
  identity: ({ type }) => type,
});
