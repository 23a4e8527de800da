import type { Command } from "commander";
import {
  addMetricsPushFlag,
  addNoticeFlags,
  addThresholdFlags,
  type MetricsPushOptions,
  type NoticeOptions,
  type ThresholdOptions,
} from "../alert-flags.ts";
import { addKafkaFlags, type KafkaFlags } from "../kafka-flags.ts";
import { addOutputFlags, type OutputFlags } from "../output-flags.ts";
import { addReaderFlags, type ReaderFlags } from "../reader-flags.ts";
import { addStateFlag, type StateFlag } from "../state-flag.ts";

export type RunFlags = OutputFlags &
  StateFlag &
  ReaderFlags &
  ThresholdOptions &
  NoticeOptions &
  MetricsPushOptions &
  KafkaFlags;

export function addRunCommand(program: Command): void {
  const command = program
    .command("run")
    .description("run Terraform, OpenTofu, Terragrunt or a script, and trace it live")
    .usage("[options] -- <command> [args...]")
    .argument("<command>", "such as terraform")
    .argument("[args...]", "such as apply")
    .passThroughOptions();
  const groups = [addOutputFlags, addStateFlag, addReaderFlags, addThresholdFlags, addNoticeFlags, addMetricsPushFlag];
  for (const addFlags of [...groups, addKafkaFlags]) addFlags(command);
  command.action(async (executable: string, args: string[], flags: RunFlags) => {
    if (flags.out === "-" || flags.out === "/dev/stdout") {
      command.error("error: under run, standard output belongs to the command; give --out a file");
    }
    const { runWrapped } = await import("./run-wrapped.ts");
    await runWrapped(executable, args, flags);
  });
}
