export const SASL_MECHANISMS = ["plain", "scram-sha-256", "scram-sha-512"] as const;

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
}
