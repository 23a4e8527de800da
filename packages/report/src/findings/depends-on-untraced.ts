import type { DependsOn, Wait } from "@tfwalk/config";
import { parseName } from "@tfwalk/tflog/names";
import { max, sum } from "d3-array";
import { code, duration, phrase, some } from "../format/phrase.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import { isResource, nameOf } from "../run/span-tree.ts";
import { boundedAdvice, type Candidate, type Evidence } from "./candidate.ts";
import { asSource } from "./source.ts";
import { wordRemoval } from "./wording.ts";

/** Each pair of its steps costs a search of the configuration. */
const LONGEST_PATH = 24;

const isCall = (address: string): boolean => parseName(address).role === "module_open";

const isOrderOnly = ({ by, dependsOn }: Wait): boolean =>
  by === "depends_on" && dependsOn.every(({ address, source }) => isCall(address) && !source.downloaded);

/** Below trace level there is no graph to replay, but the configuration tells why each step of a path waited. */
export function findWithoutGraph({ paths, configuration }: Evidence): Candidate[] {
  if (!configuration) return [];
  return [...paths.values()].flatMap((path): Candidate[] => {
    const chain = path.filter(isResource);
    if (chain.length > LONGEST_PATH) return [];
    const blocks = chain.map((span) => nameOf(span).block);
    const waitsOf = (later: number) =>
      blocks.slice(0, later).map((earlier) => configuration.whyWaits(blocks[later] as string, earlier));
    // When each would have ended had it waited only for those that it needs, or may need.
    const endsUs: number[] = [];
    const named = new Map<string, DependsOn>();
    for (const [index, span] of chain.entries()) {
      const waits = waitsOf(index);
      const last = waits.at(-1);
      if (last && isOrderOnly(last)) for (const each of last.dependsOn) named.set(each.address, each);
      // With no chain in the configuration it queued, and would again.
      const kept = waits.map((wait, earlier) => (isOrderOnly(wait) ? 0 : (endsUs[earlier] as number)));
      endsUs.push((max(kept) ?? 0) + lengthOf(span));
    }
    const [first] = named.values();
    if (!first) return [];
    const stakeMs = toMs(sum(chain, lengthOf) - (max(endsUs) ?? 0));
    const waiters = [...named.keys()];
    return [
      {
        kind: "depends_on",
        stakeMs,
        title: phrase`${code("depends_on")} holds back ${some(waiters)}, which costs up to ${duration(stakeMs)}`,
        details: [phrase`The order is inferred, as the log has no graph; ${code("TF_LOG=trace")} would settle it.`],
        advice: boundedAdvice(stakeMs, (saving) => wordRemoval(waiters.length, saving)),
        estimated: true,
        span: chain.at(-1),
        source: asSource(first.source),
        causes: ({ span }) => span !== undefined && chain.includes(span),
      },
    ];
  });
}
