import { Dependency } from "@tfwalk/service";
import { topicsOf } from "@tfwalk/stream";
import type { RunDestination } from "@tfwalk/tflog";
import { describeUnshipped, openShipper } from "../kafka-destination.ts";
import type { Host } from "../service-host.ts";
import { dependencyReadings, notConnected, type Readings } from "../service-metrics.ts";
import { stateDirectory } from "../state-directory.ts";
import type { TailFlags } from "./tail.ts";

export interface TailDestination {
  /** Calls may overlap. */
  send: RunDestination["send"];
  /** Positions are kept apart for each destination, so that none is sent the second half of a run. */
  name: string;
  keepsOpenRuns: boolean;
  readings: Readings;
  stats: { bytesOut: number; dropped: Record<string, number> };
  unready(): string[];
  /** Gives whether everything arrived. */
  close(): Promise<boolean>;
}

export function toKafka(flags: TailFlags, { log, stop }: Host): TailDestination {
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

export async function toThisProcess(flags: TailFlags, { log, meter }: Host): Promise<TailDestination> {
  const [{ openLocalDestination }, { default: pLimit }] = await Promise.all([
    import("../local-destination.ts"),
    import("p-limit"),
  ]);
  const say = (line: string): void => (/^(warning|alert)/i.test(line) ? log.warn(line) : log.info(line));
  const destination = await openLocalDestination({ ...flags, continuous: true, meter, say });
  const inTurn = pLimit(1);
  return {
    send: (batches, origin) => inTurn(() => destination.send(batches, origin)),
    name: "local",
    keepsOpenRuns: false,
    readings: {},
    stats: { bytesOut: 0, dropped: {} },
    unready: () => [],
    async close() {
      await destination.close(flags.shipTimeout);
      return destination.complete;
    },
  };
}
