import { formatDuration, type Span } from "@tfwalk/model";
import type { OpenWork } from "../../walks/index.ts";
import { endingOf, fire, type InspectionTrigger, type Ledger, mark, noticeOutcome, resolve } from "../ledger.ts";
import type { AlertFinding } from "../notice.ts";

const keyOf = (spanId: string): string => `state_lock:${spanId}`;

function findingOf(ledger: Ledger, lock: { spanId: string; startUs: number }, nowUs: number): AlertFinding | undefined {
  const thresholdMs = ledger.thresholds.stalledMs;
  const firedUs = lock.startUs + thresholdMs * 1000;
  if (nowUs < firedUs) return undefined;
  const summary = `No state lock after waiting ${formatDuration(thresholdMs)}`;
  return { kind: "state_lock", spanId: lock.spanId, firedUs, summary, details: { thresholdMs } };
}

export function inspectLock(ledger: Ledger, { stateLock }: OpenWork, nowUs: number, cause: InspectionTrigger): void {
  if (stateLock?.unsure && cause === "heartbeat") return;
  const finding = stateLock && findingOf(ledger, stateLock, nowUs);
  if (finding) fire(ledger, keyOf(finding.spanId), finding);
}

export function finishLock(ledger: Ledger, span: Span): void {
  if (span.attributes["terraform.step"] !== "state_lock") return;
  const finding = findingOf(ledger, span, span.endUs);
  if (finding) {
    mark(span, finding);
    fire(ledger, keyOf(span.spanId), finding);
  }
  const summary = `The wait for the state lock ${endingOf(span, "ended")} after ${formatDuration((span.endUs - span.startUs) / 1000)}`;
  resolve(ledger, keyOf(span.spanId), span.endUs, summary, noticeOutcome(span));
}
