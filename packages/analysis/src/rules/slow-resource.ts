// One resource that holds up a critical path.

import { median, sort } from "d3-array";
import { stoppedEarly } from "../measure/predictions.ts";
import { typeOf } from "../measure/totals.ts";
import { lengthOf, overlapUs, toMs } from "../run/intervals.ts";
import type { RunTree, WalkTree } from "../run/run-tree.ts";
import { addressOf, listOf, oneOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { effectUs, floorUs } from "../schedule/what-if.ts";
import { defineRule, type Evidence } from "./rule.ts";
import { resourceOf, verbOf } from "./shared/activity.ts";
import { namesOf } from "./shared/names.ts";
import { resourcePaths } from "./shared/paths.ts";
import { workOf } from "./shared/work.ts";

const RESOURCES_SHOWN = 3;
/** Below this share of the run, one resource is not worth a finding of its own. */
const MIN_SHARE = 0.1;

/** What the plan before it changed in resources of its type, if nothing else is known to have replaced it. */
function changedOf(run: RunTree, span: TreeSpan) {
  const plan = run.walks.findLast((walk) => walk.name === "plan" && walk.span.startUs <= span.startUs);
  if (!plan || textOf(span, "terraform.replace_triggered_by")) return undefined;
  const type = `${textOf(span, "terraform.resource.type")}.`;
  const names = listOf(plan.span, "terraform.changed_attributes").filter((name) => name.startsWith(type));
  return names.length > 0 ? namesOf(names.map((name) => name.slice(type.length))) : undefined;
}

function otherHalfOf(run: RunTree, { resources }: WalkTree, span: TreeSpan) {
  const halves = resources.filter((each) => addressOf(each) === addressOf(span));
  const [destroy, create] = (["delete", "create"] as const).map((action) =>
    halves.find((each) => textOf(each, "terraform.action") === action),
  );
  if (!destroy || !create) return undefined;
  const other = span === destroy ? create : destroy;
  if (oneOf(other)) return undefined;
  return {
    creates: other === create,
    ms: toMs(lengthOf(other)),
    after: other.startUs >= span.endUs,
    changed: changedOf(run, span),
  };
}

/** The work beside it, if that would keep the run from gaining most of its time. */
function rivalsOf(run: RunTree, walk: WalkTree, span: TreeSpan, workUs: number) {
  if (walk.schedule.orderInferred || stoppedEarly(run)) return undefined;
  const savingUs = -effectUs(run, new Map([[span, -workUs]]));
  if (savingUs >= workUs * 0.7) return undefined;
  const peers = walk.resources.filter(
    (each) => each !== span && typeOf(each) === typeOf(span) && overlapUs(each, span) >= lengthOf(span) * 0.8,
  );
  return { peers: namesOf(peers.map(addressOf)), savingMs: savingUs < workUs * 0.05 ? 0 : toMs(savingUs) };
}

function match({ run, estimated, throttledUs }: Evidence, walk: WalkTree, span: TreeSpan, workUs: number) {
  const ms = toMs(lengthOf(span));
  const lostMs = ms - toMs(workUs);
  const lost =
    lostMs >= ms / 10 ? { ms: lostMs, throttled: toMs(throttledUs.get(span) ?? 0) >= lostMs / 2 } : undefined;
  const ownUs = walk.schedule.tasks.find((task) => task.span === span)?.serialUs ?? 0;
  const facts = {
    ...resourceOf(span),
    verb: verbOf(run, span),
    ms,
    lost,
    work: lost ? undefined : workOf(span),
    ownWorkMs: ownUs < lengthOf(span) / 2 ? undefined : toMs(ownUs),
    otherHalf: otherHalfOf(run, walk, span),
    rivals: rivalsOf(run, walk, span, workUs),
  };
  return { facts, stakeMs: toMs(workUs), gainMs: facts.rivals?.savingMs, estimated, span };
}

export const slowResource = defineRule({
  id: "slow_resource",
  kind: "slow_resource",
  quotes: true,
  symptomOf: ["depends_on"],
  sureDespiteOverlap: true,
  find: (evidence) =>
    resourcePaths(evidence).flatMap(({ walk, steps, workUs, isChain }) => {
      if (isChain) return [];
      // Among many that queue, the last to get a slot is on the path by chance, unless it is slower than the rest.
      const { resources, schedule } = walk;
      const queues = resources.length > schedule.parallelism && floorUs(schedule) < schedule.measuredUs * 0.9;
      const usualUs = queues ? (median(resources, lengthOf) ?? 0) : 0;
      const standsOut = (span: TreeSpan) =>
        workUs(span) >= evidence.busyMs * 1000 * MIN_SHARE &&
        Math.abs(lengthOf(span) - usualUs) > usualUs / (evidence.run.coarse ? 3 : 10);
      return sort(steps.filter(standsOut), (span) => -workUs(span))
        .slice(0, RESOURCES_SHOWN)
        .map((span) => match(evidence, walk, span, workUs(span)));
    }),
});
