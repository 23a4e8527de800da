import { mkdirSync } from "node:fs";
import path from "node:path";
import type { Dependency, Log } from "@tfwalk/host";
import { reasonOf } from "@tfwalk/host/terminal";
import { counted } from "@tfwalk/model/phrase";
import { quote } from "shlex";
import { KEPT_DAYS } from "./expiry.ts";
import { Outbox } from "./outbox.ts";
import type { Route } from "./route.ts";
import { Shipper, type ShipperLimits } from "./shipper.ts";

export interface ShipperOptions extends ShipperLimits {
  stateDirectory: string;
  /** Throws if the disk cannot spare that much. */
  beforeWrite(file: string, bytes: number): void;
}

/** Starts shipping, beginning with what earlier processes left in the state directory. It waits for no answer. */
export async function openShipper(route: Route, health: Dependency, log: Log, options: ShipperOptions) {
  const transport = await route.openTransport(health);
  const directory = path.join(options.stateDirectory, "outbox", route.outbox);
  // A token that may only read needs none.
  if (route.kind === "kafka") mkdirSync(directory, { recursive: true, mode: 0o700 });
  return new Shipper(transport, new Outbox(directory, options.beforeWrite), log, options);
}

const kilobytes = (bytes: number): string => `${Math.ceil(bytes / 1000)} kB`;

/** Says what was left behind, and how to ship it. */
export function describeUnshipped(route: Route, stateDirectory: string, { outbox, transport }: Shipper): string {
  const words = ["--state", path.resolve(stateDirectory), ...route.flags].map(quote);
  const { bytes, unsavedBytes, fault } = outbox;
  const left = `${transport.name} did not take ${kilobytes(bytes)} of events`;
  if (unsavedBytes > 0) return `${left}, and the last ${kilobytes(unsavedBytes)} are lost: ${reasonOf(fault)}.`;
  const next = route.kind === "server" ? "next run with this token" : "next run";
  return `${left}. The ${next} ships them, as does: tfwalk tail --once ${words.join(" ")}`;
}

export const describeExpired = (records: number): string =>
  `Dropped ${counted(records, "record")} that no server took in ${KEPT_DAYS} days.`;
