// What a resource spent its time on, as far as the log shows.

import { isRetry } from "@tfwalk/model";
import { greatest, group, groups, sort, sum } from "d3-array";
import { type Loss, statusOf } from "../../measure/retries.ts";
import { callsOf, providerOf, totalBy, typeOf } from "../../measure/totals.ts";
import { coveredUs, lengthOf, toMs } from "../../run/intervals.ts";
import type { WalkTree } from "../../run/run-tree.ts";
import {
  descendants,
  isInferred,
  isProvisioning,
  isResource,
  kindOf,
  numberOf,
  stepOf,
  type TreeSpan,
  textOf,
  walkOf,
} from "../../run/span-tree.ts";
import { type Names, namesOf, percentOf } from "./names.ts";

export interface Answer {
  status?: number;
  reason?: string;
  error?: string;
}

export type Work = Spent & {
  /** This many of the calls name no resource. They are like its own, and no other of its type was at work. */
  unowned?: number;
};

type Spent =
  | { in: "provisioners"; provisioners: Names; ms: number }
  /** With no `ms`, the log does not tell them from the change itself. */
  | { in: "actions"; types: Names; ms?: number }
  | { in: "calls" | "pages"; operation: string; calls: number; ms: number }
  /** `sameUrl` if the log shows that they were for one URL. `notFound` of them were answered 404. */
  | { in: "polling"; operation: string; calls: number; ms: number; sameUrl?: true; notFound?: number }
  | ({ in: "refusals"; operation: string; calls: number; refused: number } & Answer)
  | { in: "waiter"; polls: number }
  | { in: "unknown"; calls: number; ms: number };

const MIN_POLLS = 3;

export const busiestOf = (calls: TreeSpan[]): TreeSpan[] =>
  greatest(group(calls, (call) => call.name).values(), (alike) => sum(alike, lengthOf)) ?? [];

/** The operation that filled most of some spans' time, if one did. */
export function busiestIn(calls: TreeSpan[], within: TreeSpan[]) {
  const each = busiestOf(calls);
  const [partUs, wholeUs] = [sum(each, lengthOf), sum(within, lengthOf)];
  // Calls that the log ties only to a type may be those of other resources.
  if (!each[0] || partUs < wholeUs / 4 || partUs > wholeUs * 1.1) return undefined;
  const percent = percentOf(Math.min(partUs, wholeUs), wholeUs);
  return { operation: each[0].name, calls: each.length, meanMs: toMs(partUs / each.length), percent };
}

const answerOf = (call: TreeSpan): Answer => ({
  status: statusOf(call),
  reason: textOf(call, "terraform.response.reason"),
  error: textOf(call, "error.type"),
});

const repeatOf = (call: TreeSpan | undefined) => call?.attributes["terraform.request.repeats"];

/** Why one operation was called again and again, if its answers or its URLs say. */
export function repetitionOf(calls: TreeSpan[]): Work | undefined {
  const [first] = calls;
  if (!first || calls.length < MIN_POLLS) return undefined;
  const operation = first.name;
  const isMost = (some: TreeSpan[]) => some.length >= calls.length / 2;
  // A resource that is not there yet, or is gone, is polled for with 404s.
  const refusals = calls.filter((call) => (statusOf(call) ?? 0) >= 400 && statusOf(call) !== 404);
  const refused = greatest(group(refusals, statusOf).values(), (alike) => alike.length) ?? [];
  if (refused[0] && isMost(refusals))
    return { in: "refusals", operation, calls: calls.length, refused: refused.length, ...answerOf(refused[0]) };
  const pages = calls.filter((call, at) => repeatOf(call) === "page" || repeatOf(calls[at + 1]) === "page");
  if (isMost(pages)) return { in: "pages", operation, calls: pages.length, ms: toMs(coveredUs(pages)) };
  if (!calls.slice(1).every((call) => repeatOf(call) === "url" || isRetry(call))) return undefined;
  const notFound = calls.filter((call) => statusOf(call) === 404).length || undefined;
  return { in: "polling", operation, calls: calls.length, ms: toMs(coveredUs(calls)), sameUrl: true, notFound };
}

