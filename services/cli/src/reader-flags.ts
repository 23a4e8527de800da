import type { ReaderOptions } from "@tfwalk/tflog";
import type { Command } from "commander";
import { flag } from "./flags.ts";

export type ReaderFlags = Pick<ReaderOptions, "timezone" | "strict" | "salt">;

export const readerOptionsOf = ({ timezone, strict, salt }: ReaderFlags): ReaderFlags => ({ timezone, strict, salt });

export function addReaderFlags(command: Command): Command {
  return command
    .addOption(flag("--timezone <zone>", "zone of an old log that does not reveal it, such as Europe/Berlin or +05:30"))
    .addOption(flag("--strict", "export no free text, and hash for_each keys"))
    .addOption(flag("--salt <text>", "key for the hashes of --strict; prefer the variable, which `ps` does not show"))
    .hook("preAction", async () => {
      const { timezone } = command.opts<ReaderFlags>();
      if (timezone === undefined) return;
      const { checkTimezone } = await import("@tfwalk/tflog");
      try {
        checkTimezone(timezone);
      } catch (error) {
        command.error(`error: --timezone: ${(error as Error).message}`);
      }
    });
}
