import type { Dependency } from "@tfwalk/host";
import { kafkaSettingsOf, topicsOf } from "@tfwalk/stream";
import { Cluster } from "@tfwalk/stream/kafka";
import type { KafkaOptions } from "@tfwalk/stream/options";
import type { Transport } from "./transport.ts";

export function kafkaTransport(options: KafkaOptions, health: Dependency): Transport {
  const topic = topicsOf(options.topicPrefix).logs;
  const cluster = new Cluster(kafkaSettingsOf(options), [topic], health);
  return {
    name: "Kafka",
    health,
    sendsOn: { spans: true, notices: true, metrics: true },
    probe: () => cluster.probe(),
    async send(records, onRefused) {
      await cluster.send(
        records.map((record) => ({ topic, ...record })),
        ({ key }) => {
          const message = `Kafka refused a record of run ${key} as too large. Raise the topic's max.message.bytes.`;
          onRefused({ kind: "too_large", records: 1, message });
        },
      );
      return records.length;
    },
    close: () => cluster.close(),
  };
}
