// Shipping for a command that soon ends, and that also traces the same events itself: `run` and `trace`.
import path from "node:path";
import { Dependency, type Log } from "@tfwalk/host";
import { isLoopback } from "@tfwalk/host/proxy";
import { stateDirectory } from "@tfwalk/host/state-directory";
import type { RunDestination } from "@tfwalk/log";
import { counted } from "@tfwalk/model/phrase";
import { expireOutboxes } from "./expiry.ts";
import { describeExpired, describeUnshipped, openShipper, type ShipperOptions } from "./open-shipper.ts";
import { type FleetOptions, type Messages, nothingIsSent, routeOf } from "./route.ts";
import type { Shipper } from "./shipper.ts";
import { BusyError, type Transport } from "./transport.ts";

/** A fleet that is known to be failing gets one more chance at exit, not the whole wait. */
const FAILING_WAIT_MS = 1500;

const SHARED_WAIT_MS = 4000;

/** When the disk is full and the fleet is down. Past it, the log waits in the spool. */
const UNSAVED_LIMIT_BYTES = 16 * 2 ** 20;

interface OwnOptions extends Messages, Pick<ShipperOptions, "beforeWrite"> {
  state?: string;
  /** The log is about to go, or is not waited for: from then on `send` holds nothing back. */
  ended: Promise<unknown>;
  /** Cuts short the wait of `close`. */
  hurry?: AbortSignal;
  /** The wait of `close` begins anew whenever something has been taken. */
  unhurried?: boolean;
}

export interface FleetDestination extends RunDestination {
  /** After `close`: whether all has arrived that was meant to. */
  readonly complete: boolean;
  /** Nothing, if a server does not say so soon: a repeat is better than a loss. */
  sendsOn(): Promise<Transport["sendsOn"]>;
}

const sentence = (text: string): string => (text.endsWith(".") ? text : `${text}.`);

/** All that went wrong with a server, as sentences. */
async function serverFaults(shipper: Shipper, firstFault: string | undefined): Promise<string[]> {
  const { outbox, stats, failure, transport } = shipper;
  const dropped = stats.dropped.refused + stats.dropped.too_large;
  const expired = await expireOutboxes(path.dirname(outbox.directory));
  const isLeft = outbox.bytes > 0 || shipper.isRefused;
  const why = (transport.health.problem ?? failure)?.message ?? "the server did not answer in time";
  return [
    isLeft && sentence(why),
    firstFault,
    dropped > 0 && `Dropped ${counted(dropped, "record")}.`,
    expired > 0 && describeExpired(expired),
  ].filter((part) => typeof part === "string");
}

/** Gives nothing where the options name no fleet that can be sent to. */
export async function openFleetDestination(options: FleetOptions & OwnOptions): Promise<FleetDestination | undefined> {
  const route = routeOf(options, options);
  if (!route) return undefined;
  const { info, warn, hurry, beforeWrite } = options;
  const state = stateDirectory(options.state);
  const silent = (): void => {};
  // What a server does costs one warning, at the end, when it is known whether anything was left or lost.
  const isServer = route.kind === "server";
  let firstFault: string | undefined;
  const noteFault = (line: string): void => {
    firstFault ??= line;
  };
  const log: Log = { info: silent, warn, error: isServer ? noteFault : warn };
  const health = new Dependency(route.kind, isServer ? { ...log, error: silent } : log);
  const shipper = await openShipper(route, health, log, {
    stateDirectory: state,
    beforeWrite,
    unsavedBytes: UNSAVED_LIMIT_BYTES,
  });
  void options.ended.then(() => shipper.liftLimits());

  // A serve that found the run in its history would take it for a repeat, so it gets the run before this process stores it.
  let mayShareHistory = isServer && isLoopback(new URL(shipper.transport.name).hostname);

  function isWorthWaiting(untilMs: number): boolean {
    const { failure } = shipper;
    return failure instanceof BusyError ? failure.untilMs < untilMs : !health.problem;
  }

  return {
    get complete() {
      return shipper.complete || (route.mayBeForReading && !shipper.hasBeenAccepted);
    },
    async sendsOn() {
      if (isServer) await shipper.firstAttempt(hurry);
      mayShareHistory &&= shipper.hasBeenAccepted;
      return shipper.transport.sendsOn;
    },
    async send(batches, origin) {
      await shipper.send(batches, origin);
      if (!mayShareHistory || shipper.failure || !batches.some(({ events }) => events.at(-1)?.kind === "end")) return;
      await shipper.flush(SHARED_WAIT_MS, hurry);
      mayShareHistory = shipper.outbox.bytes === 0;
    },
    async close(waitMs) {
      const untilMs = Date.now() + waitMs;
      await shipper.flush(Math.min(waitMs, FAILING_WAIT_MS), hurry);
      if (isWorthWaiting(untilMs)) {
        await (options.unhurried ? shipper.drain(waitMs) : shipper.flush(untilMs - Date.now(), hurry));
      }
      await shipper.close(0);
      if (shipper.onlyReads) info(nothingIsSent(shipper.transport.name, shipper.onlyReads.message));
      const faults = isServer ? await serverFaults(shipper, firstFault) : [];
      if (shipper.outbox.bytes > 0) faults.push(describeUnshipped(route, state, shipper));
      if (faults.length > 0) warn(faults.join(" "));
    },
  };
}
