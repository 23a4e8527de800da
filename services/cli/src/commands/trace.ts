import type { Command } from "commander";
import { addThresholdFlags, type ThresholdOptions } from "../alert-flags.ts";
import { addOutputFlags, type OutputFlags } from "../output-flags.ts";
import { addReaderFlags, type ReaderFlags } from "../reader-flags.ts";
import { addStateFlag, type StateFlag } from "../state-flag.ts";

export type TraceFlags = OutputFlags & ReaderFlags & ThresholdOptions & StateFlag;

export function addTraceCommand(program: Command): void {
  const command = program
    .command("trace")
    .description("trace saved logs, or send a saved trace on")
    .argument("<file...>", "a log or a saved trace: plain, gzip, or - for standard input");
  for (const addFlags of [addOutputFlags, addStateFlag, addReaderFlags, addThresholdFlags]) addFlags(command);
  command.action(async (files: string[], flags: TraceFlags) => {
    if (files.indexOf("-") !== files.lastIndexOf("-")) command.error("error: standard input can be read only once");
    // `2>&1 | head` may close it, and the work must go on.
    process.stderr.on("error", () => {});
    const { traceFiles } = await import("./trace-files.ts");
    const code = await traceFiles(files, flags);
    // A request that was given up would keep the process alive.
    process.stderr.write("", () => process.exit(code));
  });
}
