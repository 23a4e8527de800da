import type { Command } from "commander";
import { flag } from "./flag.ts";

export interface StateFlag {
  state?: string;
}

export const addStateFlag = (command: Command): Command =>
  command.addOption(
    flag("--state <directory>", "keeps traces, positions and unshipped events (default: ~/.local/state/tfwalk)"),
  );
