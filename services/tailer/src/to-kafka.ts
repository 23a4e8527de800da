import { Dependency } from "@tfwalk/service";
import type { Host } from "@tfwalk/service/host";
import { dependencyReadings, notConnected } from "@tfwalk/service/readings";
import { stateDirectory } from "@tfwalk/service/state-directory";
import { topicsOf } from "@tfwalk/stream";
import type { TailDestination } from "./destination.ts";
import type { TailOptions } from "./options.ts";
import { describeUnshipped, openShipper } from "./ship/kafka-destination.ts";

export function toKafka(flags: TailOptions, { log, stop }: Host): TailDestination {
  const directory = stateDirectory(flags.state);
  const kafka = new Dependency("kafka", log);
  const shipper = openShipper(flags, directory, kafka, log);
  const { outbox, stats } = shipper;
  // The logs may be about to go, and --once must come to an end.
  if (flags.once || stop.aborted) shipper.liftLimit();
  stop.addEventListener("abort", () => shipper.liftLimit());
  return {
    send: (batches, origin) => shipper.send(batches, origin),
    name: topicsOf(flags.topicPrefix).logs,
    keepsOpenRuns: true,
    readings: { ...dependencyReadings([kafka]), tfwalk_outbox_bytes: () => outbox.bytes },
    stats,
    unready: () => notConnected([kafka]),
    async close() {
      for (let before = Number.POSITIVE_INFINITY; outbox.bytes > 0 && outbox.bytes < before; ) {
        before = outbox.bytes;
        await shipper.flush(flags.shipTimeout);
      }
      await shipper.close(0);
      if (outbox.bytes > 0) log.warn(describeUnshipped(flags, directory, shipper));
      return outbox.bytes === 0 && Object.values(stats.dropped).every((count) => count === 0);
    },
  };
}
