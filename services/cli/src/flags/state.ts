import type { Command } from "commander";
import { historyFlag } from "./flag.ts";

export interface StateFlag {
  state?: string;
}

export const addStateFlag = (command: Command): Command =>
  command.addOption(
    historyFlag(
      "--state <directory>",
      "the directory that holds the history and anything not yet sent (default: ~/.local/state/tfwalk)",
    ),
  );
