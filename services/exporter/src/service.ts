import { createSender, type OtlpTarget, openTraceFile } from "@tfwalk/otlp";
import { Dependency } from "@tfwalk/service";
import { hostService } from "@tfwalk/service/host";
import { dependencyReadings, exposeMetrics, notConnected } from "@tfwalk/service/readings";
import { kafkaSettingsOf, lagReadings, topicsOf } from "@tfwalk/stream";
import { Cluster } from "@tfwalk/stream/kafka";
import { Exporter } from "./exporter.ts";
import type { ExporterServiceOptions } from "./options.ts";

export const runExporter = (flags: ExporterServiceOptions, target: OtlpTarget | undefined): Promise<void> =>
  hostService("exporter", flags, async (host) => {
    const { log, meter } = host;
    const { topicPrefix, group } = flags;
    const { spans, dead } = topicsOf(topicPrefix);
    const [kafka, health] = [new Dependency("kafka", log), new Dependency("backend", log)];
    const exporter = new Exporter({
      cluster: new Cluster(kafkaSettingsOf(flags), [spans, dead], kafka),
      topicPrefix,
      group,
      sessionTimeoutMs: flags.sessionTimeout,
      backend: target && { sender: await createSender(target), label: target.label, health },
      file: flags.out ? openTraceFile(flags.out, "a") : undefined,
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
    return 0;
  });
