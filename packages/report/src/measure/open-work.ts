import { greatest, sort } from "d3-array";
import type { OpenItem } from "../report-types.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import { placeOf, type RunTree } from "../run/run-tree.ts";
import {
  addressOf,
  descendants,
  isUnfinished,
  kindOf,
  listOf,
  numberOf,
  outcomeOf,
  type TreeSpan,
} from "../run/span-tree.ts";

export const isCall = (span: TreeSpan): boolean => span.type === "http" || span.type === "rpc";

/** What was being worked on when the log ended, longest first. A vertex that only waited for others is left out. */
export function findOpen(run: RunTree): TreeSpan[] {
  const open = run.spans.filter((span) => {
    if (!isUnfinished(span)) return false;
    if (span.type === "vertex") return !span.children.some((child) => child.type === "vertex") && lengthOf(span) > 0;
    return span.type !== "walk" && (span.parent?.type === "run" || (span.parent?.type === "walk" && !isCall(span)));
  });
  return sort(open, (span) => -lengthOf(span));
}

/** The resources that were skipped, or never begun, because of this vertex. */
function blockedBy(run: RunTree, span: TreeSpan): Pick<OpenItem, "blocked" | "blockedCount"> {
  const blockedCount = numberOf(span, "terraform.blocked.count");
  if (blockedCount !== undefined) return { blockedCount, blocked: listOf(span, "terraform.blocked") };
  const reached = new Set(run.walks.flatMap((walk) => walk.schedule.tasks.filter((task) => task.span === span)));
  for (const task of reached) for (const later of task.next) reached.add(later);
  const skipped = [...reached]
    .map((task) => task.span)
    .filter((later) => kindOf(later) === "resource" && outcomeOf(later) === "skipped");
  return { blockedCount: skipped.length, blocked: skipped.slice(0, 10).map(addressOf) };
}

export function describeOpen(run: RunTree, span: TreeSpan): OpenItem {
  const call = greatest(descendants(span).filter(isCall), (each) => each.startUs);
  const lastCall = call && {
    ...placeOf(run, call),
    open: isUnfinished(call),
    status: numberOf(call, "http.response.status_code"),
  };
  return { ...placeOf(run, span), durationMs: toMs(lengthOf(span)), lastCall, ...blockedBy(run, span) };
}
