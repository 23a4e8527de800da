import type { Retention } from "@tfwalk/history/types";

export interface OutputOptions extends Partial<Retention> {
  out?: string;
  otlp?: string;
  detail: "auto" | "full";
  traceUrl?: string;
  quiet?: boolean;
}
