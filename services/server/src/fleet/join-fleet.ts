import { Dependency, messageOf, OutageError, pause } from "@tfwalk/host";
import type { Host } from "@tfwalk/host/host";
import { exposeMetrics, notConnected } from "@tfwalk/host/readings";
import { lagReadings } from "@tfwalk/stream";
import type { Sources } from "../sources.ts";
import type { Readers } from "../threads/readers.ts";
import { expectInKafka } from "./expect.ts";
import { SpanConsumer } from "./span-consumer.ts";

const PING_MS = 1000;

async function watchDatabase({ history }: Sources, health: Dependency, stop: AbortSignal): Promise<void> {
  while (!stop.aborted) {
    try {
      await (await history()).ping();
      health.answered();
    } catch (error) {
      health.failed(new OutageError(messageOf(error)));
    }
    await pause(PING_MS, stop);
  }
}

/** Fills the database from Kafka, if there is one, and tells the host how the fleet's systems are. Until the stop. */
export async function joinFleet(sources: Sources, readers: Readers, host: Host): Promise<void> {
  const { options } = sources;
  const { log, meter, stop } = host;
  const [postgres, kafka] = [new Dependency("postgres", log), new Dependency("kafka", log)];
  const writing = new Dependency("postgres for writing", log);
  const spans =
    options.brokers &&
    new SpanConsumer(options, { kafka, writing, log, stop }, expectInKafka(options, readers.expected, host));
  const used = spans ? [postgres, kafka] : [postgres];

  host.unready = () => [
    ...notConnected(used),
    ...(writing.problem ? ["cannot write to postgres"] : []),
    ...(spans && !spans.consumer.joined ? ["not in its consumer group"] : []),
  ];
  exposeMetrics(meter, {
    tfwalk_dependency_up: () => {
      const up = Object.fromEntries(used.map(({ name, problem }) => [name, problem ? 0 : 1]));
      return ["dependency", writing.problem ? { ...up, postgres: 0 } : up];
    },
    ...(spans && {
      ...lagReadings(spans.consumer),
      tfwalk_bytes: () => ["direction", { in: spans.stats.bytesIn }],
      tfwalk_spans: () => spans.stats.spans,
      tfwalk_dropped: () => ["reason", { ...spans.dropped, expired: spans.consumer.expired }],
    }),
  });
  // A ping may hang for as long as the database is silent, and the stop does not wait for it.
  void watchDatabase(sources, postgres, stop);
  await spans?.consumer.run(stop);
}
