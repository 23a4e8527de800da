import type { SentOn } from "@tfwalk/export/local-destination";
import { otlpTarget } from "@tfwalk/export/otlp/target";
import type { Dependency } from "@tfwalk/host";
import type { Host } from "@tfwalk/host/host";
import type { Readings } from "@tfwalk/host/readings";
import type { RunDestination } from "@tfwalk/log";
import type { DiskHealth } from "./disk-health.ts";
import type { TailOptions } from "./options.ts";
import { routeOf } from "./ship/route.ts";

export interface TailDestination {
  /** Calls may overlap. */
  send: RunDestination["send"];
  /** Positions are kept apart for each destination, so that none is sent the second half of a run. */
  name: string;
  /** The name of its outbox, if that depends on a token. */
  outbox?: string;
  keepsOpenRuns: boolean;
  readings: Readings;
  stats: { bytesOut: number; dropped: Record<string, number> };
  dependencies: Dependency[];
  /** Neither the disk nor the fleet takes events. */
  outboxStuck(): boolean;
  /** Gives whether everything arrived. */
  close(): Promise<boolean>;
}

async function toThisProcess(
  flags: TailOptions,
  { log, meter }: Host,
  { retryWrite }: DiskHealth,
  leftToFleet?: SentOn,
): Promise<TailDestination> {
  const [{ openLocalDestination }, { default: pLimit }] = await Promise.all([
    import("@tfwalk/export/local-destination"),
    import("p-limit"),
  ]);
  const tellUser = (line: string): void => (/^(warning|alert)/i.test(line) ? log.warn(line) : log.info(line));
  const destination = await openLocalDestination({
    ...flags,
    continuous: true,
    meter,
    retryWrite,
    tellUser,
    leftToFleet,
  });
  const inTurn = pLimit(1);
  return {
    send: (batches, origin) => inTurn(() => destination.send(batches, origin)),
    name: "local",
    keepsOpenRuns: false,
    readings: {},
    stats: { bytesOut: 0, dropped: {} },
    dependencies: [],
    outboxStuck: () => false,
    async close() {
      await destination.close(flags.shipTimeout);
      return destination.complete;
    },
  };
}

/** A restart reads an open run from its start, as this process's own tracing needs. The fleet drops the repeats. */
const toBoth = (fleet: TailDestination, local: TailDestination): TailDestination => ({
  ...fleet,
  name: local.name,
  // Reading finished runs again would add them to --out twice.
  outbox: undefined,
  keepsOpenRuns: local.keepsOpenRuns,
  // A send that fails is made again, and only the fleet can take one twice.
  send: (batches, origin) => fleet.send(batches, origin).then(() => local.send(batches, origin)),
  close: async () => (await Promise.all([fleet.close(), local.close()])).every(Boolean),
});

function asksForTracing({ out, otlp, alertWebhook, metricLabels }: TailOptions): boolean {
  try {
    return Boolean(out || alertWebhook || metricLabels || otlpTarget(otlp));
  } catch {
    // A backend is named, wrongly, and tracing here says so.
    return true;
  }
}

/** A server takes the place of tracing in this process, unless something is asked for that only that can give. */
export async function openDestination(
  patterns: string[],
  flags: TailOptions,
  host: Host,
  disk: DiskHealth,
): Promise<TailDestination> {
  const route = routeOf(flags, { info: (line) => host.log.info(line), warn: (line) => host.log.warn(line) });
  const tracesToo = route?.kind === "server" && asksForTracing(flags);
  const fleet =
    route && (await (await import("./to-fleet.ts")).toFleet(route, flags, host, patterns.length > 0 && !tracesToo));
  if (fleet && !tracesToo && !fleet.unconfirmed) return fleet;
  const local = await toThisProcess(flags, host, disk, fleet?.sendsOn);
  return fleet ? toBoth(fleet, local) : local;
}
