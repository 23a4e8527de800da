import type { ServiceOptions } from "@tfwalk/service/host";
import type { OutputOptions } from "@tfwalk/sinks";
import type { KafkaOptions } from "@tfwalk/stream/options";

export interface ExporterServiceOptions extends KafkaOptions, ServiceOptions, Pick<OutputOptions, "otlp" | "out"> {
  group?: string;
  sessionTimeout: number;
}
