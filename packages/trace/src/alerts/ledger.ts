import type { AttributeName, Span } from "@tfwalk/model";
import type { Expected } from "@tfwalk/model/expected";
import type { AlertDetails, AlertFinding, Notice, RunLabels } from "./notice.ts";
import type { Thresholds } from "./thresholds.ts";

/** What all the rules of one run share. Plain data. */
export interface Ledger {
  runId: string;
  traceId: string;
  runSpanId: string;
  place: RunLabels;
  thresholds: Thresholds;
  expected?: Expected;
  /** The time of the latest event seen, and how long heartbeats say that the log has been silent since. */
  lastEventUs: number;
  silentMs: number;
  /** The latest notice of each alert, by its key. An alert fires at most once in a run. */
  alerts: Map<string, Notice>;
  /** Notices not yet handed to the caller. */
  pending: Notice[];
}

/** Past this, alerts are still events on their spans, but nobody is told again. */
const MAX_ALERTS_PER_RUN = 100;

/** Fires the alert of this key, unless it has fired before. */
export function fire(ledger: Ledger, key: string, finding: AlertFinding): void {
  if (ledger.alerts.has(key) || ledger.alerts.size >= MAX_ALERTS_PER_RUN) return;
  const { runId, traceId } = ledger;
  const notice: Notice = {
    ...finding,
    alertId: `${runId}:${key}`,
    status: "firing",
    runId,
    traceId,
    place: { ...ledger.place },
    silentMs: Math.min(ledger.silentMs, finding.details.thresholdMs ?? 0),
  };
  ledger.alerts.set(key, notice);
  ledger.pending.push(notice);
}

export function resolve(
  ledger: Ledger,
  key: string,
  resolvedUs: number,
  summary: string,
  outcome?: Notice["outcome"],
): void {
  const fired = ledger.alerts.get(key);
  if (fired?.status !== "firing") return;
  const notice: Notice = { ...fired, status: "resolved", resolvedUs: Math.max(resolvedUs, fired.firedUs), summary };
  if (outcome) notice.outcome = outcome;
  ledger.alerts.set(key, notice);
  ledger.pending.push(notice);
}

const ALERT_EVENT_PREFIX = "terraform.alert.";

const DETAIL_ATTRIBUTES: Partial<Record<keyof AlertDetails, AttributeName>> = {
  provider: "terraform.provider",
  alias: "terraform.provider.alias",
  phase: "terraform.provider.phase",
  vertex: "terraform.alert.vertex",
  call: "terraform.alert.call",
  blocked: "terraform.blocked.count",
  thresholdMs: "terraform.alert.threshold_ms",
};

/** Puts an alert on its span. The finding must not depend on heartbeats: a span is the same on every replay. */
export function mark(span: Span, { kind, firedUs, summary, details }: AlertFinding): void {
  const attributes: Span["attributes"] = { "terraform.alert": kind, "terraform.alert.summary": summary };
  for (const [detail, name] of Object.entries(DETAIL_ATTRIBUTES)) {
    const value = details[detail as keyof AlertDetails];
    if (value !== undefined) Object.assign(attributes, { [name]: value });
  }
  const timeUs = Math.min(Math.max(firedUs, span.startUs), span.endUs);
  span.events.push({ name: ALERT_EVENT_PREFIX + kind, timeUs, attributes });
}

export const textOf = (value: unknown): string | undefined =>
  typeof value === "string" && value !== "" ? value : undefined;

/** Nothing if it went well, or if that is not known. */
export function noticeOutcome({ type, attributes, error }: Span): Notice["outcome"] {
  const { "terraform.outcome": outcome, "terraform.result": result } = attributes;
  if (outcome === "unfinished" || result === "incomplete" || result === "cancellation") return "unfinished";
  return (type === "run" ? result === "failure" : error !== undefined) ? "failed" : undefined;
}

/** How a span that was waited for came to its end, as the verb of a sentence. */
export const endingOf = (span: Span, success: string): string =>
  ({ unfinished: "was left unfinished", failed: "failed", success })[noticeOutcome(span) ?? "success"];

/** Why a run is looked at. A `live_heartbeat` also shows that its process is still there. */
export type InspectionTrigger = "event" | "heartbeat" | "live_heartbeat";
