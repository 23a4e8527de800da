import { descending, group, rollups, sort, sum } from "d3-array";
import type { RetryTotal, RunReport } from "../report-types.ts";
import { coveredUs, type Interval, lengthOf, toMs } from "../run/intervals.ts";
import { numberOf, ownerOf, type TreeSpan } from "../run/span-tree.ts";

/** An attempt that had to be made again, with the pause that followed it. */
export interface Loss extends Interval {
  call: TreeSpan;
  owner?: TreeSpan;
  throttled: boolean;
}

export const isThrottled = (call: TreeSpan): boolean => call.attributes["terraform.throttled"] === true;
const isRetry = (call: TreeSpan): boolean =>
  (numberOf(call, "http.request.resend_count") ?? 0) > 0 || numberOf(call, "terraform.backoff_ms") !== undefined;

export function findLosses(spans: TreeSpan[]): Loss[] {
  const losses: Loss[] = [];
  const calls = spans.filter((span) => span.type === "http");
  for (const attempts of group(calls, (call) => call.name).values()) {
    // A retry does not name the attempt before it, but its pause began when that one ended.
    const endingAt = group(attempts, (call) => toMs(call.endUs));
    const retried = new Set<TreeSpan>();
    for (const retry of attempts.filter(isRetry)) {
      const pausedUs = retry.startUs - (numberOf(retry, "terraform.backoff_ms") ?? 0) * 1000;
      const earlier = [0, -1, 1]
        .flatMap((offset) => endingAt.get(toMs(pausedUs) + offset) ?? [])
        .find((call) => call !== retry && call.parent === retry.parent && !retried.has(call));
      if (earlier) retried.add(earlier);
      const startUs = Math.min(earlier?.startUs ?? pausedUs, retry.startUs);
      const throttled = earlier !== undefined && isThrottled(earlier);
      losses.push({ startUs, endUs: retry.startUs, call: retry, owner: ownerOf(retry), throttled });
    }
    for (const call of attempts.filter((each) => isThrottled(each) && !retried.has(each))) {
      losses.push({ startUs: call.startUs, endUs: call.endUs, call, owner: ownerOf(call), throttled: true });
    }
  }
  return losses;
}

export function lostByOwner(losses: Loss[]): Map<TreeSpan, number> {
  const owned = rollups(losses, coveredUs, (loss) => loss.owner);
  return new Map(owned.flatMap(([owner, us]) => (owner ? [[owner, Math.min(us, lengthOf(owner))]] : [])));
}

export function totalRetries(losses: Loss[]): RunReport["retries"] {
  const total = (some: Loss[]): Omit<RetryTotal, "name"> => ({
    retries: some.filter((loss) => loss.endUs === loss.call.startUs && isRetry(loss.call)).length,
    throttled: some.filter((loss) => loss.throttled).length,
    lostMs: toMs(sum(some, lengthOf)),
  });
  const operations = rollups(losses, total, (loss) => loss.call.name).map(([name, sums]) => ({ name, ...sums }));
  return { ...total(losses), operations: sort(operations, (a, b) => descending(a.lostMs, b.lostMs)) };
}
