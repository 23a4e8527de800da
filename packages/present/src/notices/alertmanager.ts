import { type AlertKind, labelName, webLink } from "@tfwalk/model";
import type { Notice, RunLabels } from "@tfwalk/trace/alerts";
import { type Message, plain } from "./message.ts";

/** The names that the Prometheus rules use too, so that one route serves both. */
const ALERT_NAMES: Record<AlertKind, string> = {
  slow_provider_init: "TerraformSlowProviderInit",
  stalled: "TerraformStalled",
  state_lock: "TerraformStateLockWait",
  throttled: "TerraformThrottled",
  provider_crash: "TerraformProviderCrash",
};

/** An alert must end by itself should tfwalk die. But an end reads as good news, so no mere outage may bring one. */
const EXPIRES_AFTER_MS = 6 * 3_600_000;
/** An alert that ends within its route's `group_wait`, 30 s by default, notifies nobody. */
const MIN_LIFE_MS = 60_000;
/** An end must be in the past by Alertmanager's own clock, which may be behind. */
const SKEW_MS = 30_000;

export const present = (values: Record<string, string | undefined>) =>
  Object.fromEntries(Object.entries(values).flatMap(([name, value]) => (value ? [[name, plain(value)]] : [])));

function labelsOf({ kind, alertId, details, place }: Notice): Record<string, string> {
  const own = {
    alertname: ALERT_NAMES[kind],
    severity: "warning",
    alert_id: alertId,
    provider: details.provider,
    alias: details.alias,
    phase: details.phase,
  };
  return labelsAt(place, own);
}

export function labelsAt(place: RunLabels, own: Record<string, string | undefined>): Record<string, string> {
  const { project, unit, workspace, host } = place;
  const labels = new Map(Object.entries({ ...own, project, unit, workspace, host }));
  for (const [attribute, value] of Object.entries(place.attributes ?? {})) {
    let name = labelName(attribute);
    // Also where this alert has no such label: a route must be able to trust what the name means.
    while (labels.has(name)) name = `key_${name}`;
    labels.set(name, value);
  }
  return present(Object.fromEntries(labels));
}

/**
 * The body for `POST /api/v2/alerts`. Its times are the wall clock's, since a log's stamps may be in any zone.
 * `postedAtMs` is the `nowMs` with which this alert was posted as firing, if this process did that.
 */
export function alertmanagerBody(
  { notice, traceUrl, pageUrl }: Message,
  nowMs: number,
  postedAtMs?: number,
): unknown[] {
  const { details, place } = notice;
  const alert = (startsMs: number, endsMs: number) => ({
    labels: labelsOf(notice),
    annotations: present({
      summary: notice.summary,
      outcome: notice.outcome,
      vertex: details.vertex,
      call: details.call,
      ci_job: place.ciJob,
      ci_url: webLink(place.ciUrl),
      trace_id: notice.traceId,
      trace_url: webLink(traceUrl),
      page_url: webLink(pageUrl),
    }),
    generatorURL: webLink(pageUrl ?? traceUrl),
    startsAt: new Date(startsMs).toISOString(),
    endsAt: new Date(endsMs).toISOString(),
  });
  if (notice.status === "firing") return [alert(postedAtMs ?? nowMs, nowMs + EXPIRES_AFTER_MS)];

  if (postedAtMs !== undefined && nowMs < postedAtMs + MIN_LIFE_MS) {
    // Alertmanager never brings a future end nearer, so replace the alert by an empty one, and that by a short one.
    return [alert(postedAtMs, postedAtMs), alert(postedAtMs, postedAtMs + MIN_LIFE_MS)];
  }
  return [alert(postedAtMs ?? nowMs - SKEW_MS, nowMs - SKEW_MS)];
}

/** The body that repeats alerts which are still firing. One that an earlier process posted is noted in `postedAt`. */
export function alertmanagerReminder(messages: Message[], nowMs: number, postedAt: Map<string, number>): unknown[] {
  return messages.flatMap((message) => {
    const { alertId } = message.notice;
    if (!postedAt.has(alertId)) postedAt.set(alertId, nowMs);
    return alertmanagerBody(message, nowMs, postedAt.get(alertId));
  });
}
