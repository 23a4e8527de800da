import type { ReaderSettings } from "@tfwalk/trace/input/reader-settings";
import type { Command } from "commander";
import { flag } from "../flags/flag.ts";
import { addSourceFlags, type SourceFlags } from "../flags/history.ts";
import { addReaderFlags } from "../flags/reader.ts";

export interface EstimateFlags extends SourceFlags, ReaderSettings {
  project?: string;
  parallelism?: string;
  json?: boolean;
  markdown?: boolean;
}

export function addEstimateCommand(program: Command): void {
  const command = program
    .command("estimate")
    .description("estimate how long it will take to apply a plan")
    .argument("[plan]", "the id, log or trace file of a plan (default: this directory's latest plan)")
    .option("--project <name>", "use this project's latest plan, or its history if the plan is a file")
    .option("--parallelism <count>", "assume this -parallelism for the apply (default: the plan's)")
    .addOption(flag("--json", "print JSON").conflicts("markdown"))
    .addOption(flag("--markdown", "print Markdown, for a pull request"));
  addReaderFlags(command);
  addSourceFlags(command).action(async (id: string | undefined, flags: EstimateFlags) => {
    const { estimate } = await import("./estimate-plan.ts");
    await estimate(id, flags);
  });
}
