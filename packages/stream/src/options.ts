export const SASL_MECHANISMS = ["plain", "scram-sha-256", "scram-sha-512", "oauthbearer"] as const;

export interface KafkaOptions {
  brokers?: string[];
  topicPrefix: string;
  partitions: number;
  /** A variable can only hold text, and `false` there must mean false. */
  kafkaTls?: true | "true" | "false";
  kafkaCa?: string;
  kafkaCert?: string;
  kafkaKey?: string;
  kafkaSasl?: (typeof SASL_MECHANISMS)[number];
  kafkaUsername?: string;
  kafkaPassword?: string;
  kafkaTokenUrl?: string;
  kafkaTokenScope?: string;
  kafkaTokenFile?: string;
  kafkaTokenCommand?: string;
  kafkaSaslExtensions?: string[];
}

/** The flags that lead to the same topics, to be shown to the user. Those that may hold a secret are left out. */
export function shownKafkaFlags(options: KafkaOptions): string[] {
  return Object.entries({
    "--brokers": options.brokers,
    "--topic-prefix": options.topicPrefix === "tfwalk" ? undefined : options.topicPrefix,
    "--kafka-tls": options.kafkaTls,
    "--kafka-ca": options.kafkaCa,
    "--kafka-cert": options.kafkaCert,
    "--kafka-key": options.kafkaKey,
    "--kafka-sasl": options.kafkaSasl,
    "--kafka-username": options.kafkaUsername,
    "--kafka-token-url": options.kafkaTokenUrl?.includes("?") ? undefined : options.kafkaTokenUrl,
    "--kafka-token-scope": options.kafkaTokenScope,
    "--kafka-token-file": options.kafkaTokenFile,
    "--kafka-sasl-extensions": options.kafkaSaslExtensions,
  }).flatMap(([name, value]) => (value === undefined ? [] : [name, String(value)]));
}
