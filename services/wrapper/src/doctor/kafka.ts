import { counted } from "@tfwalk/model/phrase";
import { kafkaSettingsOf, topicsOf } from "@tfwalk/stream";
import { type DoctorOptions, note, ok, type Result, unlogged } from "./result.ts";

export async function* checkKafka(options: DoctorOptions): AsyncGenerator<Result> {
  if (!options.brokers) return;
  const { Cluster } = await import("@tfwalk/stream/kafka");
  const [kafka, topic] = [`Kafka at ${options.brokers.join(",")}`, topicsOf(options.topicPrefix).logs];
  // It would create any topic that it was given.
  const partitions = await new Cluster(kafkaSettingsOf(options), [], unlogged("kafka")).partitionsOf(topic);
  yield partitions > 0
    ? ok(
        `${kafka} has ${topic}, with ${counted(partitions, "partition")}`,
        "whether this user may write to it, or a parser reads it",
      )
    : {
        ...note(
          `${kafka} answers, and lists no ${topic}. The first run tries to create it`,
          "If a parser runs already, check --topic-prefix and this user's ACLs",
        ),
        cannotTell: "whether this user may create it",
      };
}
