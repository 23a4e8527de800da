import { createSender } from "@tfwalk/export/otlp";
import { otlpTarget, setting } from "@tfwalk/export/otlp/target";
import { type DoctorOptions, note, ok, type Result, wrong } from "./result.ts";

function mendFor(reason: string): string {
  if (/HTTP 40[13]|UNAUTHENTICATED|PERMISSION_DENIED/.test(reason))
    return "Check the key in OTEL_EXPORTER_OTLP_HEADERS";
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY|certificate/.test(reason))
    return "Check the name in its certificate, and name its authority in OTEL_EXPORTER_OTLP_CERTIFICATE";
  return "Check its address and OTEL_EXPORTER_OTLP_PROTOCOL. Port 4318 is usual for HTTP, and 4317 for grpc";
}

export async function* checkBackend({ otlp, otlpMetrics }: DoctorOptions): AsyncGenerator<Result> {
  if (otlpMetrics) yield note("--otlp-metrics is not checked");
  const target = otlpTarget(otlp);
  if (!target) {
    if (setting(process.env, "ENDPOINT"))
      yield note("an endpoint is set, but OTEL_SDK_DISABLED or OTEL_TRACES_EXPORTER turns it off", "Give it as --otlp");
    return;
  }
  const outcome = await createSender(target).send([]);
  const backend = `${target.label} (${target.protocol})`;
  if (outcome.status === "accepted") yield ok(`${backend} takes a request with no spans`, "whether it keeps spans");
  else if (outcome.status === "retry")
    yield wrong(`spans cannot reach ${backend}: ${outcome.reason}`, mendFor(outcome.reason));
  else {
    const cannotTell = "whether it takes one with spans. Try tfwalk trace ID";
    yield { ...note(`${backend} refuses a request with no spans: ${outcome.reason}`), cannotTell };
  }
}
