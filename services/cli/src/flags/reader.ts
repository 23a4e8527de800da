import type { ReaderSettings } from "@tfwalk/input/reader-settings";
import type { Command } from "commander";
import { flag } from "./flag.ts";

export function addReaderFlags(command: Command): Command {
  return command
    .addOption(flag("--timezone <zone>", "zone of an old log that does not reveal it, such as Europe/Berlin or +05:30"))
    .addOption(flag("--strict", "export no free text, and hash for_each keys"))
    .addOption(flag("--salt <text>", "key for the hashes of --strict; prefer the variable, which `ps` does not show"))
    .hook("preAction", async () => {
      const { timezone } = command.opts<ReaderSettings>();
      if (timezone === undefined) return;
      const { checkTimezone } = await import("@tfwalk/tflog");
      try {
        checkTimezone(timezone);
      } catch (error) {
        command.error(`error: --timezone: ${(error as Error).message}`);
      }
    });
}
