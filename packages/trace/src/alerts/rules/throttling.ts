import { formatDuration, isThrottled, isWasted, pauseStartUs, promptUs, type Span } from "@tfwalk/model";
import { fire, type Ledger, mark, noticeOutcome, resolve, textOf } from "../ledger.ts";
import type { AlertFinding } from "../notice.ts";
import { type CoveredTime, cover, nothingCovered } from "./covered-time.ts";

export interface Throttling {
  runStartUs?: number;
  latestUs: number;
  approvalUs: number;
  lost: CoveredTime;
  throttled: number;
  found?: AlertFinding;
}

const KEY = "throttled";

export const startThrottling = (): Throttling => ({ latestUs: 0, approvalUs: 0, lost: nothingCovered(), throttled: 0 });

function shareOf(state: Throttling): number {
  const workedUs = state.latestUs - (state.runStartUs ?? 0) - state.approvalUs;
  return Math.min(1, state.lost.totalUs / Math.max(1, workedUs));
}

const lossOf = (state: Throttling): string =>
  `${formatDuration(state.lost.totalUs / 1000)}, ${Math.round(shareOf(state) * 100)}% of the run`;

export function finishThrottling(ledger: Ledger, state: Throttling, span: Span): void {
  state.latestUs = Math.max(state.latestUs, span.endUs);
  if (span.type === "http") {
    countAttempt(ledger, state, span);
  } else if (span.type === "step") {
    state.approvalUs += promptUs(span);
  } else if (span.type === "run" && state.found) {
    mark(span, state.found);
    resolve(ledger, KEY, span.endUs, `The run ended; retries took ${lossOf(state)}`, noticeOutcome(span));
  }
}

function countAttempt(ledger: Ledger, state: Throttling, span: Span): void {
  const [fromUs, toUs] = [pauseStartUs(span), isWasted(span) ? span.endUs : span.startUs];
  if (toUs <= fromUs) return;
  if (isThrottled(span)) state.throttled += 1;
  cover(state.lost, fromUs, toUs);

  const { throttledMinMs, throttledShare } = ledger.thresholds;
  if (state.found || state.lost.totalUs < throttledMinMs * 1000 || shareOf(state) < throttledShare) return;
  state.found = {
    kind: "throttled",
    spanId: ledger.runSpanId,
    firedUs: span.endUs,
    summary: `Retries have taken ${lossOf(state)}: last ${span.name}, ${state.throttled} throttled so far`,
    details: { provider: textOf(span.attributes["terraform.provider"]), call: span.name },
  };
  fire(ledger, KEY, state.found);
}
