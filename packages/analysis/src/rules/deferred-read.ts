// A data source whose read was put off until the apply, so that all that uses it was planned with unknown values.

import { changesResources } from "@tfwalk/model";
import { greatest, groups, sort, sum } from "d3-array";
import { isWithin } from "../config/address.ts";
import { findOrderings } from "../measure/orderings.ts";
import { asSource } from "../measure/source.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import type { WalkTree } from "../run/run-tree.ts";
import { addressOf, isResource, nameOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { savedIfInstantUs } from "../schedule/changes.ts";
import { advise, defineRule, type Evidence, onlyOne } from "./rule.ts";
import { namesOf } from "./shared/names.ts";

const TRIED = 20;

const actionOf = (span: TreeSpan) => textOf(span, "terraform.action");

/** The resources after a read that existed already, and that were updated or replaced. */
function changedAfter(apply: WalkTree, block: string): { members: TreeSpan[]; replaced: boolean } {
  const reached = new Set(apply.schedule.tasks.filter(({ span }) => nameOf(span).block === block));
  // No value passes through the close of a module.
  for (const { next } of reached)
    for (const task of next) if (nameOf(task.span).role !== "module_close") reached.add(task);
  const following = [...reached].map(({ span }) => span).filter(isResource);
  const created = new Set(following.filter((span) => actionOf(span) === "create").map(addressOf));
  const destroyed = apply.resources.filter((span) => actionOf(span) === "delete" && created.has(addressOf(span)));
  const replaced = new Set(destroyed.map(addressOf));
  const changed = following.filter((span) => actionOf(span) === "update" || replaced.has(addressOf(span)));
  const members = [...new Set([...changed, ...destroyed])];
  const longest = greatest(members, lengthOf);
  return { members, replaced: longest !== undefined && replaced.has(addressOf(longest)) };
}

function match(evidence: Evidence, read: TreeSpan, { members, replaced }: ReturnType<typeof changedAfter>) {
  const { run, configuration, estimated } = evidence;
  const { block } = nameOf(read);
  const ordering = findOrderings(run, configuration).find(({ waiter }) => isWithin(block, waiter));
  const argument = configuration?.dependsOn(block);
  const stakeMs = toMs(savedIfInstantUs(run, members));
  return {
    facts: {
      block,
      changed: namesOf(new Set(sort(members, (span) => -lengthOf(span)).map(addressOf))),
      replaced,
      changedMs: toMs(coveredUs(members)),
      dependsOn: ordering && { waiter: ordering.waiter, awaited: namesOf(ordering.awaited), inferred: !configuration },
      refersDirectly: configuration && !ordering && !argument ? true : undefined,
    },
    stakeMs,
    advice: advise("read_in_plan", stakeMs, ordering?.waiter ?? block),
    estimated: estimated || !configuration,
    span: read,
    source: ordering?.source ?? (argument && asSource(argument.source)),
    affected: new Set(members),
  };
}

function find(evidence: Evidence) {
  const { run } = evidence;
  const apply = run.walks.findLast((walk) => changesResources(walk.name));
  if (!apply) return [];
  const deferred = run.ofType("vertex").filter((span) => textOf(span, "terraform.deferred") === "dependency");
  const effects = groups(deferred, (span) => nameOf(span).block)
    .slice(0, TRIED)
    .map(([block, [read]]) => ({ read: read as TreeSpan, changed: changedAfter(apply, block) }));
  const worst = greatest(effects, ({ changed }) => sum(changed.members, lengthOf));
  return worst && worst.changed.members.length > 0 ? [match(evidence, worst.read, worst.changed)] : [];
}

export const deferredRead = defineRule({
  id: "deferred_read",
  kind: "deferred_read",
  find,
  identity: onlyOne,
  causeName: ({ block }) => block,
});
