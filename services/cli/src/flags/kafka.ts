import { type KafkaOptions, SASL_MECHANISMS } from "@tfwalk/stream/options";
import { type Command, InvalidArgumentError } from "commander";
import { flag } from "./flag.ts";

function brokerList(text: string): string[] {
  const brokers = text.split(",").map((broker) => broker.trim());
  for (const broker of brokers) {
    const port = Number(/^[\w.-]+:(\d{1,5})$/.exec(broker)?.[1] ?? 0);
    if (port < 1 || port > 65_535) {
      throw new InvalidArgumentError("Expected HOST:PORT, or several with commas, such as kafka-1:9092,kafka-2:9092.");
    }
  }
  return brokers;
}

/** A name that can be part of a topic, a consumer group, a Redis key and a directory. */
export function kafkaName(text: string): string {
  if (/^\w[\w.-]{0,199}$/.test(text)) return text;
  throw new InvalidArgumentError("Expected up to 200 letters, digits, dots, hyphens and underscores.");
}

function partitionCount(text: string): number {
  if (/^[1-9]\d{0,2}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected a whole number from 1 to 999.");
}

export function addKafkaFlags(command: Command, { required = false } = {}): Command {
  const options = [
    flag("--brokers <host:port,...>", required ? "Kafka's address" : "ship to Kafka instead of tracing in this process")
      .argParser(brokerList)
      .makeOptionMandatory(required),
    flag("--topic-prefix <name>", "names the topics, consumer groups and Redis keys")
      .argParser(kafkaName)
      .default("tfwalk"),
    flag("--partitions <n>", "partitions of a topic that has to be created").argParser(partitionCount).default(12),
    flag("--kafka-tls [true|false]", "connect with TLS").choices(["true", "false"]),
    flag("--kafka-ca <file>", "trust this PEM certificate authority; implies --kafka-tls"),
    flag("--kafka-cert <file>", "PEM client certificate; implies --kafka-tls"),
    flag("--kafka-key <file>", "PEM key of the client certificate"),
    flag("--kafka-sasl <mechanism>", "log in with SASL").choices(SASL_MECHANISMS),
    flag("--kafka-username <name>", "SASL user"),
    flag("--kafka-password <password>", "SASL password; prefer the variable, which `ps` does not show"),
  ];
  for (const option of options) command.addOption(option.helpGroup("Kafka:"));
  return command.hook("preAction", () => {
    const given = command.opts<KafkaOptions>();
    if (!given.brokers) return;
    const login = [given.kafkaSasl, given.kafkaUsername, given.kafkaPassword];
    if (login.some(Boolean) && !login.every(Boolean)) {
      command.error("error: SASL needs all of --kafka-sasl, --kafka-username and TFWALK_KAFKA_PASSWORD");
    }
    if (Boolean(given.kafkaCert) !== Boolean(given.kafkaKey)) {
      command.error("error: --kafka-cert and --kafka-key go together");
    }
  });
}
