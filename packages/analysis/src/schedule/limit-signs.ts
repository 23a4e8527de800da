// What shows in the times of some resources that they took turns. Work that really overlaps takes as long whatever runs
// beside it, and whenever it begins.
import type { SpanEvent } from "@tfwalk/model";
import { deviation, group, max, mean, median, min, minIndex, pairs, quantile, range, sort, sum } from "d3-array";
import { coveredUs, type Interval, lengthOf, mostOpen, sharingOf, subtract } from "../run/intervals.ts";
import { nameOf, numberOf, type TreeSpan, textOf } from "../run/span-tree.ts";

export interface Sign {
  /**
   * They ended at a steady beat or in bursts, each waited for those before it, their API calls kept a beat, each took
   * longer the more ran beside it, or their provider logged a queue for a lock.
   */
  evidence: "ends" | "bursts" | "queue" | "calls" | "load" | "lock";
  /** About how long one takes when it need not wait. Unknown where none was seen to run without waiting. */
  aloneUs?: number;
  /** About how long one would take if the limit were lifted. The time between turns of a rate limit is no work. */
  unhinderedUs?: number;
  /** Known only where one number fits far better than any other. */
  atOnce?: number;
  /** Chance could have given the sign. It is still enough to promise nothing from more slots. */
  doubtful?: boolean;
}

export const MIN_MEMBERS = 5;
/** Deviation over mean. The gaps between unrelated moments have about 1, and those between waves more. */
const STEADY = 0.33;
/** Turns that vary more than this are of two kinds, and no queue's. */
const UNEVEN = 0.8;
/** Of those that are open. Where more are served at once, too few wait for it to show. */
const MOST_SERVED = 0.65;
/** That work which overlaps freely should happen to give the sign. */
const [SURE_CHANCE, DOUBTFUL_CHANCE] = [0.005, 0.05];
/** The order of arrival is looked at among so many of the first. */
const MAX_RANKED = 500;
const MAX_SERVERS = 32;

export const blockOf = (span: TreeSpan): string => nameOf(span).block;
const areOneBlock = (spans: TreeSpan[]): boolean => new Set(spans.map(blockOf)).size === 1;
const unevenness = (values: number[]): number => (deviation(values) ?? Infinity) / (mean(values) || 1);
const middle = (values: Iterable<number>): number => median(values) ?? 0;
const byChance = (chance: number, sign: Sign): Sign | undefined =>
  chance < DOUBTFUL_CHANCE ? { ...sign, doubtful: chance >= SURE_CHANCE } : undefined;

/** How long each was served, if `servers` were served at once and each began as soon as one was free. */
const turnsOf = (byEnd: Interval[], servers: number): number[] =>
  byEnd.map(({ startUs, endUs }, at) => endUs - Math.max(startUs, byEnd[at - servers]?.endUs ?? startUs));

/** Lengths that grow with an instance's index are those that its block gave it. Terraform starts them in any order. */
const endInOrderOfName = (byEnd: TreeSpan[]): boolean =>
  pairs(byEnd).some(([a, b]) => a.line > b.line) &&
  [1, -1].some((way) =>
    pairs(byEnd).every(([a, b]) => way * a.name.localeCompare(b.name, "en", { numeric: true }) < 0),
  );

/** A quota lets its first few through at once, and the time between its turns is no work. */
const isBurst = (turns: number[], servers: number): boolean => middle(turns.slice(0, servers)) < middle(turns) / 2;

/** Some number of servers makes every turn about as long as the first ones, which had no wait. */
function steadyEnds(spans: TreeSpan[]): Sign | undefined {
  const byEnd = sort(spans, (span) => span.endUs);
  const open = mostOpen(spans);
  const fullUs = quantile(spans, 0.8, lengthOf) ?? 0;
  // Lengths that are merely spread out end at a rough beat too, unless later ones show that the queue stays full.
  const isOneWave = spans.length < open + 3;
  const isFew = isOneWave && spans.length < 8;
  if ((isFew && !areOneBlock(spans)) || endInOrderOfName(byEnd)) return undefined;
  for (let servers = 1; servers <= open * MOST_SERVED && servers + MIN_MEMBERS - 1 <= spans.length; servers++) {
    const turns = turnsOf(byEnd, servers);
    const aloneUs = middle(turns);
    const steady = isOneWave && servers > 1 ? STEADY / 3 : isFew ? STEADY / 2 : STEADY;
    const firstUs = middle(turns.slice(0, servers));
    const burst = !isOneWave && isBurst(turns, servers);
    const waited = Math.max(aloneUs, firstUs) <= fullUs * MOST_SERVED;
    if (waited && unevenness(turns.slice(burst ? servers : 0)) < steady / Math.sqrt(servers))
      return {
        evidence: "ends",
        aloneUs,
        unhinderedUs: burst ? firstUs : aloneUs,
        atOnce: burst ? undefined : servers,
      };
  }
  return undefined;
}

/** The limits that leave enough of those that are open waiting for it to show. */
const serverCounts = (open: number): number[] => range(1, Math.min(MAX_SERVERS, Math.floor(open * 0.8)) + 1);

