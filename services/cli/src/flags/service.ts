import { type Command, InvalidArgumentError } from "commander";
import { durationFlag, serviceFlag } from "./flag.ts";

export function port(text: string): number {
  if (/^[1-9]\d{0,4}$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError("Expected a port from 1 to 65535.");
}

export function addServiceFlags(command: Command): Command {
  return command
    .addOption(
      serviceFlag("--metrics-port <port>", "serve /metrics, /healthz and /readyz on this port").argParser(port),
    )
    .addOption(
      serviceFlag("--metrics-host <address>", "the address for --metrics-port; 0.0.0.0 is every IPv4 address").default(
        "127.0.0.1",
      ),
    )
    .addOption(
      serviceFlag("--log-level <level>", "the level of the JSON log on standard error")
        .choices(["info", "warn", "error", "silent"])
        .default("info"),
    );
}

export const addSessionFlag = (command: Command): Command =>
  command.addOption(
    durationFlag("--session-timeout <duration>", "how long a replica that has died keeps its Kafka partitions", "30s"),
  );
