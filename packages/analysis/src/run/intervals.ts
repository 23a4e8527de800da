import { max, sum } from "d3-array";

export interface Interval {
  startUs: number;
  endUs: number;
}

export const lengthOf = ({ startUs, endUs }: Interval): number => endUs - startUs;
export const toMs = (us: number): number => Math.round(us / 1000);

export const byStart = (a: Interval, b: Interval): number => a.startUs - b.startUs;
export const byEnd = (a: Interval, b: Interval): number => a.endUs - b.endUs;

export const overlapUs = (a: Interval, b: Interval): number =>
  Math.max(0, Math.min(a.endUs, b.endUs) - Math.max(a.startUs, b.startUs));

/** The same moments as disjoint intervals, in order. */
export function merge(intervals: Iterable<Interval>): Interval[] {
  const merged: Interval[] = [];
  [...intervals].sort(byStart).forEach(({ startUs, endUs }) => {
    const last = merged.at(-1);
    if (last && startUs <= last.endUs) last.endUs = Math.max(last.endUs, endUs);
    else if (endUs > startUs) merged.push({ startUs, endUs });
  });
  return merged;
}

/** For how long at least one of them was open. */
export const coveredUs = (intervals: Iterable<Interval>): number => sum(merge(intervals), lengthOf);

/** The moments of `from` that are in none of `holes`. */
export const subtract = (from: Iterable<Interval>, holes: Iterable<Interval>): Interval[] =>
  subtractInOrder(merge(from), merge(holes));

/** The same, of disjoint intervals in order. The cuts are in the order of their starts, and each has a length. */
export function subtractInOrder(from: Interval[], cuts: Interval[]): Interval[] {
  const rest: Interval[] = [];
  let next = 0;
  for (let { startUs, endUs } of from) {
    for (let cut = cuts[next]; cut && cut.startUs < endUs; cut = cuts[++next]) {
      if (cut.startUs > startUs) rest.push({ startUs, endUs: cut.startUs });
      startUs = Math.max(startUs, cut.endUs);
      if (cut.endUs > endUs) break;
    }
    if (startUs < endUs) rest.push({ startUs, endUs });
  }
  return rest;
}

export interface CountAt {
  atUs: number;
  count: number;
}

/** How many are open, at each moment when that changes. */
export function levels(intervals: Iterable<Interval>): CountAt[] {
  const changes = new Map<number, number>();
  for (const { startUs, endUs } of intervals) {
    changes.set(startUs, (changes.get(startUs) ?? 0) + 1);
    changes.set(endUs, (changes.get(endUs) ?? 0) - 1);
  }
  let count = 0;
  const moments = [...Float64Array.from(changes.keys()).sort()].filter((atUs) => changes.get(atUs) !== 0);
  return moments.map((atUs) => {
    count += changes.get(atUs) as number;
    return { atUs, count };
  });
}

export const mostOpen = (spans: Interval[]): number => max(levels(spans), ({ count }) => count) ?? 0;

/** What each open span gets of a moment, from how many of them and of the others are open. */
type Share = (open: number, others: number) => number;

/** Gives what each span got in all, in their order, for any way to share. Even shares add up to the time that they cover. */
export function sharingOf(spans: Interval[], others: Interval[] = []): (share?: Share) => number[] {
  const edges: { index: number; atUs: number; change: number }[] = [];
  spans.concat(others).forEach(({ startUs, endUs }, index) => {
    edges.push({ index, atUs: startUs, change: 1 }, { index, atUs: endUs, change: -1 });
  });
  edges.sort((a, b) => a.atUs - b.atUs);
  return (share = (open) => 1 / open) => {
    const sharesUs = spans.map(() => 0);
    let [totalUs, lastUs, open, beside] = [0, 0, 0, 0];
    edges.forEach(({ index, atUs, change }) => {
      if (open > 0) totalUs += (atUs - lastUs) * share(open, beside);
      lastUs = atUs;
      if (index < spans.length) {
        open += change;
        sharesUs[index] = totalUs - (sharesUs[index] as number);
      } else beside += change;
    });
    return sharesUs;
  };
}
