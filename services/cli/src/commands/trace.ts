import type { OutputOptions } from "@tfwalk/export";
import type { ThresholdOptions } from "@tfwalk/export/alerts/options";
import type { IdentityOptions } from "@tfwalk/host/context/run-context";
import type { ReaderSettings } from "@tfwalk/trace/input/reader-settings";
import type { Command } from "commander";
import { addThresholdFlags } from "../flags/alerts.ts";
import { addRetentionFlags, addSendFlag, type SourceFlags } from "../flags/history.ts";
import { addPathAttributesFlag, addProjectFlag } from "../flags/identity.ts";
import { addOutputFlags } from "../flags/output.ts";
import { addReaderFlags } from "../flags/reader.ts";
import { addStateFlag } from "../flags/state.ts";

export type TraceFlags = OutputOptions & ReaderSettings & ThresholdOptions & SourceFlags & IdentityOptions;

export function addTraceCommand(program: Command): void {
  const command = program
    .command("trace")
    .description("trace saved logs, or export a stored run or a trace file")
    .argument("<file...>", "logs, trace files or run ids; - is standard input");
  addPathAttributesFlag(addProjectFlag(addSendFlag(command)));
  for (const addFlags of [addOutputFlags, addStateFlag, addReaderFlags, addThresholdFlags, addRetentionFlags])
    addFlags(command);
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
