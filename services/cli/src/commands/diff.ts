import type { Threshold } from "@tfwalk/analysis/diff/diff-types";
import type { ReaderSettings } from "@tfwalk/trace/input/reader-settings";
import { type Command, InvalidArgumentError } from "commander";
import { duration, flag } from "../flags/flag.ts";
import { addSourceFlags, type SourceFlags } from "../flags/history.ts";
import { addReaderFlags } from "../flags/reader.ts";
import { addFormatFlags, type FormatFlags } from "./report.ts";

export interface DiffFlags extends FormatFlags, ReaderSettings, SourceFlags {
  baseline?: string | true;
  codeQuality?: string;
  job?: boolean;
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

function misuseOf(sides: string[], { baseline }: DiffFlags): string | undefined {
  if (baseline === undefined && sides.length < 2) return "give two runs to compare, or --baseline";
  if (baseline !== undefined && sides.length > (baseline === true ? 1 : 0)) return "--baseline takes at most one run";
  return sides[0] === "-" && sides[1] === "-" ? "standard input can be read only once" : undefined;
}

export function addDiffCommand(program: Command): void {
  const command = program
    .command("diff")
    .description("explain why one run took longer than another, or longer than usual")
    .argument("[before]", "a run's id, a log or a trace file; - is standard input")
    .argument("[after]", "the run to compare it with, given in the same way")
    .option(
      "--baseline [id]",
      "compare a run with the last 20 on the default branch (default: each run of this CI job)",
    )
    .option("--job", "compare the whole jobs that the two ids belong to")
    .addOption(
      flag(
        "--threshold <limit>",
        "exit with 1 if the run is slower by more than this and by more than noise, such as 20% or 30s",
      ).argParser(threshold),
    )
    .addOption(
      flag(
        "--code-quality <file>",
        "with --baseline, note the runs that could not be compared in this GitLab Code Quality report",
      ),
    );
  for (const addFlags of [addFormatFlags, addSourceFlags, addReaderFlags]) addFlags(command);
  command.action(async (_before, _after, flags: DiffFlags) => {
    const misuse = misuseOf(command.args, flags);
    if (misuse) command.error(`error: ${misuse}`);
    const { diff } = await import("./diff-runs.ts");
    await diff(command.args, flags);
  });
}
