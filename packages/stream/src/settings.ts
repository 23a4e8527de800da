import { readFileSync } from "node:fs";
import { messageOf } from "@tfwalk/service";
import type { KafkaSettings } from "./cluster.ts";
import type { KafkaOptions } from "./options.ts";

export function readPem(flagName: string, file: string | undefined): string | undefined {
  if (!file) return undefined;
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    throw new Error(`Cannot read ${flagName}: ${messageOf(error)}`);
  }
  if (!text.includes("-----BEGIN ")) throw new Error(`${flagName} must be a PEM file, and ${file} is not one.`);
  return text;
}

export function kafkaSettingsOf(flags: KafkaOptions): KafkaSettings {
  const ca = readPem("--kafka-ca", flags.kafkaCa);
  const cert = readPem("--kafka-cert", flags.kafkaCert);
  const key = readPem("--kafka-key", flags.kafkaKey);
  const { kafkaSasl: mechanism, kafkaUsername: username = "", kafkaPassword: password = "" } = flags;
  return {
    brokers: flags.brokers ?? [],
    partitions: flags.partitions,
    tls: String(flags.kafkaTls) === "true" || ca || cert ? { ca, cert, key } : undefined,
    sasl: mechanism && { mechanism, username, password },
  };
}
