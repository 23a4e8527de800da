import type { ReaderSettings } from "@tfwalk/input/reader-settings";
import type { Threshold } from "@tfwalk/report";
import { type Command, InvalidArgumentError } from "commander";
import { duration, flag } from "../flags/flag.ts";
import { addReaderFlags } from "../flags/reader.ts";
import { addFormatFlags, type FormatFlags } from "./report.ts";

export interface DiffFlags extends FormatFlags, ReaderSettings {
  threshold?: Threshold;
}

function threshold(text: string): Threshold {
  if (/^\d+(\.\d+)?%$/.test(text)) return { percent: Number.parseFloat(text) };
  try {
    return { ms: duration(text) };
  } catch {
    throw new InvalidArgumentError("Expected a percentage such as 20%, or a duration such as 30s or 5m.");
  }
}

export function addDiffCommand(program: Command): void {
  const command = program
    .command("diff")
    .description("explain the change in wall time between two runs")
    .argument("<before>", "a log or a saved trace: plain, gzip, or - for standard input")
    .argument("<after>", "another")
    .addOption(
      flag("--threshold <limit>", "exit 1 if slower by more than this, such as 20% or 30s").argParser(threshold),
    );
  for (const addFlags of [addFormatFlags, addReaderFlags]) addFlags(command);
  command.action(async (before: string, after: string, flags: DiffFlags) => {
    if (before === "-" && after === "-") command.error("error: standard input can be read only once");
    const { diff } = await import("./diff-runs.ts");
    await diff(before, after, flags);
  });
}
