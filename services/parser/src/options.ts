import type { NoticeOptions, ThresholdOptions } from "@tfwalk/alerts/options";
import type { RunSettings } from "@tfwalk/engine";
import type { MetricLabelOptions } from "@tfwalk/metrics";
import type { ServiceOptions } from "@tfwalk/service/host";
import type { KafkaOptions } from "@tfwalk/stream/options";

export interface ParserServiceOptions
  extends KafkaOptions,
    ServiceOptions,
    ThresholdOptions,
    NoticeOptions,
    MetricLabelOptions,
    Pick<RunSettings, "detail"> {
  traceUrl?: string;
  redis: string;
  redisPassword?: string;
  redisCa?: string;
  abandonAfter: number;
  sessionTimeout: number;
}