/**
 * In a queue, each is served once enough of those that came before it have ended. With that wait taken away, their
 * lengths are more alike than before, even where turns vary. Lengths that owe nothing to a queue only become less alike.
 */
function inArrivalOrder(spans: TreeSpan[]): Sign | undefined {
  const open = mostOpen(spans);
  if (spans.length < open + 3) return undefined;
  const byStart = sort(spans, (span) => span.startUs).slice(0, MAX_RANKED);
  const endsUs = sort(spans.map((span) => span.endUs));
  const firstWave = byStart.filter((span) => span.startUs < (endsUs[0] as number));
  const arrivals = [...sort(firstWave, (span) => span.endUs), ...byStart.slice(firstWave.length)];
  const fits = serverCounts(open).map((servers) => {
    const turns = arrivals.map((span, at) => span.endUs - Math.max(span.startUs, endsUs[at - servers] ?? 0));
    return { servers, turns, spread: deviation(turns) ?? 0 };
  });
  const [best, next] = sort(fits, (fit) => fit.spread);
  if (!best || !next || unevenness(best.turns) >= UNEVEN) return undefined;
  const { servers, turns, spread } = best;
  const odds = (otherSpread = 0) => (spread / otherSpread) ** arrivals.length;
  // The first wave was put in the order that fits best, which must not count as evidence.
  const orders = range(servers, firstWave.length).reduce((count, at) => count * Math.sqrt(at + 1), 1);
  const [aloneUs, burst] = [mean(turns), isBurst(turns, servers)];
  return byChance(odds(deviation(arrivals, lengthOf)) * orders, {
    evidence: "queue",
    aloneUs,
    unhinderedUs: burst ? middle(turns.slice(0, servers)) : aloneUs,
    atOnce: !burst && odds(next.spread) < SURE_CHANCE ? servers : undefined,
  });
}

/** Where a limiter lets a burst through, or each takes several turns, the quick ones are still those that came first. */
function headStart(spans: TreeSpan[]): Sign | undefined {
  const byStart = sort(spans, (span) => span.startUs).slice(0, MAX_RANKED);
  const open = mostOpen(spans);
  const late = byStart.slice(Math.max(open, byStart.length / 2));
  const fullUs = middle(late.map(lengthOf));
  const quickUs = Math.min(fullUs * 0.85, quantile(late, 0.2, lengthOf) ?? 0);
  const quick = byStart.filter((span) => lengthOf(span) < quickUs);
  // Of so many of the quick ones being among so many of the first. The first wave has no order.
  const chances = quick.map((span, last) => {
    const first = Math.max(open, byStart.indexOf(span) + 1);
    return range(last + 1).reduce(
      (chance, at) => (chance * ((quick.length - at) / (at + 1)) * (first - at)) / (byStart.length - at),
      1,
    );
  });
  const early = quick.slice(0, minIndex(chances) + 1);
  const firstUs = min(early, lengthOf) ?? fullUs;
  const blocks = new Set(early.map(blockOf));
  const areAlike = late.some((span) => blocks.has(blockOf(span))) || new Set(spans.map(blockOf)).size === spans.length;
  // A queue builds up by degrees, and ends keep coming meanwhile. An API that becomes slow goes silent.
  const byEnd = sort(spans, (span) => span.endUs);
  const gapsUs = turnsOf(byEnd, 1).slice(1, early.length + open / 2);
  const byDegrees = (max(gapsUs) ?? 0) <= Math.max(firstUs * 1.3, fullUs * 0.5);
  if (!areAlike || !byDegrees || firstUs > fullUs * 0.7 || unevenness(late.map(lengthOf)) >= STEADY) return undefined;
  const aloneUs = middle(turnsOf(byEnd, Math.max(1, Math.round((firstUs / fullUs) * open))));
  return byChance(min(chances) ?? 1, { evidence: "ends", aloneUs, unhinderedUs: firstUs });
}

/** A quota that is larger than the slots lets many through at once, and then holds all until it is renewed. */
function inBursts(spans: TreeSpan[]): Sign | undefined {
  const heldUs = quantile(spans, 0.9, lengthOf) ?? 0;
  const silencesUs = turnsOf(
    sort(spans, (span) => span.endUs),
    1,
  ).filter((us) => us >= heldUs * 0.5);
  if (silencesUs.length < 2 || sum(silencesUs) < coveredUs(spans) * 0.55 || !areOneBlock(spans)) return undefined;
  // Work that is merely of two kinds has its quick and its slow ones mixed. This is the runs test of Wald and Wolfowitz.
  const isQuick = (span: TreeSpan) => lengthOf(span) < heldUs * 0.5;
  const quick = spans.filter(isQuick);
  const changes = pairs(sort(spans, (span) => span.startUs)).filter(([a, b]) => isQuick(a) !== isQuick(b)).length;
  const expected = (2 * quick.length * (spans.length - quick.length)) / spans.length;
  if (changes < 3 || changes > expected * 0.6) return undefined;
  const variance = (expected * (expected - 1)) / (spans.length - 1);
  const chance = Math.exp(-((expected - changes) ** 2) / variance / 2);
  const aloneUs = middle(quick.map(lengthOf));
  return byChance(chance, { evidence: "bursts", aloneUs, unhinderedUs: aloneUs });
}

