import { clip } from "@tfwalk/model/phrase";
import { flatGroup, greatest, groups, max, median, sort, sum } from "d3-array";
import { keyOf } from "../diff/findings.ts";
import { blockOf, blocksWithHiddenKeys } from "../diff/hidden-keys.ts";
import { noiseOf } from "../diff/noise.ts";
import { type Measures, measure } from "../measure/measures.ts";
import { lacksEdges } from "../measure/predictions.ts";
import { adviseParallelism } from "../measure/slots.ts";
import { sourceOf } from "../measure/source.ts";
import { resourcesOf, totalProviders, typeOf } from "../measure/totals.ts";
import { samplesOf, usageOf } from "../measure/usage.ts";
import type { Usage } from "../report-types.ts";
import { findAll } from "../rules/find.ts";
import { ruleOf } from "../rules/rules.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import { once } from "../run/once.ts";
import type { RunTree } from "../run/run-tree.ts";
import { addressOf, isResource, nameOf, ownerOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { savedIfInstantUs } from "../schedule/changes.ts";
import { floorUs } from "../schedule/what-if.ts";
import { activityOf, REFRESH, UNTOLD } from "./activity.ts";
import { byBlock } from "./by-block.ts";
import { changesOf } from "./changes.ts";
import {
  type Item,
  type Items,
  PROFILE_VERSION,
  type ProfileFinding,
  type ProfileUsage,
  type RunProfile,
} from "./profile-types.ts";
import type { Sides } from "./sides.ts";
import { slacksUs, wallSharesUs } from "./wall-shares.ts";

/** With names clipped, these bound a profile. A usual one has 2 to 6 kB, and some 80 bytes for each change that it keeps. */
const KEPT = { resources: 20, types: 30, operations: 10, providers: 20, findings: 12 };
/** A resource or an operation that is quicker explains nothing, and its type tells what is usual for it. */
const LEAST_MS = 100;
/** Of the resources, and of the types. */
const REPLAYED = 5;

/** Half of the room is first for those that the run waited for. In the rest, one block's instances do not keep others out. */
function keep(items: Item[], most: number, leastMs = 0): Items {
  const ranked = sort(items, (item) => -(item.totalMs + item.wallMs));
  const awaited = sort(
    ranked.filter((item) => item.wallMs >= LEAST_MS),
    (item) => -item.wallMs,
  ).slice(0, most / 2);
  const fewOfEach = new Set(groups(ranked, ({ name }) => blockOf(name)).flatMap(([, same]) => same.slice(0, most / 4)));
  const top = new Set(
    [...new Set([...awaited, ...ranked.filter((item) => fewOfEach.has(item)), ...ranked])]
      .filter((item) => item.totalMs >= leastMs)
      .slice(0, most),
  );
  return {
    top: ranked.filter((item) => top.has(item)),
    cutMs: max(ranked, (item) => (top.has(item) ? undefined : item.totalMs)),
  };
}

const costUsOf = (run: RunTree, span: TreeSpan): number => run.costsUs.get(span) ?? lengthOf(span);
const noiseIn = ({ busyMs, run }: Measures): number => noiseOf(busyMs, run.coarse);

/** A figure that takes a pass over the graph is worked out when it is read: a diff reads those of what changed. */
function itemsOf(measures: Measures, listedResources: TreeSpan[]) {
  const { run, critical } = measures;
  const shares = wallSharesUs(measures);
  const shareUs = (span: TreeSpan) => shares.get(span) ?? (critical.has(span) ? lengthOf(span) : 0);
  const costUs = (span: TreeSpan) => costUsOf(run, span);
  // A backend's requests count as reading and saving the state.
  const calls = run.ofType("http").filter((call) => !textOf(call, "terraform.backend"));
  const walkOf = new Map<TreeSpan, string>();
  for (const { name, resources } of run.walks) for (const span of resources) walkOf.set(span, name);
  const activity = (span: TreeSpan) => activityOf(walkOf.get(span), textOf(span, "terraform.action"));
  const countOf = (wanted: (activity: string) => boolean) =>
    new Set(
      resourcesOf(run)
        .filter((span) => wanted(activity(span)))
        .map((span) => clip(addressOf(span))),
    ).size;
  const common = (name: string, spans: TreeSpan[]) => ({
    name: clip(name),
    provider: textOf(spans[0] as TreeSpan, "terraform.provider"),
    totalMs: toMs(sum(spans, costUs)),
  });
  const gainMsOf = once((spans: TreeSpan[]) => toMs(savedIfInstantUs(run, spans)));
  const grouped = (
    resources: TreeSpan[],
    keyOf: (span: TreeSpan) => string,
    more: (spans: TreeSpan[], first: TreeSpan) => Partial<Item>,
  ) => {
    const all = flatGroup(resources, activity, keyOf).map(([activity, name, spans]) => {
      return { activity, name, spans, wallMs: toMs(sum(spans, shareUs)) };
    });
    return sort(all, ({ wallMs }) => -wallMs).map(({ name, spans, activity, wallMs }, rank) => {
      const longest = greatest(spans, costUs) as TreeSpan;
      return {
        ...common(name, spans),
        activity,
        wallMs,
        isData: spans.every((span) => nameOf(span).isData) || undefined,
        count: new Set(spans.map(addressOf)).size,
        longestMs: toMs(costUs(longest)),
        get slackMs() {
          return toMs(slacksUs(run).get(longest) ?? 0);
        },
        get gainMs() {
          return rank < REPLAYED && wallMs >= noiseIn(measures) ? gainMsOf(spans) : undefined;
        },
        ...more(spans, spans[0] as TreeSpan),
      };
    });
  };
  const callsWallUs = (calls: TreeSpan[]) =>
    sum(groups(calls, ownerOf), ([owner, own]) =>
      owner ? (shareUs(owner) * coveredUs(own)) / (lengthOf(owner) || 1) : coveredUs(own),
    );
  return {
    refreshed: countOf((activity) => activity === REFRESH),
    changed: countOf((activity) => ![REFRESH, UNTOLD, "read"].includes(activity)),
    resources: grouped(listedResources, addressOf, (_, first) => ({
      type: typeOf(first),
      source: sourceOf(undefined, first),
    })),
    types: grouped(
      resourcesOf(run),
      (span) => typeOf(span) ?? "",
      (spans) => ({ medianMs: toMs(median(spans, lengthOf) ?? 0) }),
    ),
    operations: groups(calls, (call) => call.name).map(([name, calls]) => ({
      ...common(name, calls),
      count: calls.length,
      wallMs: toMs(callsWallUs(calls)),
    })),
  };
}

const clipped = <Value>(value: Value): Value =>
  JSON.parse(JSON.stringify(value, (_, each) => (typeof each === "string" ? clip(each) : each)));

/** With a lower threshold than a report's, or one that barely crossed that would look new beside other runs. */
function findingsOf(measures: Measures, whole: boolean): ProfileFinding[] {
  const enoughMs = noiseIn(measures) / 2;
  const found = whole
    ? findAll(measures, { enoughMs }, (rule) => rule.causeName !== undefined)
    : findAll(measures, { enoughMs, slots: adviseParallelism(measures) });
  return found.slice(0, KEPT.findings).map((finding) => {
    const { rule, stakeMs, advice, source, facts } = finding;
    const [key, name] = [keyOf(finding), ruleOf(rule)?.causeName?.(facts)];
    const cause = key && name !== undefined ? { key, name } : undefined;
    return clipped({ rule, stakeMs, advice, source, facts, cause });
  });
}

function profileUsage(run: RunTree, { cpuMs, cores, quota, boundMs, peakMemoryBytes }: Usage): ProfileUsage {
  const queued = samplesOf(run).filter(({ waitedUs }) => waitedUs > 0);
  // Of the time in which some thread could run, the share that its threads spent queued.
  const starvedUs = sum(queued, (each) => each.waitedUs * Math.min(1, lengthOf(each) / (each.cpuUs + each.waitedUs)));
  return { cpuMs, cores, quota, boundMs, peakMemoryBytes, starvedMs: queued.length > 0 ? toMs(starvedUs) : undefined };
}

/** With `compared` it is for a diff at once: it has just those resources, every type and operation, and only the findings that name a cause. */
function summarise(measures: Measures, compared?: TreeSpan[]): RunProfile {
  const { run } = measures;
  const whole = compared !== undefined;
  const listed: typeof keep = whole ? (top) => ({ top }) : keep;
  const version = textOf(run.span, "terraform.version");
  const { refreshed, changed, resources, types, operations } = itemsOf(measures, compared ?? resourcesOf(run));
  const blocks = byBlock(resources, blocksWithHiddenKeys(resources.map(({ name }) => name)));
  const usage = usageOf(run);
  const peakOf = (name: string) => usage?.processes.find(({ provider }) => provider === name)?.peakMemoryBytes;
  return {
    version: PROFILE_VERSION,
    core: version && `${textOf(run.span, "terraform.tool") ?? "terraform"} ${version}`,
    parallelism: run.parallelism,
    coarse: run.coarse,
    estimated: measures.estimated,
    partsMs: Object.fromEntries(Object.entries(measures.partsMs).filter(([, ms]) => ms > 0)),
    refreshed,
    changed,
    depth: lacksEdges(run) ? undefined : (max(measures.paths.values(), (path) => path.filter(isResource).length) ?? 0),
    get queuedMs() {
      return toMs(sum(run.walks, ({ schedule }) => schedule.measuredUs - floorUs(schedule)));
    },
    usage: usage && profileUsage(run, usage),
    providers: totalProviders(run)
      .slice(0, KEPT.providers)
      .map(({ name, version, count, totalMs, maxMs }) => ({
        name,
        version,
        launches: count,
        totalMs,
        maxMs,
        peakMemoryBytes: peakOf(name),
      })),
    resources: listed(resources, KEPT.resources, LEAST_MS),
    hiddenBlocks: blocks.length > 0 ? listed(blocks, KEPT.resources) : undefined,
    types: listed(types, KEPT.types),
    operations: listed(operations, KEPT.operations, LEAST_MS),
    findings: findingsOf(measures, whole),
    applied: whole ? undefined : changesOf(run),
  };
}

/** It is plain data, which keeps no hold on the run. */
export const profileOf = (run: RunTree, measures: Measures = measure(run)): RunProfile =>
  structuredClone(summarise(measures));

/** Two runs for a diff. A resource that is quick in both cannot have changed by more than noise, and is left out. */
export function sidesOf(before: Measures, after: Measures, noiseMs: number): Sides {
  const nameOfResource = (span: TreeSpan) => clip(addressOf(span));
  // Instances whose keys are hidden may be compared as one block.
  const hidden = blocksWithHiddenKeys([before, after].flatMap(({ run }) => resourcesOf(run).map(nameOfResource)));
  const keyOf = (span: TreeSpan) => {
    const name = nameOfResource(span);
    return hidden.size > 0 && hidden.has(blockOf(name)) ? blockOf(name) : name;
  };
  // Rounding at most doubles a sum.
  const leastUs = (Math.min(noiseMs, noiseIn(before), noiseIn(after)) * 1000) / 2;
  const slow = new Set<string>();
  for (const { run } of [before, after]) {
    const totalsUs = new Map<string, number>();
    resourcesOf(run).forEach((span) => {
      const key = keyOf(span);
      const totalUs = (totalsUs.get(key) ?? 0) + Math.max(lengthOf(span), costUsOf(run, span));
      totalsUs.set(key, totalUs);
      if (totalUs >= leastUs) slow.add(key);
    });
  }
  const sideOf = (measures: Measures) => [
    summarise(
      measures,
      resourcesOf(measures.run).filter((span) => slow.has(keyOf(span))),
    ),
  ];
  return { before: sideOf(before), after: sideOf(after), noiseMs };
}
