import type { NoticeOptions, ThresholdOptions } from "@tfwalk/alerts/options";
import type { IdentityOptions } from "@tfwalk/context";
import type { ReaderSettings } from "@tfwalk/input/reader-settings";
import type { MetricLabelOptions } from "@tfwalk/metrics";
import type { ServiceOptions } from "@tfwalk/service/host";
import type { OutputOptions } from "@tfwalk/sinks";
import type { KafkaOptions } from "@tfwalk/stream/options";

export interface TailOptions
  extends KafkaOptions,
    ServiceOptions,
    IdentityOptions,
    MetricLabelOptions,
    OutputOptions,
    ReaderSettings,
    ThresholdOptions,
    NoticeOptions {
  state?: string;
  once?: boolean;
  endAfter: number;
  maxSilence: number;
  endOnStop?: boolean;
  shipTimeout: number;
}
