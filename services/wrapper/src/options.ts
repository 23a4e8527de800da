import type { OutputOptions } from "@tfwalk/export";
import type { NoticeOptions, ThresholdOptions } from "@tfwalk/export/alerts/options";
import type { MetricsPushOptions } from "@tfwalk/export/metrics";
import type { KafkaOptions } from "@tfwalk/stream/options";
import type { ReaderSettings } from "@tfwalk/trace/input/reader-settings";

interface OwnOptions {
  server?: string;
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
