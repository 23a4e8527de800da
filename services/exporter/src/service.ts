import { acknowledgedSink, fileSink } from "@tfwalk/export";
import type { OtlpTarget } from "@tfwalk/export/otlp/target";
import { Dependency } from "@tfwalk/host";
import { hostService } from "@tfwalk/host/host";
import { dependencyReadings, exposeMetrics, notConnected } from "@tfwalk/host/readings";
import type { Sink } from "@tfwalk/model";
import { kafkaSettingsOf, lagReadings, topicsOf } from "@tfwalk/stream";
import { Cluster } from "@tfwalk/stream/kafka";
import { watchedBackend } from "./backend.ts";
import { Exporter } from "./exporter.ts";
import type { ExporterServiceOptions } from "./options.ts";

export const runExporter = (flags: ExporterServiceOptions, target: OtlpTarget | undefined): Promise<void> =>
  hostService("exporter", flags, async (host) => {
    const { log, meter } = host;
    const { topicPrefix, group } = flags;
    const { spans, dead } = topicsOf(topicPrefix);
    const [kafka, health] = [new Dependency("kafka", log), new Dependency("backend", log)];
    const sinks: Sink[] = [];
    if (target)
      sinks.push(acknowledgedSink(watchedBackend(target, health, "Kafka"), (spans) => exporter.deadLetter(spans)));
    if (flags.out) sinks.push(fileSink(flags.out, { append: true, openAtOnce: true }));
    const exporter: Exporter = new Exporter({
      cluster: new Cluster(kafkaSettingsOf(flags), [spans, dead], kafka),
      topicPrefix,
      group,
      sessionTimeoutMs: flags.sessionTimeout,
      sinks,
      log,
    });

    const { consumer, stats } = exporter;
    // The backend is tried only when there are spans for it, so it counts as up until one is not taken.
    host.unready = () => [
      ...notConnected(health.problem ? [kafka, health] : [kafka]),
      ...(consumer.joined ? [] : ["not in its consumer group"]),
    ];
    exposeMetrics(meter, {
      ...dependencyReadings([kafka, health]),
      ...lagReadings(consumer),
      tfwalk_bytes: () => ["direction", { in: stats.bytesIn }],
      tfwalk_spans: () => stats.spans,
      tfwalk_dropped: () => ["reason", { ...exporter.dropped, expired: consumer.expired }],
    });
    await consumer.run(host.stop);
    for (const sink of sinks) await sink.close(host.stop);
    return 0;
  });
