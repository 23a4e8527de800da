import type { NoticeOptions, ThresholdOptions } from "@tfwalk/alerts/options";
import type { LiveReaderSettings } from "@tfwalk/input/reader-settings";
import type { MetricsPushOptions } from "@tfwalk/metrics";
import type { OutputOptions } from "@tfwalk/sinks";
import type { KafkaOptions } from "@tfwalk/stream/options";

export type RunOptions = OutputOptions & { state?: string; keepLog?: string } & LiveReaderSettings &
  ThresholdOptions &
  NoticeOptions &
  MetricsPushOptions &
  KafkaOptions;
