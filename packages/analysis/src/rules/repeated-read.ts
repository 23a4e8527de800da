// One data source, read again by each instance or call of a module.
import { moduleOf } from "@tfwalk/log/names";
import { greatest, groups, least, min, sort, sum } from "d3-array";
import { callsFor, callsOf } from "../measure/totals.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import type { WalkTree } from "../run/run-tree.ts";
import { addressOf, nameOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { savedIfInstantUs } from "../schedule/changes.ts";
import { advise, defineRule, type Evidence } from "./rule.ts";
import { busiestIn } from "./shared/work.ts";

const MIN_READS = 3;
const TRIED = 3;

/** Its address within its module. */
const localOf = (address: string): string => address.slice((moduleOf(address)?.length ?? -1) + 1);

function match({ run, estimated }: Evidence, walk: WalkTree, reads: TreeSpan[]) {
  const first = least(reads, (span) => span.startUs) as TreeSpan;
  const span = greatest(reads, lengthOf) as TreeSpan;
  const stakeMs = toMs(
    savedIfInstantUs(
      run,
      reads.filter((read) => read !== first),
    ),
  );
  const { block } = nameOf(span);
  const facts = {
    block,
    dataSource: localOf(block),
    module: reads.every((read) => nameOf(read).block === block) ? moduleOf(block) : undefined,
    reads: reads.length,
    meanMs: toMs(sum(reads, lengthOf) / reads.length),
    busiest: busiestIn(callsOf(callsFor(walk, reads)), reads),
  };
  // Of several calls of one module, the same one in every run.
  const subject = min(reads, (read) => nameOf(read).block);
  return { facts, stakeMs, advice: advise("read_once", stakeMs, subject), estimated, span, members: reads };
}

function find(evidence: Evidence) {
  const repeats = evidence.run.walks.flatMap((walk) => {
    const reads = walk.resources.filter((span) => nameOf(span).isData && moduleOf(addressOf(span)));
    // Separate calls of one module share its file.
    const keyOf = (span: TreeSpan) => `${localOf(addressOf(span))} ${textOf(span, "code.file.path")}`;
    return groups(reads, keyOf).map(([, each]) => ({ walk, reads: each }));
  });
  const costly = repeats.filter(
    ({ reads }) => reads.length >= MIN_READS && toMs(coveredUs(reads)) >= evidence.enoughMs,
  );
  // Reads that each take their module's own key are of different things.
  const differ = (reads: TreeSpan[]) =>
    [...new Set(reads.map((span) => nameOf(span).block))].every((block) =>
      evidence.configuration?.takesModuleKey(block),
    );
  return sort(
    costly.filter(({ reads }) => !differ(reads)),
    ({ reads }) => -sum(reads, lengthOf),
  )
    .slice(0, TRIED)
    .map(({ walk, reads }) => match(evidence, walk, reads));
}

export const repeatedRead = defineRule({
  id: "repeated_read",
  kind: "repeated_read",
  find,
  identity: ({ dataSource }) => dataSource,
  causeName: ({ block }) => block,
});
