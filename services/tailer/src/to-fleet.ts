import path from "node:path";
import { Dependency } from "@tfwalk/host";
import { DISK_MARGIN_BYTES, diskOf, keepMargin } from "@tfwalk/host/disk";
import type { Host } from "@tfwalk/host/host";
import { stateDirectory } from "@tfwalk/host/state-directory";
import { counted } from "@tfwalk/model/phrase";
import type { TailDestination } from "./destination.ts";
import type { TailOptions } from "./options.ts";
import { expireOutboxes } from "./ship/expiry.ts";
import { describeExpired, describeUnshipped, openShipper } from "./ship/open-shipper.ts";
import { nothingIsSent, type Route } from "./ship/route.ts";
import type { Transport } from "./ship/transport.ts";

const EXPIRY_EVERY_MS = 3_600_000;

export interface FleetTailDestination extends TailDestination {
  /** The variables may be there for the commands that read, and the server has not said otherwise. */
  unconfirmed: boolean;
  sendsOn: Transport["sendsOn"];
}

/** Gives nothing if the token may only read. With `onlyReader`, a token that is refused holds reading back. */
export async function toFleet(
  route: Route,
  flags: TailOptions,
  { log, stop }: Host,
  onlyReader: boolean,
): Promise<FleetTailDestination | undefined> {
  const directory = stateDirectory(flags.state);
  const health = new Dependency(route.kind, log);
  // For the positions, and for a Terraform that shares the disk. A small disk of the tailer's own still holds an outbox.
  const marginBytes = Math.min(DISK_MARGIN_BYTES, diskOf(directory).sizeBytes / 2);
  const beforeWrite = (file: string, bytes: number): void => keepMargin(file, bytes, marginBytes);
  const waitsForToken = onlyReader && !route.mayBeForReading;
  const shipper = await openShipper(route, health, log, { stateDirectory: directory, beforeWrite, waitsForToken });
  const { outbox, stats, transport } = shipper;

  async function expire(inUse?: string): Promise<void> {
    const records = await expireOutboxes(path.dirname(outbox.directory), inUse);
    stats.dropped.expired += records;
    if (records > 0) log.warn(describeExpired(records));
  }
  if (route.kind === "server") {
    await Promise.all([shipper.firstAttempt(), expire(outbox.directory)]);
    if (shipper.onlyReads) {
      log.info(nothingIsSent(transport.name, shipper.onlyReads.message));
      await shipper.close(0);
      return undefined;
    }
    setInterval(() => void expire(outbox.directory), EXPIRY_EVERY_MS).unref();
  }

  // The logs may be about to go, and --once must come to an end.
  if (flags.once || stop.aborted) shipper.liftLimits(flags.shipTimeout);
  stop.addEventListener("abort", () => shipper.liftLimits(flags.shipTimeout));
  const isUnconfirmed = (): boolean => route.mayBeForReading && !shipper.hasBeenAccepted;
  return {
    unconfirmed: isUnconfirmed(),
    sendsOn: transport.sendsOn,
    send: (batches, origin) => shipper.send(batches, origin),
    name: route.id,
    outbox: route.kind === "server" ? route.outbox : undefined,
    keepsOpenRuns: true,
    readings: { tfwalk_outbox_bytes: () => outbox.bytes },
    stats,
    dependencies: [health],
    outboxStuck: () => shipper.stuck,
    async close() {
      await shipper.drain(flags.shipTimeout);
      await shipper.close(0);
      const { refused } = stats.dropped;
      if (refused > 0) log.warn(`Dropped ${counted(refused, "record")} that ${transport.name} refused.`);
      if (outbox.bytes > 0) log.warn(describeUnshipped(route, directory, shipper));
      if (route.kind === "server") await expire();
      return shipper.complete || isUnconfirmed();
    },
  };
}
