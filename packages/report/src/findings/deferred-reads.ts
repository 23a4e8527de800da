// A data source whose read was put off until the apply, so that all that uses it was planned with unknown values.
import { changesResources } from "@tfwalk/model";
import { greatest, groups, sum } from "d3-array";
import { code, duration, phrase, some } from "../format/phrase.ts";
import { findOrderings, isWithin } from "../measure/orderings.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import type { Walk } from "../run/run-tree.ts";
import { addressOf, isResource, nameOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { savedIfInstantUs } from "../schedule/changes.ts";
import { boundedAdvice, type Candidate, type Evidence, isQueueing } from "./candidate.ts";
import { asSource } from "./source.ts";

const TRIED = 20;

const actionOf = (span: TreeSpan) => textOf(span, "terraform.action");

/** The resources after a read that existed already, and that were updated or replaced. */
function changedAfter(apply: Walk, block: string): { members: TreeSpan[]; replaced: boolean } {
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

function describe(
  evidence: Evidence,
  read: TreeSpan,
  { members, replaced }: ReturnType<typeof changedAfter>,
): Candidate {
  const { run, configuration, estimated } = evidence;
  const { block } = nameOf(read);
  const ordering = findOrderings(run, configuration).find(({ waiter }) => isWithin(block, waiter));
  const argument = configuration?.dependsOn(block);
  const stakeMs = toMs(savedIfInstantUs(run, members));
  const names = [...new Set(members.toSorted((a, b) => lengthOf(b) - lengthOf(a)).map(addressOf))];
  let why = phrase`It has a ${code("depends_on")}, or refers directly to a resource, with changes pending.`;
  if (configuration && !argument) why = phrase`It refers directly to a resource with changes pending.`;
  if (ordering) {
    const inferred = configuration ? "" : " (inferred from its wait)";
    why = phrase`${code(ordering.waiter)} has a ${code("depends_on")}${inferred} on ${some(ordering.awaited)}, and a dependency had changes pending.`;
  }
  const remedy = ordering
    ? phrase`If the read does not need those changes, take it out from under the ${code("depends_on")}`
    : phrase`If the read does not need those changes, drop any ${code("depends_on")}, and refer to the resource through a local`;
  const own = new Set<TreeSpan | undefined>(members);
  return {
    kind: "deferred_read",
    stakeMs,
    title: phrase`${code(block)} was deferred until apply, which may be why ${some(names, names.length, 1)} ${names.length > 1 ? "were" : "was"} ${replaced ? "replaced" : "updated"}, taking ${duration(toMs(coveredUs(members)))}`,
    details: [
      why,
      phrase`So its values were unknown in the plan. If the plan shows ${code("(known after apply)")} for what changes there, this is the cause; the log does not say.`,
    ],
    advice: boundedAdvice(
      stakeMs,
      (saving) => phrase`${remedy}, so that it is read in the plan. That saves ${saving}.`,
    ),
    estimated: estimated || !configuration,
    span: read,
    source: ordering?.source ?? (argument && asSource(argument.source)),
    causes: (other) => own.has(other.span) || other.kind === "depends_on" || isQueueing(other),
  };
}

export function findDeferredReads(evidence: Evidence): Candidate[] {
  const { run } = evidence;
  const apply = run.walks.findLast((walk) => changesResources(walk.name));
  const deferred = run.spans.filter((span) => textOf(span, "terraform.deferred") === "dependency");
  if (!apply) return [];
  const effects = groups(deferred, (span) => nameOf(span).block)
    .slice(0, TRIED)
    .map(([block, [read]]) => ({ read: read as TreeSpan, changed: changedAfter(apply, block) }));
  const worst = greatest(effects, ({ changed }) => sum(changed.members, lengthOf));
  return worst && worst.changed.members.length > 0 ? [describe(evidence, worst.read, worst.changed)] : [];
}
