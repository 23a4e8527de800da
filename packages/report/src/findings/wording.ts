// Sentences about one span, which several findings share.
import { greatest, groups, sum } from "d3-array";
import { code, counted, duration, type Phrase, phrase, roughly, some } from "../format/phrase.ts";
import { describeOpen } from "../measure/open-work.ts";
import { callsOf } from "../measure/totals.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import type { RunTree } from "../run/run-tree.ts";
import { descendants, isResource, numberOf, stepOf, type TreeSpan, textOf } from "../run/span-tree.ts";

export const timeOf = (ms: number, estimated: boolean): string => (estimated ? roughly(ms) : duration(ms));

const VERBS = new Map([
  ["create", { to: "create", being: "creating" }],
  ["update", { to: "update", being: "updating" }],
  ["delete", { to: "destroy", being: "destroying" }],
  ["read", { to: "read", being: "reading" }],
]);

export function verbOf(run: RunTree, span: TreeSpan): { to: string; being: string } {
  const walk = run.walks.find((each) => each.resources.includes(span))?.name;
  const known = VERBS.get(textOf(span, "terraform.action") ?? "");
  if (known && (walk === "apply" || walk === "destroy" || known.to === "read")) return known;
  if (walk === "apply") return { to: "apply", being: "applying" };
  if (walk === "destroy") return { to: "destroy", being: "destroying" };
  if (walk === "validate") return { to: "validate", being: "validating" };
  return isResource(span) ? { to: "refresh and plan", being: "planning" } : { to: "evaluate", being: "evaluating" };
}

const MIN_POLLS = 3;

/** Old versions bracket a resource's provisioners together, as one eval node. */
const isProvisioning = (span: TreeSpan): boolean =>
  stepOf(span) === "provisioner" || span.name === "EvalApplyProvisioners";

/** What a resource spent its time on, as far as the log shows. */
export function explainWork(span: TreeSpan): Phrase[] {
  const inside = descendants(span);
  const wholeUs = lengthOf(span);
  const provisioners = inside.filter(isProvisioning);
  if (provisioners.length > 0 && coveredUs(provisioners) >= wholeUs / 4) {
    const names = new Set(provisioners.flatMap((step) => (stepOf(step) === "provisioner" ? step.name : [])));
    const where = names.size > 0 ? some([...names]) : "its provisioners";
    return [phrase`${duration(toMs(coveredUs(provisioners)))} of that was in ${where}.`];
  }

  const calls = callsOf(inside);
  const byOperation = groups(calls, (call) => call.name);
  const inCallsUs = coveredUs(calls);
  const busiest = greatest(byOperation, ([, each]) => sum(each, lengthOf));
  if (busiest && inCallsUs >= wholeUs / 2) {
    const [name, each] = busiest;
    return [phrase`${counted(each.length, "call")} of ${code(name)} took ${duration(toMs(coveredUs(each)))} of that.`];
  }

  const spreadUs = (each: TreeSpan[]) => (each.at(-1) as TreeSpan).endUs - (each[0] as TreeSpan).startUs;
  const polled = greatest(
    byOperation.filter(([, each]) => each.length >= MIN_POLLS && spreadUs(each) >= wholeUs / 2),
    ([, each]) => each.length,
  );
  const inCalls = duration(toMs(inCallsUs));
  if (polled) {
    const [name, each] = polled;
    return [
      phrase`The provider called ${code(name)} ${each.length} times while it waited; API calls took only ${inCalls}.`,
    ];
  }
  const polls = numberOf(span, "terraform.polls") ?? 0;
  if (polls >= MIN_POLLS) return [phrase`The provider polled ${polls} times, waiting for it to reach a state.`];
  return calls.length > 0 ? [phrase`Its ${counted(calls.length, "API call")} took only ${inCalls} of that.`] : [];
}

/** Its last call, and what waited behind it. */
export function explainStop(run: RunTree, span: TreeSpan): Phrase[] {
  const { lastCall, blocked, blockedCount } = describeOpen(run, span);
  const sentences: Phrase[] = [];
  if (lastCall && (lastCall.open || !span.children.some(isProvisioning))) {
    const answer = lastCall.open ? ", which never returned" : lastCall.status ? `, answered ${lastCall.status}` : "";
    sentences.push(phrase`Its last call was ${code(lastCall.name)} (line ${lastCall.line})${answer}.`);
  }
  if (blockedCount > 0) sentences.push(phrase`Behind it waited ${some(blocked, blockedCount)}.`);
  return sentences;
}
