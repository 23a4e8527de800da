import type { NoticeOptions, ThresholdOptions } from "@tfwalk/alerts/options";
import type { ServiceOptions } from "@tfwalk/service/host";
import type { OutputOptions } from "@tfwalk/sinks";
import type { KafkaOptions } from "@tfwalk/stream/options";

export interface ParserServiceOptions
  extends KafkaOptions,
    ServiceOptions,
    ThresholdOptions,
    NoticeOptions,
    Pick<OutputOptions, "detail" | "traceUrl"> {
  redis: string;
  redisPassword?: string;
  redisCa?: string;
  abandonAfter: number;
  sessionTimeout: number;
}
