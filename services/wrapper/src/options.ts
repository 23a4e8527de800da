import type { NoticeOptions, ThresholdOptions } from "@tfwalk/alerts/options";
import type { ReaderSettings } from "@tfwalk/input/reader-settings";
import type { MetricsPushOptions } from "@tfwalk/metrics";
import type { OutputOptions } from "@tfwalk/sinks";
import type { KafkaOptions } from "@tfwalk/stream/options";

interface OwnOptions {
  state?: string;
  keepLog?: string;
  project?: string;
  /** This process stands in for Terraform, so whoever kills it means Terraform. */
  asShim?: boolean;
}

export type RunOptions = OutputOptions &
  OwnOptions &
  ReaderSettings &
  ThresholdOptions &
  NoticeOptions &
  MetricsPushOptions &
  KafkaOptions;
