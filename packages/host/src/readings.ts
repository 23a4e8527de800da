// The pipeline's own metrics, which docs/reference/metrics.md lists. The services keep plain numbers, read at each scrape.
import type { Meter } from "@opentelemetry/api";
import type { Dependency } from "./dependency.ts";

const COUNTERS = {
  tfwalk_bytes: "Bytes read and written, before compression",
  tfwalk_spans: "Spans passed on",
  tfwalk_dropped: "Records, spans or files that were lost or moved to the dead-letter topic",
  tfwalk_sent_records: "Records that runners sent to serve",
  tfwalk_deferred_requests: "Requests with records that serve answered with 429 or 503",
  tfwalk_abandoned_runs: "Runs closed as incomplete by the parser",
  tfwalk_rebuilds: "Partitions rebuilt from Kafka for want of a checkpoint",
  tfwalk_checkpoint_bytes: "Bytes written to Redis",
};

const GAUGES = {
  tfwalk_open_runs: "Runs that have begun and not ended",
  tfwalk_dependency_up: "0 while another system is failing",
  tfwalk_outbox_bytes: "Events on disk that Kafka does not have yet",
  tfwalk_unread_bytes: "Bytes of open logs that have not been read yet",
  tfwalk_lag_records: "Records that wait to be handled",
  tfwalk_lag_seconds: "The age of the oldest record that waits",
};

type Name = keyof typeof COUNTERS | keyof typeof GAUGES;
/** One value, or a label's name and a value for each of its values. */
export type MetricReading = number | [label: string, values: Record<string, number>];
export type Readings = Partial<Record<Name, () => MetricReading>>;

export function exposeMetrics(meter: Meter | undefined, readings: Readings): void {
  if (!meter) return;
  const descriptions: Record<string, string> = { ...COUNTERS, ...GAUGES };
  for (const [name, read] of Object.entries(readings)) {
    const options = { description: descriptions[name] };
    const instrument =
      name in COUNTERS ? meter.createObservableCounter(name, options) : meter.createObservableGauge(name, options);
    instrument.addCallback((result) => {
      const reading = read();
      if (typeof reading === "number") return result.observe(reading);
      for (const [key, value] of Object.entries(reading[1])) result.observe(value, { [reading[0]]: key });
    });
  }
}

export const dependencyReadings = (dependencies: Dependency[]): Readings => ({
  tfwalk_dependency_up: () => [
    "dependency",
    Object.fromEntries(dependencies.map(({ name, problem }) => [name, problem ? 0 : 1])),
  ],
});

/** For `/readyz`, which anyone on the network may ask, so it gives no address. */
export const notConnected = (dependencies: Dependency[]): string[] =>
  dependencies.filter(({ up }) => !up).map(({ name }) => `not connected to ${name}`);
