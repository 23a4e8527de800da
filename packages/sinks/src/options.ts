export interface OutputOptions {
  out?: string;
  otlp?: string;
  detail: "auto" | "full";
  traceUrl?: string;
  quiet?: boolean;
}
