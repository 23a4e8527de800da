// Decides which of a run's work deserves an alert. No I/O and no clock: a replay gives the same notices.

import type { RunContext, Span } from "@tfwalk/model";
import type { OpenWork } from "../walks/index.ts";
import { labelsOf } from "./labels.ts";
import { type InspectionTrigger, type Ledger, noticeOutcome, resolve } from "./ledger.ts";
import type { Notice } from "./notice.ts";
import { finishCrashes, inspectCrashes } from "./rules/crash.ts";
import { finishInits, inspectInits, type SlowInits, startSlowInits } from "./rules/slow-init.ts";
import { finishStall, inspectStall, type Stalls } from "./rules/stall.ts";
import { finishLock, inspectLock } from "./rules/state-lock.ts";
import { finishThrottling, startThrottling, type Throttling } from "./rules/throttling.ts";
import type { Thresholds } from "./thresholds.ts";

export { isFresh, type Notice } from "./notice.ts";
export { DEFAULT_THRESHOLDS, type Thresholds } from "./thresholds.ts";

/** Plain data, with Maps and Sets. It is saved in checkpoints, in the shape that stored.ts gives. */
export interface Watch {
  ledger: Ledger;
  inits: SlowInits;
  stalls: Stalls;
  throttling: Throttling;
}

export function startWatch(runId: string, context: RunContext, thresholds: Thresholds): Watch {
  return {
    ledger: {
      runId,
      traceId: "",
      runSpanId: "",
      place: labelsOf(context),
      thresholds,
      lastEventUs: 0,
      silentMs: 0,
      alerts: new Map(),
      pending: [],
    },
    inits: startSlowInits(),
    stalls: {},
    throttling: startThrottling(),
  };
}

/** For a run whose log has told more of whose it is. An alert that has fired keeps its place, and so its labels. */
export function relocate({ ledger }: Watch, context: RunContext): void {
  ledger.place = { ...labelsOf(context), workspace: ledger.place.workspace };
}

/**
 * Looks at what is open. Call it with `"event"` before the first event of each second of the log and before the run's
 * end, and with a heartbeat while the log is silent.
 */
export function inspect(watch: Watch, work: OpenWork, nowUs: number, cause: InspectionTrigger): Notice[] {
  const { ledger } = watch;
  ledger.traceId = work.traceId;
  ledger.runSpanId = work.runSpanId;
  ledger.place.workspace = work.workspace ?? ledger.place.workspace;
  if (cause === "event") ledger.lastEventUs = nowUs;
  ledger.silentMs = Math.max(0, Math.round((nowUs - ledger.lastEventUs) / 1000));
  watch.throttling.runStartUs = work.startUs;

  if (work.blind) return [];
  inspectInits(ledger, watch.inits, work, nowUs, cause);
  inspectLock(ledger, work, nowUs, cause);
  inspectStall(ledger, watch.stalls, work, nowUs, cause);
  inspectCrashes(ledger, work);
  return ledger.pending.splice(0);
}

/** Takes in a finished span, children before parents, and adds its alerts to its events. */
export function finish(watch: Watch, span: Span): Notice[] {
  const { ledger } = watch;
  ledger.traceId ||= span.traceId;
  if (span.type === "run") ledger.runSpanId = span.spanId;

  finishInits(ledger, watch.inits, span);
  finishLock(ledger, span);
  finishStall(ledger, watch.stalls, span);
  finishThrottling(ledger, watch.throttling, span);
  finishCrashes(ledger, span);
  if (span.type === "run") {
    const summary = `The run ended (${span.attributes["terraform.result"] ?? "unknown"})`;
    for (const key of ledger.alerts.keys()) resolve(ledger, key, span.endUs, summary, noticeOutcome(span));
  }
  return ledger.pending.splice(0);
}

const firingByKey = ({ ledger }: Watch) => [...ledger.alerts].filter(([, { status }]) => status === "firing");

/** The alerts that have fired and not yet resolved. */
export const firingIn = (watch: Watch): Notice[] => firingByKey(watch).map(([, notice]) => notice);

/** The same, for a viewer. A provider's alert goes on firing for a while after it is ready, and then says so. */
export function standingIn(watch: Watch): Notice[] {
  return firingByKey(watch).map(([key, notice]) => {
    const episode = watch.inits.episodes.get(key);
    return episode?.open.size === 0 ? { ...notice, summary: episode.ending } : notice;
  });
}

/** For alerts that people were told had been resolved, and have not. `occasion` makes their new ids. */
export function fireAgain({ ledger }: Watch, told: Notice[], occasion: string): Notice[] {
  return [...ledger.alerts].flatMap(([key, notice]) => {
    if (!told.includes(notice)) return [];
    const again = { ...notice, alertId: `${ledger.runId}:${key}:${occasion}` };
    ledger.alerts.set(key, again);
    return again;
  });
}

/** For a run that was rebuilt by other rules: what people have been told of is resolved under the id that they know. */
export function inheritAlerts(watch: Watch, before: Watch): void {
  const { alerts } = watch.ledger;
  const subjectOf = ({ kind, details }: Notice) => [kind, details.vertex, details.provider, details.alias].join();
  const untold = new Map([...alerts].filter(([, notice]) => notice.status === "firing"));
  for (const [key, told] of before.ledger.alerts) {
    if (told.status !== "firing") continue;
    const [ownKey = key] = [...untold].find(([, notice]) => subjectOf(notice) === subjectOf(told)) ?? [];
    untold.delete(ownKey);
    alerts.set(ownKey, told);
  }
}
