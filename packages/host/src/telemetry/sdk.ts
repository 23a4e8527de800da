import type { IncomingMessage, ServerResponse } from "node:http";
import { format } from "node:util";
import { diag, type Meter, metrics } from "@opentelemetry/api";
import { diagLogLevelFromString, getStringFromEnv } from "@opentelemetry/core";
import { PrometheusExporter } from "@opentelemetry/exporter-prometheus";
import { resourceFromAttributes } from "@opentelemetry/resources";
import type { MetricProducer, ScopeMetrics } from "@opentelemetry/sdk-metrics";
import { NodeSDK } from "@opentelemetry/sdk-node";
import pTimeout from "p-timeout";
import type { Log } from "../dependency.ts";
import { createPush, type PushOptions } from "./push.ts";

export interface TelemetryOptions {
  serviceName: string;
  /** Further resource attributes. */
  resource?: Record<string, string>;
  /** Also push by OTLP, for a process that ends too soon to be scraped. */
  push?: PushOptions;
  /** Gets what `OTEL_LOG_LEVEL` asks the SDK to tell. Without it, that is dropped. */
  log?: Log;
  /** Gives what another thread has collected, to be scraped with these. */
  otherMetrics?(): Promise<ScopeMetrics[]>;
}

export interface Telemetry {
  /** Prometheus shows the names of its instruments as given, with `_total` added to a counter's. */
  meter: Meter;
  /** Answers `GET /metrics`. */
  handleRequest(request: IncomingMessage, response: ServerResponse): void;
  /** As plain data, for the thread that is scraped. */
  collect(): Promise<ScopeMetrics[]>;
  /** Pushes one last time, for at most this long. Never rejects. */
  shutdown(waitMs?: number): Promise<void>;
}

/** The SDK's constructor chooses the console, so this comes after it. */
function sendDiagnosticsTo(log: Log | undefined): void {
  const logLevel = diagLogLevelFromString(getStringFromEnv("OTEL_LOG_LEVEL"));
  if (logLevel === undefined) return;
  const at =
    (level: keyof Log) =>
    (...parts: unknown[]): void =>
      log?.[level](format(...parts));
  const logger = { error: at("error"), warn: at("warn"), info: at("info"), debug: at("info"), verbose: at("info") };
  diag.setLogger(logger, { logLevel, suppressOverrideMessage: true });
}

/** Starts the process's one OpenTelemetry SDK, which is the global meter provider from then on. */
export function startTelemetry(options: TelemetryOptions): Telemetry {
  const { serviceName, resource = {}, push: pushOptions, log, otherMetrics } = options;
  const other: MetricProducer = {
    collect: async () => ({
      resourceMetrics: { resource: resourceFromAttributes({}), scopeMetrics: (await otherMetrics?.()) ?? [] },
      errors: [],
    }),
  };
  const scraped = new PrometheusExporter({
    preventServerStart: true,
    withoutScopeInfo: true,
    metricProducers: [other],
  });
  const push = pushOptions && createPush(pushOptions);
  const sdk = new NodeSDK({
    serviceName,
    resource: resourceFromAttributes(resource),
    // The process detector would export the command line, with its -var values.
    autoDetectResources: false,
    metricReaders: push ? [scraped, push.reader] : [scraped],
    // Left out, each of these defaults to an OTLP exporter.
    spanProcessors: [],
    logRecordProcessors: [],
    textMapPropagator: null,
  });
  sendDiagnosticsTo(log);
  sdk.start();

  let closing: Promise<void> | undefined;
  return {
    meter: metrics.getMeter("tfwalk"),
    handleRequest: (request, response) => scraped.getMetricsRequestHandler(request, response),
    collect: async () => (await scraped.collect()).resourceMetrics.scopeMetrics,
    shutdown(waitMs = 2000) {
      const fallback = (): void => push?.fail("no answer before exit");
      // A failed push has been told already.
      closing ??= pTimeout(sdk.shutdown(), { milliseconds: Math.max(1, waitMs), fallback }).catch(() => {});
      return closing;
    },
  };
}
