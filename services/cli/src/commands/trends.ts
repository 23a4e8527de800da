import type { Command } from "commander";
import { flag } from "../flags/flag.ts";
import { addFilterFlags, addSourceFlags, type FilterFlags, type SourceFlags } from "../flags/history.ts";

export interface TrendsFlags extends FilterFlags, SourceFlags {
  limit?: string;
  json?: boolean;
}

export function addTrendsCommand(program: Command): void {
  const command = program.command("trends").description("say which projects got slower, since when, and why");
  addFilterFlags(command)
    .option("--limit <count>", "only the latest runs of each series (default: all, of 90 days)")
    .addOption(flag("--json", "print JSON"));
  addSourceFlags(command).action(async (flags: TrendsFlags) => {
    const { trends } = await import("./trends-series.ts");
    await trends(flags);
  });
}
