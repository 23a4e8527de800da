import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { type Meter, metrics } from "@opentelemetry/api";
import { PrometheusExporter } from "@opentelemetry/exporter-prometheus";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { NodeSDK, type NodeSDKConfiguration } from "@opentelemetry/sdk-node";
import { createPush, type PushOptions } from "./push.ts";

export interface MetricsOptions {
  serviceName: string;
  /** Further resource attributes. */
  resource?: Record<string, string>;
  /** Also push by OTLP, for a process that ends too soon to be scraped. */
  push?: PushOptions;
}

export interface Metrics {
  /** For further instruments. Prometheus shows their names as given, with `_total` added to a counter's. */
  meter: Meter;
  /** Answers `GET /metrics`. */
  handleRequest(request: IncomingMessage, response: ServerResponse): void;
  /** Pushes one last time, for at most this long. Never rejects. */
  shutdown(waitMs?: number): Promise<void>;
}

/** Given OTEL_LOG_LEVEL, the SDK would log to standard output, which belongs to Terraform. */
function quietSdk(configuration: Partial<NodeSDKConfiguration>): NodeSDK {
  const level = process.env.OTEL_LOG_LEVEL;
  delete process.env.OTEL_LOG_LEVEL;
  try {
    return new NodeSDK(configuration);
  } finally {
    if (level !== undefined) process.env.OTEL_LOG_LEVEL = level;
  }
}

export function startMetrics({ serviceName, resource, push: pushOptions }: MetricsOptions): Metrics {
  const scraped = new PrometheusExporter({ preventServerStart: true, withoutScopeInfo: true });
  const push = pushOptions && createPush(pushOptions);
  const sdk = quietSdk({
    resource: resourceFromAttributes({ "service.name": serviceName, ...resource }),
    // The process detector would export the command line, with its -var values.
    autoDetectResources: false,
    metricReaders: push ? [scraped, push.reader] : [scraped],
    // Left out, each of these defaults to an OTLP exporter.
    spanProcessors: [],
    logRecordProcessors: [],
    textMapPropagator: null,
  });
  sdk.start();
  const meter = metrics.getMeter("tfwalk");
  // The SDK hands out its provider only through a global, which a second one could not take while it is set.
  metrics.disable();

  let closing: Promise<void> | undefined;
  async function close(waitMs: number): Promise<void> {
    const done = new AbortController();
    const late = sleep(waitMs, undefined, { signal: done.signal }).then(() => push?.fail("no answer before exit"));
    await Promise.race([sdk.shutdown(), late]).catch(() => {});
    done.abort();
  }

  return {
    meter,
    handleRequest: (request, response) => scraped.getMetricsRequestHandler(request, response),
    shutdown(waitMs = 2000) {
      closing ??= close(waitMs);
      return closing;
    },
  };
}
