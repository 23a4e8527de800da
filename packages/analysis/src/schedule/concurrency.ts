// Ten resources that are open may be one at work and nine that wait for a lock, a rate limiter or the API. No log says
// so for every provider, but their times do.
import type { SpanEvent } from "@tfwalk/model";
import { group, sum } from "d3-array";
import { coveredUs, lengthOf, mostOpen, sharingOf } from "../run/intervals.ts";
import { isResource, nameOf, outcomeOf, providerKey, type TreeSpan, textOf } from "../run/span-tree.ts";
import { blockOf, loggedQueue, MIN_MEMBERS, signOfLimit } from "./limit-signs.ts";
import type { Sign } from "./sign.ts";
import type { GraphTask } from "./tasks.ts";

/** Resources that took turns at something which the slots do not govern. */
export interface ConcurrencyLimit extends Sign {
  members: TreeSpan[];
  /** The mean time from one to the next. */
  beatUs: number;
}

/** Anything quicker cannot be told from the jitter of a busy machine. */
const MIN_BEAT_US = 30_000;
const MIN_COARSE_BEAT_US = 3_000_000;
const NEARLY_ALL = 0.93;

function limitOn(
  tasks: GraphTask[],
  calls: TreeSpan[],
  lockWaits: SpanEvent[],
  coarse: boolean,
): ConcurrencyLimit | undefined {
  // Waits for Terraform's own work and for its saves are known for what they are.
  if (sum(tasks, (task) => task.parallelUs) < sum(tasks, lengthOf) / 2) return undefined;
  const members = tasks.map((task) => task.span);
  const beatUs = coveredUs(members) / members.length;
  if (beatUs < (coarse ? MIN_COARSE_BEAT_US : MIN_BEAT_US) || mostOpen(members) < 4) return undefined;
  const own = new Set(tasks);
  const isChained = tasks.some((task) => task.after.some((earlier) => own.has(earlier)));
  const sign = loggedQueue(members, lockWaits) ?? signOfLimit(members, calls, isChained);
  return sign && { members, beatUs, ...sign };
}

/**
 * What shares a limit is a provider's resources, or a type's, or a block's. The deletes of replacements are other work,
 * at another time, and would hide the sign of the creates.
 */
const SCOPES = [
  providerKey,
  (span: TreeSpan) => `${nameOf(span).isData} ${textOf(span, "terraform.resource.type")}`,
  (span: TreeSpan) => String(textOf(span, "terraform.action") === "delete"),
  blockOf,
];

export const callsOfProvider = (spans: TreeSpan[], resource: TreeSpan): TreeSpan[] =>
  spans.filter(
    (span) => span.type === "http" && textOf(span, "terraform.provider") === textOf(resource, "terraform.provider"),
  );

/** Moves the time that resources spent taking turns from `parallelUs` to their `turn`, which no replay overlaps. */
export function separateTurns(
  tasks: GraphTask[],
  spans: TreeSpan[],
  lockWaits: SpanEvent[],
  coarse: boolean,
): ConcurrencyLimit[] {
  const calls = spans.filter((span) => span.type === "http");
  const search = (among: GraphTask[], depth: number): [ConcurrencyLimit, GraphTask[]][] => {
    const scope = SCOPES[depth];
    if (!scope || among.length < MIN_MEMBERS) return [];
    return [...group(among, (task) => scope(task.span)).values()].flatMap((some) => {
      const isNew = some.length >= MIN_MEMBERS && (depth === 0 || some.length < among.length);
      const limit = isNew && limitOn(some, callsOfProvider(calls, (some[0] as GraphTask).span), lockWaits, coarse);
      const narrower = search(some, depth + 1);
      // A few bystanders do not spoil the sign, so they are left out where the rest gives it without them.
      const isEnough = ([inner, held]: [ConcurrencyLimit, GraphTask[]]) =>
        !inner.doubtful && sum(held, lengthOf) >= sum(some, lengthOf) * NEARLY_ALL;
      return !limit || narrower.some(isEnough) ? narrower : [[limit, some]];
    });
  };
  const done = tasks.filter(({ span }) => isResource(span) && outcomeOf(span) !== "unfinished" && lengthOf(span) > 0);
  return search(done, 0).map(([limit, held]) => {
    // Where several are served at once, the rest of each one's time is still its own.
    const ownUs = Math.max(0, (limit.aloneUs ?? 0) - limit.beatUs);
    const waits = held.map(({ span }) => ({
      startUs: Math.min(span.startUs + ownUs, span.endUs),
      endUs: span.endUs,
    }));
    const turnsUs = sharingOf(waits)();
    for (const [at, task] of held.entries()) {
      task.turn = { limit, us: Math.max(0, (turnsUs[at] as number) - task.serialUs) };
      task.parallelUs = Math.min(task.parallelUs, ownUs);
    }
    return limit;
  });
}
