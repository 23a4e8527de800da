// Which way a process's events go to its fleet, if it has one.
import { createHash } from "node:crypto";
import type { Dependency } from "@tfwalk/host";
import { isServerAddress, isTeamToken, routeAt, SERVER_EXPECTED, tokenFor } from "@tfwalk/host/server-access";
import { topicsOf } from "@tfwalk/stream";
import { type KafkaOptions, shownKafkaFlags } from "@tfwalk/stream/options";
import { SERVER_OUTBOX } from "./expiry.ts";
import type { Transport } from "./transport.ts";

export type FleetOptions = { server?: string } & (KafkaOptions | { brokers?: undefined });

export interface Route {
  kind: "kafka" | "server";
  /** Names the directory of a tailer's positions. A new token goes on where the old one stopped. */
  id: string;
  /** Names the directory of the outbox, so that records go nowhere but where they were made to go. */
  outbox: string;
  /** The flags that lead the same way, without credentials. */
  flags: string[];
  /** The variables may be there for the commands that read. Then a server that is down fails nothing. */
  mayBeForReading: boolean;
  openTransport(health: Dependency): Promise<Transport>;
}

export interface Messages {
  info(line: string): void;
  warn(line: string): void;
}

const hashOf = (...parts: string[]): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);

export const nothingIsSent = (server: string, reason: string): string => `nothing is sent to ${server}: ${reason}`;

function kafkaRoute(options: KafkaOptions): Route {
  const { logs } = topicsOf(options.topicPrefix);
  return {
    kind: "kafka",
    id: logs,
    outbox: logs,
    flags: shownKafkaFlags(options),
    mayBeForReading: false,
    openTransport: async (health) => (await import("./kafka-transport.ts")).kafkaTransport(options, health),
  };
}

function serverRoute(server: string, token: string): Route {
  const address = routeAt(server, "/").href;
  return {
    kind: "server",
    id: `server-${hashOf(address)}`,
    outbox: SERVER_OUTBOX + hashOf(address, token),
    flags: ["--server", server],
    mayBeForReading: server === process.env.TFWALK_SERVER && !isTeamToken(token),
    openTransport: async (health) => new (await import("./http-transport.ts")).HttpTransport(server, token, health),
  };
}

/** Kafka comes first. Where a server is named and nothing can go there, this says why. */
export function routeOf(options: FleetOptions, { info, warn }: Messages): Route | undefined {
  const { server } = options;
  if (options.brokers) return kafkaRoute(options);
  if (!server) return undefined;
  try {
    if (!isServerAddress(server)) throw new Error(SERVER_EXPECTED);
    const token = tokenFor(server, warn);
    if (token) return serverRoute(server, token);
    info(nothingIsSent(server, "TFWALK_TOKEN is not set"));
  } catch (error) {
    // It may hold a password.
    warn(nothingIsSent(isServerAddress(server) ? server : "TFWALK_SERVER", (error as Error).message));
  }
  return undefined;
}
