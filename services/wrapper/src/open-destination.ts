import type { LocalDestinationOptions } from "@tfwalk/export/local-destination";
import { reasonOf } from "@tfwalk/host/terminal";
import type { RunDestination } from "@tfwalk/log";
import type { RunOptions } from "./options.ts";

type Options = RunOptions &
  Required<Pick<LocalDestinationOptions, "tellUser" | "beforeWrite" | "hurry" | "oneJob" | "expectsApply">> & {
    ended: Promise<unknown>;
    warn(line: string): void;
  };

function warnOfUnused({ otlp, alertWebhook, otlpMetrics, warn }: Options): void {
  const unused = Object.entries({ otlp, "alert-webhook": alertWebhook, "otlp-metrics": otlpMetrics })
    .filter(([, value]) => value)
    .map(([name]) => `--${name}`);
  if (unused.length > 0)
    warn(`with --brokers the parser alerts and the exporter sends, so ${unused.join(", ")} is not used`);
}

async function openFleet(options: Options, name: string): Promise<RunDestination | undefined> {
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

/**
 * The fleet gets the events, and they are traced here too for all that stays on this machine. A runner cannot know what
 * a server does with them, so beside one it also sends whatever spans, alerts and metrics it was told to.
 */
export async function openDestination(options: Options): Promise<RunDestination> {
  const { brokers, server, warn } = options;
  const name = brokers ? "Kafka" : "the server";
  const fleet = brokers || server ? await openFleet(options, name) : undefined;
  const besideKafka = Boolean(fleet && brokers);
  if (besideKafka) warnOfUnused(options);
  const { openLocalDestination } = await import("@tfwalk/export/local-destination");
  const local = await openLocalDestination({ ...options, besideFleet: besideKafka });
  return fleet ? both({ [`shipping to ${name}`]: fleet, "tracing on this machine": local }, warn) : local;
}
