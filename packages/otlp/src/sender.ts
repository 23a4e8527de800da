import type { SpanBatch } from "@tfwalk/model";
import type { SendOutcome } from "./outcome.ts";
import type { OtlpTarget } from "./target.ts";

/** Keeps a request near 1 MiB at worst; gRPC servers stop at 4. */
export const SPANS_PER_REQUEST = 512;

export interface Sender {
  /** One request, without the folded spans. Over HTTP it retries within `OTEL_EXPORTER_OTLP_TIMEOUT`. */
  send(batches: readonly SpanBatch[]): Promise<SendOutcome>;
  /** Waits for a request in flight. */
  close(): Promise<void>;
}

/** Loads the exporter of the target's protocol, which takes longer than tracing a small log. It does not connect. */
export async function createSender(target: OtlpTarget): Promise<Sender> {
  const { exporterSender } = await import("./exporter-sender.ts");
  return exporterSender(target);
}
