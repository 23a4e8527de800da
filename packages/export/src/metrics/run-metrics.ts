import type { Meter } from "@opentelemetry/api";
import type { ResourceAttributes, Sink, Span, SpanBatch } from "@tfwalk/model";
import { firingIn, isFresh, type Notice, type Watch } from "@tfwalk/trace/alerts/watch";
import type { OpenWork } from "@tfwalk/trace/walks";
import type { NoticeCounts } from "../alerts/notifier.ts";
import { createLabels, createOwnLabels, type OwnLabels } from "./capped-label.ts";
import { createSpanMetrics } from "./span-metrics.ts";

/** A run that has not ended, as the engine has it now. */
export interface MeasuredRun {
  work: OpenWork;
  clockUs: number;
  watch: Watch;
  resource: ResourceAttributes;
  /** When its log was last written to. */
  writtenAtMs: number;
}

export interface RunMetricsSources {
  /** Asked at each scrape, so a run that moved to another replica leaves the gauges by itself. */
  openRuns(): Iterable<MeasuredRun>;
  noticeCounts?: Readonly<NoticeCounts>;
}

interface Series {
  labels: Record<string, string>;
  value: number;
}

/** Everything that is measured about Terraform's runs. docs/reference/metrics.md lists it. */
export class RunMetrics implements Sink {
  readonly #labels = createLabels();
  readonly #recordSpan: (span: Span, own: OwnLabels) => void;
  readonly #ownLabels: (resource: ResourceAttributes) => OwnLabels;
  readonly #lastFired = new Map<string, Series>();
  /** The SDK repeats a gauge's last value for ever, so a series that is over must be given a zero. */
  readonly #firing = new Map<string, Series>();
  readonly #initAges = new Map<string, Series>();

  constructor(meter: Meter, { openRuns, noticeCounts }: RunMetricsSources, metricLabels: readonly string[] = []) {
    this.#ownLabels = createOwnLabels(metricLabels);
    this.#recordSpan = createSpanMetrics(meter, this.#labels);
    const gauge = (name: string, description: string) => meter.createObservableGauge(name, { description });
    const gauges = new Map([
      [gauge("tfwalk_provider_init_oldest_open_seconds", "The age of the oldest start under way"), this.#initAges],
      [gauge("tfwalk_alerts_firing", "Alerts of open runs that have not resolved"), this.#firing],
      [gauge("tfwalk_alert_last_fired_timestamp_seconds", "When an alert last fired, in Unix time"), this.#lastFired],
    ]);
    meter.addBatchObservableCallback(
      (result) => {
        this.#survey(openRuns());
        for (const [instrument, series] of gauges) {
          for (const { labels, value } of series.values()) result.observe(instrument, value, labels);
        }
      },
      [...gauges.keys()],
    );
    meter
      .createObservableCounter("tfwalk_notices", { description: "Notices, by what became of them" })
      .addCallback((result) => {
        for (const [outcome, count] of Object.entries(noticeCounts ?? {})) result.observe(count, { outcome });
      });
  }

  /** Folded spans count like any other. */
  record(batch: SpanBatch): void {
    // A job is not counted, and its project must not take a place under the cap.
    if (batch.spans.every((span) => span.type === "job")) return;
    const own = this.#ownLabels(batch.resource);
    for (const span of batch.spans) this.#recordSpan(span, own);
  }

  async add(batches: readonly SpanBatch[]): Promise<void> {
    for (const batch of batches) this.record(batch);
  }

  /** The meter is its owner's to shut down. */
  async close(): Promise<void> {}

  /** A counter could not show the first alert ever: its series would be born at 1, and never increase. */
  recordNotices(notices: readonly Notice[], writtenAtMs: number, resource: ResourceAttributes): void {
    const nowMs = Date.now();
    for (const notice of notices) {
      if (notice.status !== "firing" || !isFresh(notice, writtenAtMs, nowMs)) continue;
      const series = seriesOf(this.#lastFired, this.#labelsOf(notice, resource));
      series.value = Math.max(series.value, nowMs / 1000);
    }
  }

  #labelsOf({ kind, details }: Notice, resource: ResourceAttributes): Series["labels"] {
    const labels = { ...this.#ownLabels(resource), alert: kind };
    return details.provider ? { ...labels, provider: this.#labels.provider(details.provider) } : labels;
  }

  #survey(runs: Iterable<MeasuredRun>): void {
    const nowMs = Date.now();
    for (const series of [...this.#firing.values(), ...this.#initAges.values()]) series.value = 0;
    for (const { work, clockUs, watch, resource, writtenAtMs } of runs) {
      for (const notice of firingIn(watch)) {
        if (isFresh(notice, writtenAtMs, nowMs)) seriesOf(this.#firing, this.#labelsOf(notice, resource)).value += 1;
      }
      if (!isFresh({ silentMs: 0 }, writtenAtMs, nowMs)) continue;
      for (const init of work.inits) {
        const series = seriesOf(this.#initAges, {
          ...this.#ownLabels(resource),
          provider: this.#labels.provider(init.provider),
        });
        series.value = Math.max(series.value, (clockUs - init.startUs) / 1e6);
      }
    }
  }
}

function seriesOf(all: Map<string, Series>, labels: Series["labels"]): Series {
  const key = JSON.stringify(labels);
  const series = all.get(key) ?? { labels, value: 0 };
  all.set(key, series);
  return series;
}
