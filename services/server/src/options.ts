import type { OtlpTarget } from "@tfwalk/export/otlp/target";
import type { ServiceOptions } from "@tfwalk/host/host";
import type { Retention } from "@tfwalk/model/stored-run";
import type { ParsingOptions } from "@tfwalk/parser/options";
import type { KafkaOptions } from "@tfwalk/stream/options";
import type { SocketKey } from "./stages/channel.ts";

/** Plain data, since each worker is given a copy. */
export interface ServeOptions extends KafkaOptions, ServiceOptions, ParsingOptions, Partial<Retention> {
  host: string;
  port: number;
  /** From `TFWALK_TOKEN`. */
  token?: string;
  behindProxy?: boolean;
  /** PEM files. */
  tlsCert?: string;
  tlsKey?: string;
  requestTimeout: number;
  /** The state directory, if not the user's. */
  state?: string;
  /** PostgreSQL, in place of the state directory's history. */
  database?: string;
  /** The parsers' Redis, in place of the state directory's live runs. */
  redis?: string;
  redisPassword?: string;
  redisCa?: string;
  /** From `--otlp` or the environment, for the runs that are sent here while there is no Kafka. */
  backend?: OtlpTarget;
  /** Where the stages tell of those runs. */
  liveSocket: SocketKey;
  sessionTimeout: number;
}
