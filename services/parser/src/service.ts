import { Dependency } from "@tfwalk/host";
import { hostService } from "@tfwalk/host/host";
import { dependencyReadings, exposeMetrics, notConnected } from "@tfwalk/host/readings";
import { keepHeapSmall } from "@tfwalk/host/v8-flags";
import { kafkaSettingsOf, lagReadings, readPem, topicsOf } from "@tfwalk/stream";
import { Cluster } from "@tfwalk/stream/kafka";
import { CheckpointStore } from "./checkpoint-store.ts";
import { openParserLive } from "./live.ts";
import type { ParserServiceOptions } from "./options.ts";
import { Parser } from "./parser.ts";
import { openReporting, settingsOf } from "./reporting.ts";

export const runParser = (flags: ParserServiceOptions): Promise<void> =>
  hostService("parser", flags, async (host) => {
    keepHeapSmall();
    const { log, meter } = host;
    const { topicPrefix } = flags;
    const redisSettings = { url: flags.redis, password: flags.redisPassword, ca: readPem("--redis-ca", flags.redisCa) };
    const live = openParserLive(redisSettings, topicPrefix, log);
    const { notifier, measure } = await openReporting(flags, host, {
      openRuns: () => parser.openRuns,
      holderOf: live.holderOf,
    });

    const [kafka, redis] = [new Dependency("kafka", log), new Dependency("redis", log)];
    const parser: Parser = new Parser({
      cluster: new Cluster(kafkaSettingsOf(flags), Object.values(topicsOf(topicPrefix)), kafka),
      store: new CheckpointStore(redisSettings, topicPrefix, redis),
      topicPrefix,
      sessionTimeoutMs: flags.sessionTimeout,
      abandonAfterMs: flags.abandonAfter,
      settings: settingsOf(flags),
      log,
      notifier,
      onOutput(output) {
        live.heard(output.batch);
        measure(output);
      },
    });

    const { consumer } = parser;
    const { stats, dropped } = parser.batches;
    host.unready = () => [...notConnected([kafka, redis]), ...(consumer.joined ? [] : ["not in its consumer group"])];
    exposeMetrics(meter, {
      ...dependencyReadings([kafka, redis]),
      ...lagReadings(consumer),
      tfwalk_open_runs: () => parser.openRuns.length,
      tfwalk_bytes: () => ["direction", { in: stats.bytesIn, out: stats.bytesOut }],
      tfwalk_spans: () => stats.spans,
      tfwalk_dropped: () => ["reason", { ...dropped, expired: consumer.expired }],
      tfwalk_abandoned_runs: () => stats.abandoned,
      tfwalk_rebuilds: () => stats.rebuilds,
      tfwalk_checkpoint_bytes: () => stats.checkpointBytes,
    });
    void live.publish(parser, host.stop);
    await parser.run(host.stop);
    return 0;
  });
