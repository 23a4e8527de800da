export type { Meter } from "@opentelemetry/api";
export { type Metrics, type MetricsOptions, startMetrics } from "./provider.ts";
export { type OpenRun, RunMetrics, type RunMetricsSources } from "./run-metrics.ts";
