// What refreshing costs a run, which is what `-refresh=false` would spare it.
import { group, sum } from "d3-array";
import { lengthOf, toMs } from "../run/intervals.ts";
import { once } from "../run/once.ts";
import type { RunTree } from "../run/run-tree.ts";
import { nameOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { effectUs } from "../schedule/what-if.ts";
import { typeOf } from "./totals.ts";
import { readsOnly } from "./wall-time.ts";

export const isRefresh = (call: TreeSpan): boolean => call.type === "rpc" && call.name === "ReadResource";

/** Other commands have no such flag, and in these modes it is refused, ignored or given already. */
export const canSkipRefresh = ({ span }: RunTree): boolean =>
  ["plan", "apply", "destroy"].includes(textOf(span, "terraform.command") ?? "plan") &&
  !/saved plan|-refresh/.test(textOf(span, "terraform.mode") ?? "");

export const importShareOf = (calls: TreeSpan[], members: TreeSpan[]): number =>
  Math.min(1, calls.filter(({ name }) => name === "ImportResourceState").length / members.length);

/** Of the members' time, what `-refresh=false` would spare them. An import is read whatever that says. */
export const refreshShareOf = (calls: TreeSpan[], members: TreeSpan[]): number =>
  Math.min(1, sum(calls.filter(isRefresh), lengthOf) / (sum(members, lengthOf) || 1)) *
  (1 - importShareOf(calls, members));

/** It is one change for every type, so it is priced for all of them at once, and each finding gets that price. */
export const savedWithoutRefreshMs = once((run: RunTree) => toMs(-effectUs(run, refreshesSparedUs(run))));

function refreshesSparedUs(run: RunTree): Map<TreeSpan, number> {
  const changesUs = new Map<TreeSpan, number>();
  for (const { resources, spans } of run.walks.filter(readsOnly)) {
    const calls = group(
      spans.filter((span) => span.type === "rpc"),
      (call) => typeOf(call) ?? (call.parent && typeOf(call.parent)),
    );
    const managed = resources.filter((span) => !nameOf(span).isData);
    for (const [type, members] of group(managed, typeOf)) {
      const share = refreshShareOf(calls.get(type) ?? [], members);
      for (const span of members) changesUs.set(span, -lengthOf(span) * share);
    }
  }
  return changesUs;
}
