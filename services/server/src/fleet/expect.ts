import { Dependency, type Log, messageOf } from "@tfwalk/host";
import { addExpectations, type Expectations, type ExpectationsOptions } from "@tfwalk/store/query/expectations";
import { encodeExpected, kafkaSettingsOf, topicsOf } from "@tfwalk/stream";
import { Cluster } from "@tfwalk/stream/kafka";
import type { ServeOptions } from "../options.ts";

const UNHEARD: Log = { info() {}, warn() {}, error() {} };

/**
 * Adds what is expected of each run to its records in Kafka, for its parser to judge by. It has a connection of its
 * own, so that a refusal to write there does not make Kafka seem to be down.
 */
export function expectInKafka(
  options: ServeOptions,
  lookUp: ExpectationsOptions["lookUp"],
  { log, stop }: { log: Log; stop: AbortSignal },
): Expectations {
  const { logs: topic } = topicsOf(options.topicPrefix);
  const cluster = new Cluster(kafkaSettingsOf(options), [topic], new Dependency("kafka", UNHEARD));
  stop.addEventListener("abort", () => cluster.close());
  const onFault = (error: unknown): void =>
    log.warn(`Cannot send usual times to ${topic}, so stalls are judged without history: ${messageOf(error)}`);
  return addExpectations({
    lookUp,
    add: (runIds, expected) =>
      cluster.send(
        runIds.map((key) => ({ topic, key, value: encodeExpected(key, expected, Date.now()) })),
        () => onFault("Kafka refused the record as too large."),
      ),
    onFault,
    stop,
  });
}
