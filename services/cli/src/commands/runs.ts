import type { Command } from "commander";
import { flag } from "../flags/flag.ts";
import { addFilterFlags, addSourceFlags, type FilterFlags, type SourceFlags } from "../flags/history.ts";

export interface RunsFlags extends FilterFlags, SourceFlags {
  limit?: string;
  before?: string;
  all?: boolean;
  json?: boolean;
}

export function addRunsCommand(program: Command): void {
  const command = program.command("runs").description("list stored runs and their jobs, newest first");
  addFilterFlags(command)
    .option("--limit <count>", "list this many runs, up to 1000 (default: 20)")
    .option("--before <id>", "list only runs older than this one, to get the next page")
    .option("--all", "also list the short init and output runs inside jobs, as --json always does")
    .addOption(flag("--json", "print JSON"));
  addSourceFlags(command).action(async (flags: RunsFlags) => {
    const { listRuns } = await import("./runs-list.ts");
    await listRuns(flags);
  });
}
