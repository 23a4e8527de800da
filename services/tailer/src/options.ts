import type { OutputOptions } from "@tfwalk/export";
import type { NoticeOptions, ThresholdOptions } from "@tfwalk/export/alerts/options";
import type { MetricLabelOptions } from "@tfwalk/export/metrics";
import type { IdentityOptions } from "@tfwalk/host/context/run-context";
import type { ServiceOptions } from "@tfwalk/host/host";
import type { KafkaOptions } from "@tfwalk/stream/options";
import type { ReaderSettings } from "@tfwalk/trace/input/reader-settings";

export interface TailOptions
  extends KafkaOptions,
    ServiceOptions,
    IdentityOptions,
    MetricLabelOptions,
    OutputOptions,
    ReaderSettings,
    ThresholdOptions,
    NoticeOptions {
  server?: string;
  state?: string;
  once?: boolean;
  endAfter: number;
  maxSilence: number;
  endOnStop?: boolean;
  shipTimeout: number;
}
