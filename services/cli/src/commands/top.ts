import type { Command } from "commander";
import { flag } from "../flags/flag.ts";
import { addSourceFlags, type SourceFlags } from "../flags/history.ts";

export interface TopFlags extends SourceFlags {
  json?: boolean;
}

export function addTopCommand(program: Command): void {
  const command = program
    .command("top")
    .description("show the runs that are going on now, and what each is working on")
    .addOption(flag("--json", "print JSON, once"));
  addSourceFlags(command).action(async (flags: TopFlags) => {
    const { top } = await import("./top-runs.ts");
    await top(flags);
  });
}
