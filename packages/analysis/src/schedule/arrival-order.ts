// In a queue, each is served only once enough of those that came before it have ended. That holds however much their
// turns vary, while work that overlaps freely soon has a quick one that overtakes many.
import { bisectLeft, deviation, mean, quantile, range, sort } from "d3-array";
import { type Interval, lengthOf, mostOpen } from "../run/intervals.ts";
import { byChance, isBurst, MAX_RANKED, middle, type Sign, SURE_CHANCE, serverCounts } from "./sign.ts";

/** Two that begin this close together may reach the queue in either order. */
const RACE_US = 40_000;
/** Over the mean turn. Few turns are shorter, but in waves that end together many would have to be. */
const SHORT_TURN = 0.18;
/** Among many, a slight gain would count for much, and an API whose speed changes gives one too. */
const MORE_ALIKE = 0.82;
/** The limit is chosen to fit, so chance has many tries. */
const TRIES = 30;

/** That each would have outlasted its wait, had its length been that of any of its neighbours. */
const chanceToOutlast = (spans: Interval[], open: number, waitUs: (span: Interval) => number): number =>
  spans.reduce((chance, span, at) => {
    const near = spans.slice(Math.max(0, at - open), at + open);
    return (chance * near.filter((other) => lengthOf(other) >= waitUs(span)).length) / near.length;
  }, TRIES);

export function inArrivalOrder(spans: Interval[]): Sign | undefined {
  const open = mostOpen(spans);
  if (spans.length < open + 3) return undefined;
  const byStart = sort(spans, (span) => span.startUs).slice(0, MAX_RANKED);
  const [startsUs, endsUs] = [byStart.map((span) => span.startUs), sort(spans.map((span) => span.endUs))];
  const firstWave = byStart.filter((span) => span.startUs < (endsUs[0] as number));
  const later = byStart.slice(firstWave.length);
  // The first to join a queue wait least. Where they took longest they met a cold start, and say nothing of one.
  const skipped = (mean(firstWave, lengthOf) ?? 0) > (mean(later, lengthOf) ?? 0) ? firstWave.length : 0;
  const arrivals = [...sort(firstWave, (span) => span.endUs), ...later].slice(skipped);
  const waitUs = ({ startUs }: Interval, servers: number) =>
    (endsUs[bisectLeft(startsUs, startUs - RACE_US) - servers] ?? 0) - startUs;

  const possible = serverCounts(open).filter((servers) =>
    later.every((span) => waitUs(span, servers) <= lengthOf(span)),
  );
  const fits = possible.flatMap((servers) => {
    const turns = arrivals.map((span, at) => span.endUs - Math.max(span.startUs, endsUs[skipped + at - servers] ?? 0));
    const aloneUs = mean(turns) ?? 0;
    const spread = deviation(turns) ?? 0;
    return (quantile(turns, 0.15) ?? 0) >= aloneUs * SHORT_TURN ? { servers, turns, aloneUs, spread } : [];
  });
  const [best, next] = sort(fits, (fit) => fit.spread);
  if (!best) return undefined;

  const { servers, turns, aloneUs, spread } = best;
  // Without their waits, the lengths of a queue are far more alike.
  const ownSpread = deviation(arrivals, lengthOf) ?? 0;
  const odds = (otherSpread: number) => (spread / otherSpread) ** arrivals.length;
  // The first wave was put in the order that fits best, which must not count as evidence.
  const orders = skipped ? TRIES : range(servers, firstWave.length).reduce((count, at) => count * Math.sqrt(at + 1), 1);
  const chance = Math.min(
    spread < ownSpread * MORE_ALIKE ? odds(ownSpread) * orders : 1,
    chanceToOutlast(later, open, (span) => waitUs(span, fits[0]?.servers ?? servers)),
  );
  const burst = isBurst(turns, servers);
  const isClear = next !== undefined && odds(next.spread) < SURE_CHANCE && spread < aloneUs / 2;
  return byChance(chance, {
    evidence: "queue",
    aloneUs,
    unhinderedUs: burst ? middle(turns.slice(0, servers)) : aloneUs,
    atOnce: isClear && !burst ? servers : undefined,
  });
}
