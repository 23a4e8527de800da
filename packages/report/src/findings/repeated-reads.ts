// One data source, read again by each instance or call of a module.
import { moduleOf } from "@tfwalk/tflog/names";
import { greatest, groups, least, sort, sum } from "d3-array";
import { code, duration, phrase } from "../format/phrase.ts";
import { callsFor, callsOf } from "../measure/totals.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import type { Walk } from "../run/run-tree.ts";
import { addressOf, nameOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { savedIfInstantUs } from "../schedule/changes.ts";
import { type Candidate, type Evidence, isQueueing, replayedAdvice } from "./candidate.ts";
import { describeBusiest, timeOf } from "./wording.ts";

const MIN_READS = 3;
const TRIED = 3;

/** Its address within its module. */
const localOf = (address: string): string => address.slice((moduleOf(address)?.length ?? -1) + 1);

function describe({ run, estimated }: Evidence, walk: Walk, reads: TreeSpan[]): Candidate {
  const first = least(reads, (span) => span.startUs) as TreeSpan;
  const stakeMs = toMs(
    savedIfInstantUs(
      run,
      reads.filter((span) => span !== first),
    ),
  );
  const blocks = new Set(reads.map((span) => nameOf(span).block));
  const { block } = nameOf(first);
  const through =
    blocks.size === 1 ? phrase`each instance of ${code(moduleOf(block) ?? "")}` : phrase`each module that declares it`;
  const each = duration(toMs(sum(reads, lengthOf) / reads.length));
  return {
    kind: "repeated_read",
    stakeMs,
    title: phrase`${code(localOf(block))} was read ${reads.length} times, once for ${through}, which cost ${timeOf(stakeMs, estimated)}`,
    details: [phrase`Each read took ${each} on average.`, ...describeBusiest(callsOf(callsFor(walk, reads)), reads)],
    advice: replayedAdvice(
      stakeMs,
      (saving) =>
        phrase`If they all have the same arguments, read it once outside the module and pass the value in. That would save ${saving}.`,
    ),
    estimated,
    span: greatest(reads, lengthOf),
    members: reads,
    causes: (other) => isQueueing(other) || other.kind === "chain",
  };
}

export function findRepeatedReads(evidence: Evidence): Candidate[] {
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
    .map(({ walk, reads }) => describe(evidence, walk, reads))
    .filter((finding) => finding.stakeMs >= evidence.enoughMs);
}
