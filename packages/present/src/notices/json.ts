import { idOf, isoTime, type Message } from "./message.ts";

/** docs/reference/alerts.md documents this. Add fields, and change none. */
export function jsonBody({ notice, traceUrl, pageUrl, holder }: Message): unknown {
  return {
    version: 1,
    id: idOf(notice),
    alertId: notice.alertId,
    alert: notice.kind,
    status: notice.status,
    outcome: notice.outcome,
    summary: notice.summary,
    firedAt: isoTime(notice.firedUs),
    resolvedAt: notice.resolvedUs === undefined ? undefined : isoTime(notice.resolvedUs),
    ...notice.details,
    ...notice.place,
    runId: notice.runId,
    traceId: notice.traceId,
    spanId: notice.spanId,
    traceUrl,
    pageUrl,
    holder,
  };
}
