import type { ReaderSettings } from "@tfwalk/trace/input/reader-settings";
import type { Command } from "commander";
import { logFlag } from "./flag.ts";

/** Only these know the values of variables, or take the flags of one that does. */
const LIVE_COMMANDS = ["run", "doctor", "tail"];

const moreNames = (text: string, names: string[] = []): string[] => [...names, ...text.split(/[\s,]+/).filter(Boolean)];

export function addReaderFlags(command: Command): Command {
  if (LIVE_COMMANDS.includes(command.name())) {
    const description = "do not mask the values of these variables, such as env,region";
    command.addOption(logFlag("--not-secret <names>", description).argParser(moreNames));
  }
  return command
    .addOption(
      logFlag(
        "--timezone <zone>",
        "the time zone of a log from Terraform 0.14 or older, such as Europe/Berlin or +05:30",
      ),
    )
    .addOption(logFlag("--strict", "export no error text or other free text, and hash for_each keys"))
    .addOption(
      logFlag("--salt <text>", "the salt for hashes of for_each keys; prefer the variable, which `ps` does not show"),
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
