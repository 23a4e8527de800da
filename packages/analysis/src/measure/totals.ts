import { max, rollup, rollups, sort, sum } from "d3-array";
import type { ProviderTotal, RunReport, Total } from "../report-types.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import { once } from "../run/once.ts";
import { type RunTree, spanRefOf, type WalkTree } from "../run/run-tree.ts";
import { addressOf, oneOf, ownerOf, type TreeSpan, textOf } from "../run/span-tree.ts";

export const SLOWEST_KEPT = 20;

export const typeOf = (span: TreeSpan) => textOf(span, "terraform.resource.type");
export const resourcesOf = once((run: RunTree): TreeSpan[] =>
  run.walks.filter((walk) => walk.name !== "validate" && walk.name !== "input").flatMap((walk) => walk.resources),
);
export const callsOf = (spans: readonly TreeSpan[]): TreeSpan[] => spans.filter((span) => span.type === "http");
export const initsOf = (run: RunTree): TreeSpan[] => run.ofType("provider_init");

/** To 0.11 one process serves every walk, and its later inits only configure it again. */
export const countLaunches = (inits: TreeSpan[]): number =>
  inits.filter(
    ({ children }) =>
      children.length === 0 || children.some((each) => textOf(each, "terraform.provider.phase") === "launch"),
  ).length;

export const providerOf = (span: TreeSpan): string => textOf(span, "terraform.provider") ?? "unknown";

const countAddresses = (spans: TreeSpan[]): number => new Set(spans.map(addressOf)).size;

const timesOf = (spans: TreeSpan[]) => ({
  totalMs: toMs(sum(spans, lengthOf)),
  maxMs: toMs(max(spans, lengthOf) ?? 0),
});

/** Longest first. Spans with no key are left out. */
export function totalBy(
  spans: TreeSpan[],
  keyOf: (span: TreeSpan) => string | undefined,
  count = (members: TreeSpan[]) => members.length,
): Total[] {
  const totals = rollups(spans, (members) => ({ count: count(members), ...timesOf(members) }), keyOf);
  const named = totals.flatMap(([name, total]) => (name === undefined ? [] : [{ name, ...total }]));
  return sort(named, (total) => -total.totalMs);
}

export function findSlowest(run: RunTree): RunReport["slowest"] {
  const resources = resourcesOf(run);
  const walkOf = new Map(run.walks.flatMap((walk) => walk.resources.map((span) => [span, walk.name])));
  const moduleOf = (span: TreeSpan) => textOf(span, "terraform.module") ?? "(root)";
  return {
    resources: sort(
      resources.filter((span) => toMs(lengthOf(span)) > 0),
      (span) => -lengthOf(span),
    )
      .slice(0, SLOWEST_KEPT)
      .map((span) => ({
        ...spanRefOf(run, span),
        walk: walkOf.get(span) as string,
        action: textOf(span, "terraform.action"),
        oneOf: oneOf(span),
        durationMs: toMs(lengthOf(span)),
      })),
    types: totalBy(resources, typeOf, countAddresses).slice(0, SLOWEST_KEPT),
    modules: totalBy(resources, moduleOf, countAddresses).slice(0, SLOWEST_KEPT),
    operations: totalBy(run.ofType("http"), (call) => call.name).slice(0, SLOWEST_KEPT),
  };
}

export function totalProviders(run: RunTree): ProviderTotal[] {
  const describe = (inits: TreeSpan[]) => {
    const phases = rollup(
      inits.flatMap((init) => init.children).filter((child) => child.type === "provider_phase"),
      (spans) => toMs(sum(spans, lengthOf)),
      (span) => textOf(span, "terraform.provider.phase") ?? span.name,
    );
    const version = inits.map((init) => textOf(init, "terraform.provider.version")).find(Boolean);
    return { version, count: countLaunches(inits), ...timesOf(inits), phasesMs: Object.fromEntries(phases) };
  };
  const providers = rollups(initsOf(run), describe, providerOf).map(([name, total]) => ({ name, ...total }));
  return sort(providers, (provider) => -provider.totalMs);
}

/** The provider and API calls of some resources of one type, with those of that type that the log ties to none. */
export function callsFor({ spans }: WalkTree, members: TreeSpan[]): TreeSpan[] {
  const own = new Set(members);
  const type = members[0] && typeOf(members[0]);
  return spans.filter((span) => {
    if (span.type !== "rpc" && span.type !== "http") return false;
    const owner = ownerOf(span);
    return owner ? own.has(owner) : typeOf(span) === type;
  });
}
