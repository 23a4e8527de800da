// What the change in a resource, a type or an API operation did to the wall time. Its own change says little: one off
// the critical path can double and cost nothing, and ten that share the slots cost a tenth of their sum.
import { greatest, group, median, mode, rollup, sum } from "d3-array";
import type { Cause } from "../diff/diff-types.ts";
import { REFRESH, UNTOLD } from "./activity.ts";
import type { Item, RunProfile } from "./profile-types.ts";
import { differ, medianOf, type Sides } from "./sides.ts";

const LISTS = { resource: "resources", type: "types", operation: "operations" } as const;

type Seen = Pick<Item, "totalMs" | "wallMs" | "count" | "longestMs" | "slackMs" | "gainMs"> & { isBound?: boolean };

/** The most that any evidence gives it, as far as its own time changed. `walksMs` is how the walks changed in all. */
function effectOf(before: Seen[], after: Seen[], walksMs: number | undefined): number {
  const sign = Math.sign(medianOf(after, (each) => each.totalMs) - medianOf(before, (each) => each.totalMs));
  const [faster, slower] = sign > 0 ? [before, after] : [after, before];
  const grown = (key: "totalMs" | "wallMs" | "longestMs") =>
    medianOf(slower, (each) => each[key]) - medianOf(faster, (each) => each[key]);
  const hasLongest = [...before, ...after].every((each) => each.longestMs !== undefined);
  const pastSlack = (side: Seen[]) =>
    hasLongest ? grown("longestMs") - (median(side, (each) => each.slackMs) ?? Infinity) : 0;
  const effects = [
    // To undo it in the slower run would gain this.
    Math.min(
      grown("wallMs"),
      medianOf(slower, (each) => each.gainMs),
    ),
    // To make it in the faster run would cost this. Of two that slowed side by side, undoing either gains nothing.
    pastSlack(faster),
    // One that overtakes another takes that one's share too, so a share is believed only as far as the walks changed.
    Math.min(
      Math.max(grown("wallMs"), pastSlack(faster.some((each) => each.slackMs !== undefined) ? faster : slower)),
      walksMs === undefined ? Infinity : sign * walksMs,
    ),
  ];
  return sign * Math.min(grown("totalMs"), Math.max(0, ...effects));
}

/** The earlier runs as they would have been with the later ones' number of resources or calls. */
function scaled(before: Seen[], after: Seen[]): [Seen[], Seen[]] {
  const count = medianOf(after, (each) => each.count);
  const totalOf = (each: Seen) => (each.totalMs / each.count) * count;
  const wallShare = medianOf(after, (each) => each.wallMs) / (medianOf(after, totalOf) || 1);
  const scale = (each: Seen) => ({ count, totalMs: totalOf(each), wallMs: totalOf(each) * wallShare });
  return [before.map(scale), after.map(scale)];
}

/** A copy reads every figure, and some cost a replay. */
const together = (items: Item[]): Seen =>
  items.length === 1
    ? (items[0] as Item)
    : {
        ...(greatest(items, (item) => item.totalMs) as Item),
        totalMs: sum(items, (item) => item.totalMs),
        wallMs: sum(items, (item) => item.wallMs),
      };

/** What a run leaves out took no longer than the longest that it left out, and a resource no longer than its type. */
function unlisted(profile: RunProfile, kind: keyof typeof LISTS, { type, activity }: Item): Seen {
  const { cutMs } = profile[LISTS[kind]];
  if (cutMs === undefined) return { totalMs: 0, longestMs: 0, wallMs: 0, count: 0 };
  const ofType = profile.types.top.filter(
    (each) => each.name === type && (each.activity === REFRESH) === (activity === REFRESH),
  );
  const typeMs =
    kind !== "resource" ? cutMs : ofType.length > 0 ? sum(ofType, (each) => each.totalMs) : profile.types.cutMs;
  const totalMs = Math.min(cutMs, typeMs ?? 0);
  return { totalMs, longestMs: totalMs, wallMs: 0, count: 0, isBound: typeMs !== undefined };
}

export function compareItems(
  { before, after, noiseMs, likeForLike }: Sides,
  kind: keyof typeof LISTS,
  walksMs: number,
): Cause[] {
  // A resource that was created in one run and updated in the other is neither gone nor new.
  const keyOf = ({ activity, name }: Item) => `${likeForLike ? activity : activity === REFRESH} ${name}`;
  const listOf = (profile: RunProfile) => profile[LISTS[kind]].top;
  const seenBy = new Map([...before, ...after].map((profile) => [profile, rollup(listOf(profile), together, keyOf)]));
  return [...group([...before, ...after].flatMap(listOf), keyOf)].flatMap(([key, items]) => {
    const item = items.at(-1) as Item;
    const { name, isData, type, source } = item;
    const activity = items.every((each) => each.activity === item.activity) ? item.activity : UNTOLD;
    const byEach = likeForLike && activity !== REFRESH;
    const seenIn = (profiles: RunProfile[]) =>
      profiles.flatMap((profile) => seenBy.get(profile)?.get(key) ?? (byEach ? [] : unlisted(profile, kind, item)));
    const seen: [Seen[], Seen[]] = [seenIn(before), seenIn(after)];
    // What one apply in many did explains no other.
    if (seen[0].length < Math.min(2, before.length) || seen[1].length * 3 < after.length) return [];
    const [earlier, later] = byEach ? scaled(...seen) : seen;
    const totals = (side: Seen[]) => side.map((each) => each.totalMs);
    if (!differ(totals(earlier), totals(later), noiseMs)) return [];
    const isBound = (side: Seen[]) => mode(side, (each) => +(each.isBound === true)) === 1;
    // A bound shows that something took less than on the other side, and never that it took more.
    if (isBound(medianOf(later, (each) => each.totalMs) > medianOf(earlier, (each) => each.totalMs) ? later : earlier))
      return [];
    const countOf = (side: Seen[]) =>
      isBound(side) ? undefined : medianOf(side, (each) => (each.isBound ? undefined : each.count));
    return {
      kind,
      name,
      effectMs: effectOf(earlier, later, likeForLike ? undefined : walksMs),
      beforeMs: medianOf(earlier, (each) => each.totalMs),
      afterMs: medianOf(later, (each) => each.totalMs),
      beforeCount: countOf(earlier),
      afterCount: countOf(later),
      source,
      type,
      activity: isData ? "read" : activity,
      atMost: isBound(earlier) ? "before" : isBound(later) ? "after" : undefined,
    };
  });
}
