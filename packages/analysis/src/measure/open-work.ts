import { greatest, sort } from "d3-array";
import type { OpenItem } from "../report-types.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import { type RunTree, spanRefOf, stepsOf } from "../run/run-tree.ts";
import {
  addressOf,
  descendants,
  isInferred,
  isResource,
  isUnfinished,
  kindOf,
  listOf,
  numberOf,
  outcomeOf,
  stepOf,
  type TreeSpan,
  textOf,
} from "../run/span-tree.ts";
import { failed } from "./retries.ts";
import { callsOf, typeOf } from "./totals.ts";

const isCall = (span: TreeSpan): boolean => span.type === "http" || span.type === "rpc";

/** An attempt that got no answer is over once another follows it. */
function isGivenUp(call: TreeSpan, lastOfName: Map<string, TreeSpan>): boolean {
  const last = lastOfName.get(call.name);
  return call.type === "http" && last !== undefined && last !== call && last.startUs >= call.endUs;
}

/** Longer than clients pause before they try again. */
const LONGEST_PAUSE_US = 60e6;

/** Below trace level a provider's start or call seems to end with its last line, even if that was a request. */
function stillCalling(run: RunTree): TreeSpan[] {
  const isAsking = (span: TreeSpan): boolean => {
    const last = greatest(callsOf([span, ...descendants(span)]), (call) => call.startUs);
    if (!last || !textOf(last, "terraform.provider")) return false;
    return isUnfinished(last) || (failed(last) && run.span.endUs - last.endUs <= LONGEST_PAUSE_US);
  };
  const lastWalk = run.walks.at(-1)?.span ?? run.span;
  const holders = lastWalk.children.filter((span) => span.type === "provider_init" || span.type === "rpc");
  // A call that has no holder counts only if nothing came after it.
  const last = greatest(lastWalk.children, (span) => span.startUs);
  return [...holders, ...(last?.type === "http" ? [last] : [])].filter(isAsking);
}

/** A test's own vertex holds its walks through a `run` block. */
const holdsWork = ({ children }: TreeSpan): boolean =>
  children.some(
    (child) =>
      child.type === "vertex" ||
      child.type === "walk" ||
      (stepOf(child) === "test_run" && descendants(child).some((each) => isResource(each) && isUnfinished(each))),
  );

/** What was being worked on when the log ended, longest first. What only waited for others is left out. */
export function findOpen(run: RunTree): TreeSpan[] {
  const unfinished = run.spans.filter(isUnfinished);
  const calls = unfinished.some(isCall) ? run.spans.filter(isCall) : [];
  const lastOfName = new Map(calls.map((call) => [call.name, call]));
  const installs = stepsOf(run, "module_install").length > 0;
  const succeeded = textOf(run.span, "terraform.result") === "success";
  const open = unfinished.filter((span) => {
    if (span.type === "walk" || holdsWork(span)) return false;
    if (span.type === "vertex") return !installs && (lengthOf(span) > 0 || isResource(span));
    if (isCall(span) && (succeeded || isGivenUp(span, lastOfName))) return false;
    // A call in a walk is some open resource's, if the log names any.
    const inWalk = span.parent?.type === "walk" && (!isCall(span) || !run.traced);
    return span.parent?.type === "run" || inWalk;
  });
  if (open.length === 0 && textOf(run.span, "terraform.result") === "incomplete") open.push(...stillCalling(run));
  const named = open.some(isResource);
  // One that had only just begun, or never had a slot, is news only if nothing else was open.
  const lasted = open.some((span) => lengthOf(span) > 0);
  return sort(
    open.filter((span) => (isCall(span) ? !named : !lasted || span.type !== "vertex" || lengthOf(span) > 0)),
    // The resources that are open beside a save only wait for it.
    (span) => stepOf(span) !== "state_save",
    (span) => -lengthOf(span),
  );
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

/** The last call that a span holds, where the end of the log recorded none: the span failed, or was cut off before. */
function lastCallIn(run: RunTree, span: TreeSpan): OpenItem["lastCall"] {
  const call = greatest(descendants(span).filter(isCall).toReversed(), (each) => each.startUs);
  // Runs that earlier releases stored have no record, and a call that lies beside a resource may be its own.
  const mayBeOwn = (other: TreeSpan) => other.type === "rpc" && isUnfinished(other) && typeOf(other) === typeOf(span);
  if (!call || (isUnfinished(span) && !isUnfinished(call) && span.parent?.children.some(mayBeOwn))) return undefined;
  const guessed = run.traced && [call, call.parent].some((each) => each?.type === "rpc" && isInferred(each));
  const status = numberOf(call, "http.response.status_code");
  return { ...spanRefOf(run, call), open: isUnfinished(call), status, inferred: guessed || undefined };
}

function lastCallOf(run: RunTree, span: TreeSpan): OpenItem["lastCall"] {
  const open = span.attributes["terraform.last_call.open"];
  if (open === undefined) return lastCallIn(run, span);
  const name = textOf(span, "terraform.last_call.name");
  if (name === undefined) return undefined;
  const line = numberOf(span, "terraform.last_call.line") ?? span.line;
  const call = run.spans.find((each) => each.line === line && each.name === name);
  return {
    ...spanRefOf(run, call ?? { ...span, name, line, attributes: {} }),
    open,
    status: call && numberOf(call, "http.response.status_code"),
    inferred: span.attributes["terraform.last_call.inferred"],
  };
}

export const describeOpen = (run: RunTree, span: TreeSpan): OpenItem => ({
  ...spanRefOf(run, span),
  durationMs: toMs(lengthOf(span)),
  lastCall: lastCallOf(run, span),
  ...blockedBy(run, span),
});
