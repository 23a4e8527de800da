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

function loginOf(flags: KafkaOptions): KafkaSettings["sasl"] {
  const { kafkaSasl: mechanism, kafkaUsername: username = "", kafkaPassword: password = "" } = flags;
  if (mechanism !== "oauthbearer") return mechanism && { mechanism, username, password };
  const { kafkaTokenFile: file, kafkaTokenCommand: command, kafkaTokenUrl: url = "", kafkaTokenScope: scope } = flags;
  const source = file ? { file } : command ? { command } : { url, clientId: username, clientSecret: password, scope };
  return { mechanism, source, extensions: flags.kafkaSaslExtensions ?? [] };
}

export function kafkaSettingsOf(flags: KafkaOptions): KafkaSettings {
  const ca = readPem("--kafka-ca", flags.kafkaCa);
  const cert = readPem("--kafka-cert", flags.kafkaCert);
  const key = readPem("--kafka-key", flags.kafkaKey);
  return {
    brokers: flags.brokers ?? [],
    partitions: flags.partitions,
    tls: String(flags.kafkaTls) === "true" || ca || cert ? { ca, cert, key } : undefined,
    sasl: loginOf(flags),
  };
}
