import type { ReaderSettings } from "@tfwalk/trace/input/reader-settings";
import type { Command } from "commander";
import { flag } from "./flag.ts";

/** Only these know the values of variables, or take the flags of one that does. */
const LIVE_COMMANDS = ["run", "doctor", "tail"];

const moreNames = (text: string, names: string[] = []): string[] => [...names, ...text.split(/[\s,]+/).filter(Boolean)];

export function addReaderFlags(command: Command): Command {
  if (LIVE_COMMANDS.includes(command.name())) {
    const description = "variables whose values may be shown in keys and errors, such as env,region";
    command.addOption(flag("--not-secret <names>", description).argParser(moreNames));
  }
  return command
    .addOption(flag("--timezone <zone>", "zone of an old log that does not reveal it, such as Europe/Berlin or +05:30"))
    .addOption(flag("--strict", "export no free text, and hash for_each keys; projects, units and attributes stay"))
    .addOption(
      flag("--salt <text>", "key for the hashes of for_each keys; prefer the variable, which `ps` does not show"),
    )
    .hook("preAction", async () => {
      const { timezone } = command.opts<ReaderSettings>();
      if (timezone === undefined) return;
      const { checkTimezone } = await import("@tfwalk/log");
      try {
        checkTimezone(timezone);
      } catch (error) {
        command.error(`error: --timezone: ${(error as Error).message}`);
      }
    });
}
