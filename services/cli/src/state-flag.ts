import type { Command } from "commander";
import { flag } from "./flags.ts";

export interface StateFlag {
  state?: string;
}

export const addStateFlag = (command: Command): Command =>
  command.addOption(flag("--state <directory>", "where traces are kept (default: $XDG_STATE_HOME/tfwalk)"));
