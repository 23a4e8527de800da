import type { Command } from "commander";
import { flag } from "../flags/flag.ts";
import { addFilterFlags, addSourceFlags, type FilterFlags, type SourceFlags } from "../flags/history.ts";

export interface TrendsFlags extends FilterFlags, SourceFlags {
  limit?: string;
  json?: boolean;
}

export function addTrendsCommand(program: Command): void {
  const command = program.command("trends").description("show which projects got slower, since when, and why");
  addFilterFlags(command)
    .option(
      "--limit <count>",
      "use only this many of the latest runs of each series (default: all from the last 90 days)",
    )
    .addOption(flag("--json", "print JSON"));
  addSourceFlags(command).action(async (flags: TrendsFlags) => {
    const { trends } = await import("./trends-series.ts");
    await trends(flags);
  });
}
