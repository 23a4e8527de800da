import type { Command } from "commander";
import { flag } from "./flag.ts";

export function addTlsFlags(command: Command): Command {
  return command
    .addOption(
      flag("--tls-cert <file>", "serve HTTPS with this PEM certificate and its chain; a renewal needs no restart"),
    )
    .addOption(flag("--tls-key <file>", "the PEM key of that certificate"))
    .hook("preAction", () => {
      const { tlsCert, tlsKey } = command.opts<{ tlsCert?: string; tlsKey?: string }>();
      if (!tlsCert !== !tlsKey) command.error("error: --tls-cert and --tls-key go together");
    });
}
