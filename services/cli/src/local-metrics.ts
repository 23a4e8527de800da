import { hostname } from "node:os";
import type { Meter, RunMetrics, RunMetricsSources } from "@tfwalk/metrics";
import { type MetricsPushOptions, pushesMetrics } from "./alert-flags.ts";
import { reasonOf, type Say } from "./say.ts";

export interface LocalMetrics {
  runs: RunMetrics;
  close(waitMs: number): Promise<void>;
}

/** Nothing, unless metrics were asked for: their SDK is slow to load. */
export async function openLocalMetrics(
  options: MetricsPushOptions & { meter?: Meter },
  sources: RunMetricsSources,
  say: Say,
): Promise<LocalMetrics | undefined> {
  if (!options.meter && !pushesMetrics(options)) return undefined;
  const { RunMetrics, startMetrics } = await import("@tfwalk/metrics");
  if (options.meter) return { runs: new RunMetrics(options.meter, sources), close: async () => {} };

  const onFailure = (reason: string): void => say(`warning: metrics were not pushed: ${reason}`);
  try {
    const metrics = startMetrics({
      serviceName: "tfwalk",
      resource: { "service.instance.id": hostname() },
      push: { url: options.otlpMetrics || undefined, onFailure },
    });
    return { runs: new RunMetrics(metrics.meter, sources), close: (waitMs) => metrics.shutdown(waitMs) };
  } catch (error) {
    onFailure(reasonOf(error));
    return undefined;
  }
}
