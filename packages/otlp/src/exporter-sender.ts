import { DiagLogLevel, diag } from "@opentelemetry/api";
import type { SpanExporter } from "@opentelemetry/sdk-trace-base";
import { outcomeOf, type SendOutcome } from "./outcome.ts";
import { readableSpans } from "./readable-span.ts";
import type { Sender } from "./sender.ts";
import type { OtlpTarget } from "./target.ts";

// Through modules of our own: a bundled CommonJS package that is imported on demand has no named exports.
const exporterModules = {
  "http/protobuf": () => import("./exporters/protobuf.ts"),
  "http/json": () => import("./exporters/json.ts"),
  grpc: () => import("./exporters/grpc.ts"),
};

/** The exporters call two bad answers a success, and tell only the global logger, just before their callback. */
let doubt: SendOutcome | undefined;

function noteDoubt(...parts: unknown[]): void {
  const text = parts.filter((part) => typeof part === "string").join(" ");
  const rejected = Number(/Partial Success.*"rejectedSpans":"?(\d+)/.exec(text)?.[1]);
  const body = parts.at(-1);
  // The protobuf exporter passes the body along; the JSON one only quotes its parser.
  const webPage = Buffer.isBuffer(body)
    ? /^\s*</.test(body.toString("latin1", 0, 100))
    : /parse trace export response: Unexpected token '?</.test(text);
  if (rejected > 0) doubt = { status: "accepted", rejected, reason: /"errorMessage":"([^"]{1,200})/.exec(text)?.[1] };
  if (webPage) doubt = { status: "retry", reason: "it answered with a web page, so it is not an OTLP endpoint" };
  queueMicrotask(() => {
    doubt = undefined;
  });
}

export async function exporterSender(target: OtlpTarget): Promise<Sender> {
  const ignore = (): void => {};
  diag.setLogger(
    { warn: noteDoubt, error: ignore, info: ignore, debug: ignore, verbose: ignore },
    { logLevel: DiagLogLevel.WARN, suppressOverrideMessage: true },
  );
  const { OTLPTraceExporter } = await exporterModules[target.protocol]();
  const exporter: SpanExporter = new OTLPTraceExporter({ url: target.url });

  return {
    async send(batches) {
      const spans = readableSpans(batches);
      if (spans.length === 0) return { status: "accepted", rejected: 0 };
      return new Promise((resolve) => {
        exporter.export(spans, ({ code, error }) => {
          resolve(code === 0 ? (doubt ?? { status: "accepted", rejected: 0 }) : outcomeOf(error));
        });
      });
    },
    close: () => exporter.shutdown(),
  };
}
