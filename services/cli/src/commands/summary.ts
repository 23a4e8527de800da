import type { Command } from "commander";
import { flag } from "../flags/flag.ts";
import { addFilterFlags, addSourceFlags, type FilterFlags, type SourceFlags } from "../flags/history.ts";

export interface SummaryFlags extends FilterFlags, SourceFlags {
  by?: string;
  limit?: string;
  json?: boolean;
  markdown?: boolean;
}

export function addSummaryCommand(program: Command): void {
  const command = program
    .command("summary")
    .description("add up the time, failures and best fixes of many runs, by default of the last 30 days");
  addFilterFlags(command)
    .option("--by <key>", "group by workspace, command, branch or an attribute (default: project)")
    .option("--limit <count>", "list this many groups, failures and fixes (default: 10, or in JSON 1000)")
    .addOption(flag("--json", "print JSON").conflicts("markdown"))
    .addOption(flag("--markdown", "print Markdown"));
  addSourceFlags(command).action(async (flags: SummaryFlags) => {
    const { summarise } = await import("./summary-runs.ts");
    await summarise(flags);
  });
}
