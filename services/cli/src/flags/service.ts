import { type Command, InvalidArgumentError } from "commander";
import { durationFlag, flag } from "./flag.ts";

export function port(text: string): number {
  if (/^[1-9]\d{0,4}$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError("Expected a port from 1 to 65535.");
}

export function addServiceFlags(command: Command): Command {
  return command
    .addOption(flag("--metrics-port <port>", "serve /metrics, /healthz and /readyz").argParser(port))
    .addOption(
      flag("--metrics-host <address>", "serve them on this address; 0.0.0.0 is every IPv4 address").default(
        "127.0.0.1",
      ),
    )
    .addOption(
      flag("--log-level <level>", "of the JSON log on standard error")
        .choices(["info", "warn", "error", "silent"])
        .default("info"),
    );
}

export const addSessionFlag = (command: Command): Command =>
  command.addOption(durationFlag("--session-timeout <duration>", "how long Kafka waits for a silent replica", "30s"));
