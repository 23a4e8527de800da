import type { LocalDestinationOptions } from "@tfwalk/export/local-destination";
import { reasonOf } from "@tfwalk/host/terminal";
import type { RunDestination } from "@tfwalk/log";
import type { FleetDestination } from "@tfwalk/tailer/fleet-destination";
import type { RunOptions } from "./options.ts";

type Options = RunOptions &
  Required<Pick<LocalDestinationOptions, "tellUser" | "beforeWrite" | "hurry" | "oneJob" | "expectsApply">> & {
    ended: Promise<unknown>;
    warn(line: string): void;
  };

async function openFleet(options: Options, name: string): Promise<FleetDestination | undefined> {
  const { quiet, tellUser, warn } = options;
  try {
    const { openFleetDestination } = await import("@tfwalk/tailer/fleet-destination");
    const info = (line: string): void => (quiet ? undefined : tellUser(line));
    return await openFleetDestination({ ...options, info });
  } catch (error) {
    warn(`tracing here instead of shipping to ${name}: ${reasonOf(error)}`);
    return undefined;
  }
}

/** These as one. One that fails is reported once and sent no more, and the other goes on. */
function both(destinations: Record<string, RunDestination>, warn: Options["warn"]): RunDestination {
  const working = new Map(Object.entries(destinations));
  return {
    async send(batches, origin) {
      for (const [name, destination] of working) {
        await destination.send(batches, origin).catch((error) => {
          working.delete(name);
          if (working.size === 0) throw error;
          warn(`${name} stopped: ${reasonOf(error)}`);
        });
      }
    },
    async close(waitMs) {
      const closed = await Promise.allSettled(Object.values(destinations).map(({ close }) => close(waitMs)));
      for (const result of closed) if (result.status === "rejected") throw result.reason;
    },
  };
}

/** The fleet gets the events, and they are traced here too for all that the fleet does not do with them. */
export async function openDestination(options: Options): Promise<RunDestination> {
  const { brokers, server, warn } = options;
  const name = brokers ? "Kafka" : "the server";
  const fleet = brokers || server ? await openFleet(options, name) : undefined;
  const { openLocalDestination } = await import("@tfwalk/export/local-destination");
  const local = await openLocalDestination({ ...options, leftToFleet: await fleet?.sendsOn() });
  return fleet ? both({ [`shipping to ${name}`]: fleet, "tracing on this machine": local }, warn) : local;
}