/** Resources that make several calls each, and take turns at each, end together. Their calls still keep the beat. */
function steadyCalls(spans: TreeSpan[], calls: TreeSpan[]): Sign | undefined {
  const wholeUs = coveredUs(spans);
  const isPaced = (series: TreeSpan[]): boolean => {
    const gaps = pairs(sort(series.map((call) => call.endUs)), (a, b) => b - a);
    const isRead = series.every((call) => /^(GET|HEAD)$/.test(textOf(call, "http.request.method") ?? "GET"));
    // One resource that polls keeps a beat too, while the others wait for something else.
    if (series.length < spans.length * 0.8 || (isRead && spans.length < mostOpen(spans) * 1.5)) return false;
    return sum(gaps) >= wholeUs * 0.7 && [gaps, gaps.slice(0, MIN_MEMBERS)].every((some) => unevenness(some) < STEADY);
  };
  const operations = [...group(calls, (call) => call.name).values()];
  // A provider's own few calls, as to log in, are no part of their work.
  const theirs = operations.filter((series) => series.length >= spans.length / 2).flat();
  const areAllTheirWork = theirs.length > spans.length && sum(theirs, lengthOf) >= sum(spans, lengthOf) * 0.7;
  const served = areAllTheirWork ? (steadyEnds(theirs) ?? inArrivalOrder(theirs)) : undefined;
  const ofAll = (eachUs = 0) => (eachUs * theirs.length) / spans.length;
  if (served)
    return { ...served, evidence: "calls", aloneUs: ofAll(served.aloneUs), unhinderedUs: ofAll(served.unhinderedUs) };
  return [calls, ...operations].some(isPaced) ? { evidence: "calls" } : undefined;
}

/** Instances of one block that share something evenly are quicker by as much where fewer are open, as at the end. */
function slowerUnderLoad(spans: TreeSpan[]): Sign | undefined {
  if (!areOneBlock(spans)) return undefined;
  const byStart = sort(spans, (span) => span.startUs);
  const open = mostOpen(spans);
  const spreadOf = (values: number[]) => Math.max(0.03, deviation(values, Math.log) ?? 0);
  // An API that has warmed up is quicker later whatever is open. Some number of servers fits that too, unless a second
  // full wave shows that it has not.
  const counts = spans.length > open * 2 ? serverCounts(open) : [1];
  const shared = sharingOf(byStart);
  const fits = counts.map((servers) => shared((atOnce) => Math.min(1, servers / atOnce)));
  // Limits below the fewest that were ever open fit alike.
  const bestSpread = min(fits, spreadOf) ?? 0;
  const shares = fits.find((fit) => (bestSpread / spreadOf(fit)) ** spans.length >= SURE_CHANCE) ?? [];
  const drift = middle(shares.slice(0, open)) / middle(shares.slice(open));
  if (unevenness(shares) >= STEADY || !(Math.abs(drift - 1) < STEADY)) return undefined;
  // How much better it fits that each had the same share than that each took the same time.
  const ratio = spreadOf(shares) / spreadOf(spans.map(lengthOf));
  const aloneUs = middle(shares);
  return byChance(ratio ** spans.length, { evidence: "load", aloneUs, unhinderedUs: aloneUs });
}

/** Their provider said that nearly as many calls waited for one lock, for most of their time. */
export function loggedQueue(spans: TreeSpan[], lockWaits: SpanEvent[]): Sign | undefined {
  const isTheirs = (wait: SpanEvent): boolean => {
    const provider = textOf(wait, "terraform.provider");
    const served = numberOf(wait, "terraform.quote.count") ?? 0;
    if (served < (spans.length - 1) * 0.8 || spans.some((span) => textOf(span, "terraform.provider") !== provider))
      return false;
    const queue = {
      startUs: wait.timeUs,
      endUs: wait.timeUs + (numberOf(wait, "terraform.quote.duration_ms") ?? 0) * 1000,
    };
    return coveredUs(subtract(spans, [queue])) <= coveredUs(spans) / 2;
  };
  if (!lockWaits.some(isTheirs)) return undefined;
  const aloneUs = coveredUs(spans) / spans.length;
  return { evidence: "lock", aloneUs, unhinderedUs: aloneUs, atOnce: 1 };
}

export function signOfLimit(spans: TreeSpan[], calls: TreeSpan[], isChained: boolean): Sign | undefined {
  const signs = [
    steadyEnds(spans),
    steadyCalls(spans, calls),
    inArrivalOrder(spans),
    // Those that wait for others begin later for that reason, and are no fair sample.
    ...(isChained ? [] : [headStart(spans), inBursts(spans)]),
    slowerUnderLoad(spans),
  ];
  return signs.find((sign) => sign && !sign.doubtful) ?? signs.find(Boolean);
}
