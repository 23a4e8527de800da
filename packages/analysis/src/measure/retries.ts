import { isRetry, isThrottled, isWasted, pauseStartUs } from "@tfwalk/model";
import { bisector, descending, group, least, rollups, sort, sum } from "d3-array";
import type { RetryTotal, RunReport } from "../report-types.ts";
import { coveredUs, type Interval, lengthOf, toMs } from "../run/intervals.ts";
import { isUnfinished, numberOf, ownerOf, type TreeSpan } from "../run/span-tree.ts";

/** An attempt that bought nothing, with the pause that followed it. */
export interface Loss extends Interval {
  /** The retry, or the attempt itself if none followed. */
  call: TreeSpan;
  /** The attempt that was lost, if the log has it. */
  attempt?: TreeSpan;
  owner?: TreeSpan;
  throttled: boolean;
  retried: boolean;
}

export const statusOf = (call: TreeSpan): number | undefined => numberOf(call, "http.response.status_code");

/** Some providers log no response at all, so the lack of one is no failure by itself. */
export const failed = (call: TreeSpan): boolean =>
  isThrottled(call) || (statusOf(call) ?? (call.error ? 500 : 0)) >= 500;

/** As many attempts as can end together, on either side of the moment looked for. */
const NEARBY = 16;
const STAMP_US = 1000;
/** The most calls that a loop makes from one attempt to the next. */
const LONGEST_ROUND = 6;
const endedBy = bisector((call: TreeSpan) => call.endUs).right;

/** A retry does not name the attempt before it, which is the one that ended nearest to the start of its pause. */
function attemptBefore(retry: TreeSpan, byEnd: TreeSpan[], claimed: ReadonlySet<TreeSpan>): TreeSpan | undefined {
  const pausedUs = pauseStartUs(retry);
  const at = endedBy(byEnd, pausedUs);
  const nearby = byEnd
    .slice(Math.max(0, at - NEARBY), at + NEARBY)
    .filter((call) => call !== retry && call.line <= retry.line && call.endUs <= retry.startUs + STAMP_US)
    .filter((call) => !claimed.has(call));
  const distanceUs = (call: TreeSpan) => Math.abs(call.endUs - pausedUs);
  const wentWrong = nearby.filter((call) => isThrottled(call) || (statusOf(call) ?? 500) >= 400);
  return least(wentWrong, distanceUs) ?? nearby.find((call) => distanceUs(call) <= STAMP_US);
}

const isLoose = ({ parent }: TreeSpan): boolean => parent?.type === "walk" || parent?.type === "run";
const sortedByEnd = (calls: TreeSpan[]): TreeSpan[] => sort(calls, (call) => call.endUs);

/** `calls` are those of one operation, in order. */
function lossesAmong(calls: TreeSpan[], wentOn: (attempt: TreeSpan, retry: TreeSpan) => boolean): Loss[] {
  const byParent = [...group(calls, (call) => call.parent).values()];
  // The log can tie a retry to its resource, and not the attempt before it.
  const loose = sortedByEnd(calls.filter(isLoose));
  const claimed = new Set<TreeSpan>();
  const losses: Loss[] = [];
  const lose = (attempt: TreeSpan | undefined, retry: TreeSpan | undefined, startUs: number, endUs: number) => {
    const call = (retry ?? attempt) as TreeSpan;
    if (attempt) claimed.add(attempt);
    if (attempt && retry && wentOn(attempt, retry)) return;
    const throttled = attempt !== undefined && isThrottled(attempt);
    losses.push({ startUs, endUs, call, attempt, owner: ownerOf(call), throttled, retried: retry !== undefined });
  };
  for (const attempts of byParent) {
    const byEnd = sortedByEnd(attempts);
    for (const retry of attempts.filter(isRetry)) {
      const endsAtPause = (call?: TreeSpan) =>
        call && Math.abs(call.endUs - pauseStartUs(retry)) <= STAMP_US ? call : undefined;
      const attempt = attemptBefore(retry, byEnd, claimed) ?? endsAtPause(attemptBefore(retry, loose, claimed));
      lose(attempt, retry, Math.min(attempt?.startUs ?? pauseStartUs(retry), retry.startUs), retry.startUs);
    }
  }
  for (const attempts of byParent) {
    for (const [index, call] of attempts.entries()) {
      if (claimed.has(call) || !failed(call) || (isUnfinished(call) && !isThrottled(call))) continue;
      // A provider's own loop marks no retry. Within one resource, the next call of the operation is that.
      const next = isLoose(call) ? undefined : attempts[index + 1];
      if (next && !isRetry(next) && next.startUs >= call.endUs) lose(call, next, call.startUs, next.startUs);
      else if (isWasted(call)) lose(call, undefined, call.startUs, call.endUs);
    }
  }
  return losses;
}

export function findLosses(calls: TreeSpan[]): Loss[] {
  const ofOwners = group(
    calls.filter((call) => !isLoose(call)),
    (call) => call.parent,
  ).values();
  const turns = new Map(
    [...ofOwners].flatMap((own) => sort(own, (call) => call.startUs).map((call, at) => [call, at] as const)),
  );
  // Some APIs say "there is none" with a 500. A caller that then does other work is not waiting to try again.
  const wentOn = (attempt: TreeSpan, retry: TreeSpan): boolean =>
    attempt.parent === retry.parent &&
    !isThrottled(attempt) &&
    (turns.get(retry) ?? 0) - (turns.get(attempt) ?? 0) > LONGEST_ROUND;
  return [...group(calls, (call) => call.name).values()].flatMap((alike) => lossesAmong(alike, wentOn));
}

export function lostByOwner(losses: Loss[]): Map<TreeSpan, number> {
  const owned = rollups(losses, coveredUs, (loss) => loss.owner);
  return new Map(owned.flatMap(([owner, us]) => (owner ? [[owner, Math.min(us, lengthOf(owner))]] : [])));
}

export function totalRetries(losses: Loss[]): RunReport["retries"] {
  const total = (some: Loss[]): Omit<RetryTotal, "name"> => ({
    retries: some.filter((loss) => loss.retried).length,
    throttled: some.filter((loss) => loss.throttled).length,
    lostMs: toMs(sum(some, lengthOf)),
  });
  const operations = rollups(losses, total, (loss) => loss.call.name).map(([name, sums]) => ({ name, ...sums }));
  return { ...total(losses), operations: sort(operations, (a, b) => descending(a.lostMs, b.lostMs)) };
}
