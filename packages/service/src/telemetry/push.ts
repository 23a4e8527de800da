import { ExportResultCode, getNumberFromEnv, getStringFromEnv } from "@opentelemetry/core";
import { OTLPMetricExporter as GrpcExporter } from "@opentelemetry/exporter-metrics-otlp-grpc";
import { OTLPMetricExporter as JsonExporter } from "@opentelemetry/exporter-metrics-otlp-http";
import { OTLPMetricExporter as ProtobufExporter } from "@opentelemetry/exporter-metrics-otlp-proto";
import { PeriodicExportingMetricReader, type PushMetricExporter } from "@opentelemetry/sdk-metrics";

export interface PushOptions {
  /** Over HTTP, the whole address, such as `http://collector:4318/v1/metrics`. By default `OTEL_*` decides. */
  url?: string;
  /** Hears of the first failure only. */
  onFailure(reason: string): void;
}

const TIMEOUT_MS = 2000;

function createExporter(url: string | undefined): PushMetricExporter {
  const protocol =
    getStringFromEnv("OTEL_EXPORTER_OTLP_METRICS_PROTOCOL") ?? getStringFromEnv("OTEL_EXPORTER_OTLP_PROTOCOL");
  const options = { url, timeoutMillis: TIMEOUT_MS };
  if (protocol === "grpc") return new GrpcExporter(options);
  return protocol === "http/json" ? new JsonExporter(options) : new ProtobufExporter(options);
}

export function createPush({ url, onFailure }: PushOptions) {
  let failed = false;
  function fail(reason: string): void {
    if (!failed) onFailure(reason);
    failed = true;
  }

  const exporter = createExporter(url);
  // The reader tells only a global handler of a failure.
  const send = exporter.export.bind(exporter);
  exporter.export = (data, done) =>
    send(data, (result) => {
      const code = (result.error as { code?: unknown } | undefined)?.code;
      // An error's message may quote the address, and so its credentials.
      if (result.code === ExportResultCode.FAILED) fail(code === undefined ? "not accepted" : `error ${code}`);
      done(result);
    });

  const intervalMs = Math.max(getNumberFromEnv("OTEL_METRIC_EXPORT_INTERVAL") ?? 15_000, 100);
  return { reader: new PeriodicExportingMetricReader({ exporter, exportIntervalMillis: intervalMs }), fail };
}
