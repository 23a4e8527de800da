import type { Command } from "commander";
import { flag } from "./flag.ts";

export function addTlsFlags(command: Command): Command {
  return command
    .addOption(
      flag("--tls-cert <file>", "speak TLS with this PEM certificate and its chain; a renewal needs no restart"),
    )
    .addOption(flag("--tls-key <file>", "its PEM key"))
    .hook("preAction", () => {
      const { tlsCert, tlsKey } = command.opts<{ tlsCert?: string; tlsKey?: string }>();
      if (!tlsCert !== !tlsKey) command.error("error: --tls-cert and --tls-key go together");
    });
}
