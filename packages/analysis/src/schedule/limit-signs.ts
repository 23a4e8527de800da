// What shows in the times of some resources that they took turns. Work that really overlaps takes as long whatever runs
// beside it, and whenever it begins.
import type { SpanEvent } from "@tfwalk/model";
import { deviation, group, max, mean, min, minIndex, pairs, quantile, range, sort, sum } from "d3-array";
import { coveredUs, type Interval, lengthOf, mostOpen, sharingOf, subtract } from "../run/intervals.ts";
import { nameOf, numberOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import { inArrivalOrder } from "./arrival-order.ts";
import { byChance, isBurst, MAX_RANKED, middle, type Sign, SURE_CHANCE, serverCounts } from "./sign.ts";

export const MIN_MEMBERS = 5;
/** Deviation over mean. The gaps between unrelated moments have about 1, and those between waves more. */
const STEADY = 0.33;
/** Of those that are open. Where more are served at once, too few wait for it to show. */
const MOST_SERVED = 0.65;

export const blockOf = (span: TreeSpan): string => nameOf(span).block;
const areOneBlock = (spans: TreeSpan[]): boolean => new Set(spans.map(blockOf)).size === 1;
const unevenness = (values: number[]): number => (deviation(values) ?? Infinity) / (mean(values) || 1);
const surest = (signs: (Sign | undefined)[]) => signs.find((sign) => sign && !sign.doubtful) ?? signs.find(Boolean);

/** How long each was served, if `servers` were served at once and each began as soon as one was free. */
const turnsOf = (byEnd: Interval[], servers: number): number[] =>
  byEnd.map(({ startUs, endUs }, at) => endUs - Math.max(startUs, byEnd[at - servers]?.endUs ?? startUs));

/** Lengths that grow with an instance's index are those that its block gave it. Terraform starts them in any order. */
const endInOrderOfName = (byEnd: TreeSpan[]): boolean =>
  pairs(byEnd).some(([a, b]) => a.line > b.line) &&
  [1, -1].some((way) =>
    pairs(byEnd).every(([a, b]) => way * a.name.localeCompare(b.name, "en", { numeric: true }) < 0),
  );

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
  const areAlike =
    late.some((span) => blocks.has(blockOf(span)) && lengthOf(span) >= fullUs * 0.85) ||
    new Set(spans.map(blockOf)).size === spans.length;
  // A queue builds up by degrees, and ends keep coming meanwhile. An API that becomes slow goes silent.
  const byEnd = sort(spans, (span) => span.endUs);
  const gapsUs = turnsOf(byEnd, 1).slice(1, early.length + open / 2);
  const byDegrees = (max(gapsUs) ?? 0) <= Math.max(firstUs * 1.3, fullUs * 0.5);
  if (!areAlike || !byDegrees || firstUs > fullUs * 0.7 || unevenness(late.map(lengthOf)) >= STEADY) return undefined;
  const aloneUs = middle(turnsOf(byEnd, Math.max(1, Math.round((firstUs / fullUs) * open))));
  return byChance(min(chances) ?? 1, { evidence: "queue", aloneUs, unhinderedUs: firstUs });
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
  const many = operations.filter((series) => series.length >= spans.length / 2);
  const theirs = many.flat();
  const areAllTheirWork = theirs.length > spans.length && sum(theirs, lengthOf) >= sum(spans, lengthOf) * 0.7;
  const served = areAllTheirWork ? surest([steadyEnds(theirs), inArrivalOrder(theirs)]) : undefined;
  const ofAll = (eachUs = 0) => (eachUs * theirs.length) / spans.length;
  const whole = (sign?: Sign) =>
    sign && { ...sign, aloneUs: ofAll(sign.aloneUs), unhinderedUs: ofAll(sign.unhinderedUs) };
  return surest([
    whole(served && { ...served, evidence: "calls" }),
    [calls, ...operations].some(isPaced) ? { evidence: "calls" } : undefined,
    ...(areAllTheirWork ? many.map((series) => whole(inBursts(series))) : []),
  ]);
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
  return surest([
    steadyEnds(spans),
    steadyCalls(spans, calls),
    inArrivalOrder(spans),
    // Those that wait for others begin later for that reason, and are no fair sample.
    ...(isChained ? [] : [headStart(spans), inBursts(spans)]),
    slowerUnderLoad(spans),
  ]);
}
