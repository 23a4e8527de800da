// The waits that a `depends_on` makes, or may make.

import { moduleOf, type ParsedName, parseName, withoutLastKey } from "@tfwalk/log/names";
import { greatest, groups, sort } from "d3-array";
import { isWithin } from "../config/address.ts";
import type { Configuration } from "../config/index.ts";
import type { Source } from "../report-types.ts";
import { lengthOf } from "../run/intervals.ts";
import type { RunTree } from "../run/run-tree.ts";
import { nameOf, printable, type TreeSpan } from "../run/span-tree.ts";
import type { Rewiring } from "../schedule/changes.ts";

/** A block or module call, and what it waits for with no value passed. */
export interface Ordering {
  waiter: string;
  awaited: string[];
  /** The waiter's vertex in the walk where it waited longest. */
  span: TreeSpan;
  /** The argument's own line. Without it, the argument is inferred. */
  source?: Source;
  /** The waiter has instances, so its `count` or `for_each` could be what waits. */
  keyed: boolean;
}

const blockOf = (span: TreeSpan): string => nameOf(span).block;

/** The keys of each module call that has instances. */
function keysOfCalls(run: RunTree): Map<string, Set<string>> {
  const keys = new Map<string, Set<string>>();
  const keyed = run.ofType("vertex").filter(({ name }) => name.includes("["));
  for (const inside of new Set(keyed.map((span) => moduleOf(nameOf(span).address)))) {
    for (let call = inside; call; call = moduleOf(call)) {
      const key = call.slice(withoutLastKey(call).length);
      const { block } = parseName(call);
      if (key) keys.set(block, (keys.get(block) ?? new Set<string>()).add(key));
    }
  }
  return keys;
}

/** A module's opening refers to nothing but its `depends_on`, `count` and `for_each`. */
function inferredTargets(span: TreeSpan, keys: Map<string, Set<string>>): string[] {
  const own = keys.get(blockOf(span));
  // `for_each = module.a` waits just as `depends_on = [module.a]` does, and gives the keys of that module.
  const isForEachOver = (block: string) =>
    own && [...own].every((key) => key.includes('"') && keys.get(block)?.has(key));
  const others = span.after.filter((earlier) => {
    const { role, block, provider, destroys } = nameOf(earlier);
    if (role === "module_close") return !isForEachOver(block);
    const isAround = role === "module_open" && isWithin(blockOf(span), block);
    return !own && !isAround && !provider && !destroys;
  });
  return others.map(blockOf);
}

/** Those that waited longest come first. */
export function findOrderings(run: RunTree, configuration?: Configuration): Ordering[] {
  const keys = keysOfCalls(run);
  const mayWait = ({ role, destroys }: ParsedName) =>
    !destroys && (configuration ? role !== "module_close" : role === "module_open");
  const waits = run.walks.flatMap((walk) =>
    walk.spans
      .filter((span) => span.after.length > 0 && mayWait(nameOf(span)))
      .map((span) => ({ span, waitedUs: span.startUs - walk.span.startUs })),
  );
  const byBlock = groups(
    sort(waits, ({ waitedUs }) => -waitedUs),
    ({ span }) => blockOf(span),
  );
  return byBlock.flatMap(([waiter, each]) => {
    const spans = each.map(({ span }) => span);
    const common = { waiter, span: spans[0] as TreeSpan, keyed: keys.has(waiter) };
    if (!configuration) {
      const awaited = [...new Set(spans.flatMap((span) => inferredTargets(span, keys)))];
      return awaited.length > 0 ? { ...common, awaited } : [];
    }
    const argument = configuration.dependsOn(waiter);
    if (!argument || argument.source.downloaded) return [];
    const waitedFor = (target: string) => spans.some((span) => span.after.some((e) => isWithin(blockOf(e), target)));
    const awaited = argument.targets.filter(waitedFor);
    const { file, line } = argument.source;
    return awaited.length > 0 ? { ...common, awaited, source: { file: printable(file), line } } : [];
  });
}

/** Each pair costs a search of the configuration. */
const LONGEST_CHECKED = 24;

/** The references between the longest resources of each walk, which hold whatever becomes of a `depends_on`. */
export function impliedEdges(run: RunTree, configuration: Configuration): Rewiring["implied"] {
  const known = new Map<string, boolean>();
  const refers = (later: string, earlier: string) => {
    const key = `${later} ${earlier}`;
    if (!known.has(key))
      known.set(key, ["reference", "both", "unknown"].includes(configuration.whyWaits(later, earlier).by));
    return known.get(key);
  };
  return run.walks.flatMap(({ resources }) => {
    const blocks = groups(
      sort(resources, (span) => -lengthOf(span)),
      blockOf,
    ).slice(0, LONGEST_CHECKED);
    return blocks.flatMap(([earlier, instances]) => {
      const last = greatest(instances, (span) => span.endUs) as TreeSpan;
      return blocks.flatMap(([later, spans]) => {
        const following = spans.filter((span) => span !== last && span.startUs >= last.endUs);
        return following.length > 0 && later !== earlier && refers(later, earlier)
          ? following.map((span): [TreeSpan, TreeSpan] => [last, span])
          : [];
      });
    });
  });
}

export function without(orderings: Pick<Ordering, "waiter" | "awaited">[], implied?: Rewiring["implied"]): Rewiring {
  const targets = new Map(orderings.map(({ waiter, awaited }) => [waiter, awaited]));
  const goes = (earlier: TreeSpan, later: TreeSpan) =>
    nameOf(later).role !== "module_close" &&
    (targets.get(blockOf(later))?.some((target) => isWithin(blockOf(earlier), target)) ?? false);
  return { goes, implied };
}
