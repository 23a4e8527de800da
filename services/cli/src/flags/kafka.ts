import { type KafkaOptions, SASL_MECHANISMS } from "@tfwalk/stream/options";
import { type Command, InvalidArgumentError } from "commander";
import { flag, kafkaFlag } from "./flag.ts";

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

function extensionList(text: string): string[] {
  const extensions = text.split(",").map((extension) => extension.trim());
  if (extensions.every((extension) => /^(?!auth=)[A-Za-z]+=[ -~]+$/.test(extension))) return extensions;
  throw new InvalidArgumentError("Expected NAME=VALUE, or several with commas, with only letters in a name.");
}

/** What is wrong with the flags for logging in, if anything. It quotes none of them. */
function loginFault(given: KafkaOptions): string | undefined {
  const { kafkaSasl, kafkaUsername, kafkaPassword, kafkaTokenUrl: url } = given;
  const sources = [url, given.kafkaTokenFile, given.kafkaTokenCommand].filter(Boolean);
  if (kafkaSasl !== "oauthbearer") {
    if (sources.length > 0 || given.kafkaTokenScope || given.kafkaSaslExtensions) {
      return "--kafka-token-* and --kafka-sasl-extensions need --kafka-sasl oauthbearer";
    }
    const login = [kafkaSasl, kafkaUsername, kafkaPassword];
    const partial = login.some(Boolean) && !login.every(Boolean);
    return partial ? "SASL needs all of --kafka-sasl, --kafka-username and TFWALK_KAFKA_PASSWORD" : undefined;
  }
  if (sources.length !== 1)
    return "oauthbearer needs one of --kafka-token-url, --kafka-token-file and --kafka-token-command";
  if (!url) return given.kafkaTokenScope && "--kafka-token-scope needs --kafka-token-url";
  if (!/^https?:\/\/[^@/]+(\/|$)/.test(url) || !URL.canParse(url)) {
    return "--kafka-token-url must be an https:// or http:// URL, with no user or password in it";
  }
  if (kafkaUsername && kafkaPassword) return undefined;
  return "--kafka-token-url needs the client's id in --kafka-username, and its secret in TFWALK_KAFKA_PASSWORD";
}

export function addKafkaFlags(
  command: Command,
  { required = false, purpose = "send events to these Kafka brokers instead of tracing in this process" } = {},
): Command {
  const options = [
    flag("--brokers <host:port,...>", required ? "the addresses of Kafka's brokers" : purpose)
      .argParser(brokerList)
      .makeOptionMandatory(required),
    kafkaFlag("--topic-prefix <name>", "the prefix of topics, consumer groups and Redis keys")
      .argParser(kafkaName)
      .default("tfwalk"),
    kafkaFlag("--partitions <n>", "the number of partitions for a topic that does not exist yet")
      .argParser(partitionCount)
      .default(12),
    kafkaFlag(
      "--kafka-tls [true|false]",
      "connect with TLS; this is the default for plain and oauthbearer logins, except on loopback",
    ).choices(["true", "false"]),
    kafkaFlag("--kafka-ca <file>", "trust this PEM certificate authority; implies --kafka-tls"),
    kafkaFlag("--kafka-cert <file>", "the PEM client certificate; implies --kafka-tls"),
    kafkaFlag("--kafka-key <file>", "the PEM key of the client certificate"),
    kafkaFlag("--kafka-sasl <mechanism>", "log in with this SASL mechanism").choices(SASL_MECHANISMS),
    kafkaFlag("--kafka-username <name>", "the SASL user, or the OAuth client id"),
    kafkaFlag(
      "--kafka-password <password>",
      "the SASL password, or the OAuth client secret; prefer the variable, which `ps` does not show",
    ),
    kafkaFlag("--kafka-token-url <url>", "get OAuth tokens from this endpoint, with the client's id and secret"),
    kafkaFlag("--kafka-token-scope <scopes>", "the scopes to request from --kafka-token-url"),
    kafkaFlag("--kafka-token-file <file>", "read the OAuth token from this file at each login"),
    kafkaFlag("--kafka-token-command <command>", "a shell command that prints an OAuth token"),
    kafkaFlag(
      "--kafka-sasl-extensions <name=value,...>",
      "extensions to send with the OAuth token, such as Confluent Cloud's logicalCluster",
    ).argParser(extensionList),
  ];
  for (const option of options) command.addOption(option);
  return command.hook("preAction", () => {
    const given = command.opts<KafkaOptions>();
    if (!given.brokers) return;
    const fault = loginFault(given);
    if (fault) command.error(`error: ${fault}`);
    if (Boolean(given.kafkaCert) !== Boolean(given.kafkaKey)) {
      command.error("error: --kafka-cert and --kafka-key go together");
    }
  });
}
