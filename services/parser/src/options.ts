import type { NoticeOptions, ThresholdOptions } from "@tfwalk/export/alerts/options";
import type { MetricLabelOptions } from "@tfwalk/export/metrics";
import type { ServiceOptions } from "@tfwalk/host/host";
import type { KafkaOptions } from "@tfwalk/stream/options";
import type { RunSettings } from "@tfwalk/trace";

/** Of the parser's stage, wherever it runs. */
export interface ParsingOptions
  extends ThresholdOptions,
    NoticeOptions,
    MetricLabelOptions,
    Pick<RunSettings, "detail"> {
  traceUrl?: string;
  abandonAfter: number;
}

export interface ParserServiceOptions extends KafkaOptions, ServiceOptions, ParsingOptions {
  redis: string;
  redisPassword?: string;
  redisCa?: string;
  sessionTimeout: number;
}
