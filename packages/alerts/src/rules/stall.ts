import type { Span } from "@tfwalk/model";
import type { OpenWork, WorkingVertex } from "@tfwalk/walks";
import type { Cause } from "../ledger.ts";
import { endingOf, fire, type Ledger, mark, resolve, spoken } from "../ledger.ts";
import type { Finding } from "../notice.ts";

export interface Stalls {
  /** The vertex that people were told of. No other stall is news while it is still working. */
  told?: string;
  /** The stall that goes on a span. Heartbeats have no say in it. */
  marked?: Finding;
}

const keyOf = (spanId: string): string => `stalled:${spanId}`;

function describe(vertex: WorkingVertex, others: number, firedUs: number, thresholdMs: number): Finding {
  const { spanId, lastCall } = vertex;
  const details = {
    vertex: vertex.address ?? vertex.name,
    call: lastCall?.name,
    blocked: vertex.countBlocked(),
    thresholdMs,
  };
  const facts = [
    `no progress for ${spoken(thresholdMs * 1000)}`,
    lastCall && `last call ${lastCall.name}${lastCall.open ? " (still open)" : ""}`,
    (vertex.address !== undefined || details.blocked > 0) &&
      `${details.blocked} ${details.blocked === 1 ? "resource waits" : "resources wait"} behind it`,
    others > 0 && `${others} more at work`,
  ];
  const summary = `Stuck on ${details.vertex}: ${facts.filter(Boolean).join(", ")}`;
  return { kind: "stalled", spanId, firedUs, summary, details };
}

export function inspectStall(ledger: Ledger, state: Stalls, work: OpenWork, nowUs: number, cause: Cause): void {
  const byEvent = cause === "event";
  // With nothing at work the run may simply be over: a log has no end line.
  const own = work.own?.unsure && cause === "heartbeat" ? undefined : work.own;
  const oldest = own ?? work.working[0];
  if (!oldest || work.awaitingInput) return;
  const { stalledMs } = ledger.thresholds;
  const firedUs = Math.max(work.lastProgressUs, oldest.startUs) + stalledMs * 1000;
  const toMark = byEvent && !state.marked;
  if (nowUs < firedUs || (state.told && !toMark)) return;

  const finding = describe(oldest, own ? 0 : work.working.length - 1, firedUs, stalledMs);
  if (toMark) state.marked = finding;
  if (state.told) return;
  state.told = oldest.spanId;
  fire(ledger, keyOf(oldest.spanId), finding);
}

export function finishStall(ledger: Ledger, state: Stalls, span: Span): void {
  if (state.marked?.spanId === span.spanId) {
    mark(span, state.marked);
    state.marked = undefined;
  }
  if (state.told === span.spanId) {
    state.told = undefined;
    const summary = `${span.name} ${endingOf(span, "finished")} after ${spoken(span.endUs - span.startUs)}`;
    resolve(ledger, keyOf(span.spanId), span.endUs, summary);
  }
}