export function workOf(span: TreeSpan): Work | undefined {
  const inside = descendants(span);
  const wholeUs = lengthOf(span);
  const provisioners = inside.filter(isProvisioning);
  if (provisioners.length > 0 && coveredUs(provisioners) >= wholeUs / 4) {
    const names = new Set(provisioners.flatMap((step) => (stepOf(step) === "provisioner" ? step.name : [])));
    return { in: "provisioners", provisioners: namesOf(names), ms: toMs(coveredUs(provisioners)) };
  }

  if (span.attributes["terraform.triggers_actions"]) {
    const actions = span.children.filter((child) => textOf(child, "rpc.method") === "InvokeAction");
    const types = namesOf(new Set(actions.flatMap((action) => typeOf(action) ?? [])));
    if (coveredUs(actions) >= wholeUs / 4) return { in: "actions", types, ms: toMs(coveredUs(actions)) };
    if (actions.length === 0 && isInferred(span)) return { in: "actions", types };
  }

  const own = callsOf(inside);
  const walk = walkOf(span);
  const beside = (walk ? descendants(walk) : []).filter((other) => other !== span && overlaps(other, span));
  const providers = new Set(own.map(providerOf));
  const loose = callsOf(beside).filter(
    (call) => call.parent === walk && call.startUs >= span.startUs && providers.has(providerOf(call)),
  );
  const hasTwin = beside.some((other) => isResource(other) && typeOf(other) === typeOf(span));
  const names = new Set(own.map(({ name }) => name));
  const alike = new Set(hasTwin ? [] : loose.filter(({ name }) => names.has(name)));
  const work = workAmong(
    span,
    sort([...own, ...alike], ({ startUs }) => startUs),
  );
  // Any call that has no owner may be its own.
  if (work?.in === "unknown" && loose.length > 0) return undefined;
  const unowned = [...alike].filter(({ name }) => work && "operation" in work && name === work.operation).length;
  return work && unowned > 0 ? { ...work, unowned } : work;
}

const overlaps = (a: TreeSpan, b: TreeSpan): boolean => a.startUs < b.endUs && b.startUs < a.endUs;

function workAmong(span: TreeSpan, calls: TreeSpan[]): Work | undefined {
  const wholeUs = lengthOf(span);
  const busiest = busiestOf(calls);
  if (busiest[0] && coveredUs(calls) >= wholeUs / 2)
    return (
      repetitionOf(busiest) ?? {
        in: "calls",
        operation: busiest[0].name,
        calls: busiest.length,
        ms: toMs(coveredUs(busiest)),
      }
    );

  const spreadUs = (each: TreeSpan[]) => (each.at(-1) as TreeSpan).endUs - (each[0] as TreeSpan).startUs;
  const polled = greatest(
    groups(calls, (call) => call.name).filter(([, each]) => each.length >= MIN_POLLS && spreadUs(each) >= wholeUs / 2),
    ([, each]) => each.length,
  );
  const ms = toMs(coveredUs(calls));
  if (polled) {
    const [operation, each] = polled;
    return repetitionOf(each) ?? { in: "polling", operation, calls: each.length, ms };
  }
  const polls = numberOf(span, "terraform.polls") ?? 0;
  if (polls >= MIN_POLLS) return { in: "waiter", polls };
  // Some clients log that they make a call, and never that it is over.
  return calls.length > 0 && !calls.some(isInferred) ? { in: "unknown", calls: calls.length, ms } : undefined;
}

/** How the attempt that cost most was answered, among those that were answered alike. */
export function answersOf(losses: Loss[]) {
  const keyOf = ({ attempt, call }: Loss) => `${call.name} ${attempt && statusOf(attempt)}`;
  const [, alike = []] = greatest(groups(losses, keyOf), ([, each]) => sum(each, lengthOf)) ?? [];
  const { attempt, call } = alike[0] as Loss;
  return {
    operation: call.name,
    attempts: alike.length,
    line: (attempt ?? call).line,
    logged: attempt !== undefined,
    ...(attempt && answerOf(attempt)),
  };
}

export const lockAttemptsOf = (step: TreeSpan): number =>
  callsOf(step.children).filter(({ name }, _, [first]) => name === first?.name).length;

/** What used a walk's slots. */
export function loadOf({ name, resources, spans }: WalkTree) {
  const providers = spans.filter((span) => kindOf(span) === "provider");
  const [inProvidersUs, inResourcesUs] = [sum(providers, lengthOf), sum(resources, lengthOf)];
  const share = (us: number) => percentOf(us, inProvidersUs + inResourcesUs);
  const [type] = totalBy(resources, typeOf);
  return {
    walk: name,
    resources: resources.length,
    providers: inProvidersUs > inResourcesUs ? { count: providers.length, percent: share(inProvidersUs) } : undefined,
    type: type && { name: type.name, count: type.count, totalMs: type.totalMs, percent: share(type.totalMs * 1000) },
  };
}
