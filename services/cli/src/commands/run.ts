import path from "node:path";
import type { RunOptions } from "@tfwalk/wrapper/options";
import type { Command } from "commander";
import { addMetricsPushFlag, addNoticeFlags, addThresholdFlags } from "../flags/alerts.ts";
import { flag } from "../flags/flag.ts";
import { addRetentionFlags, addSendFlag } from "../flags/history.ts";
import { addMetricLabelsFlag, addProjectFlag } from "../flags/identity.ts";
import { addKafkaFlags } from "../flags/kafka.ts";
import { addOutputFlags } from "../flags/output.ts";
import { addReaderFlags } from "../flags/reader.ts";
import { addStateFlag } from "../flags/state.ts";

export function addRunFlags(command: Command): Command {
  command.addOption(flag("--keep-log <file>", "keep the raw log in this file; it holds secrets in clear text"));
  const groups = [addOutputFlags, addStateFlag, addReaderFlags, addThresholdFlags, addNoticeFlags, addMetricsPushFlag];
  for (const addFlags of [addProjectFlag, addSendFlag, ...groups, addMetricLabelsFlag, addRetentionFlags])
    addFlags(command);
  return addKafkaFlags(command);
}

export function addRunCommand(program: Command): void {
  const command = program
    .command("run")
    .description("run Terraform, OpenTofu, Terragrunt or a script, and trace it live")
    .usage("[options] -- <command> [args...]")
    .argument("<command>", "the program to run, such as terraform")
    .argument("[args...]", "its arguments, such as apply")
    .passThroughOptions();
  addRunFlags(command);
  command.action(async (executable: string, args: string[], flags: RunOptions) => {
    if (flags.out === "-" || flags.out === "/dev/stdout") {
      command.error("error: under run, standard output belongs to the command; give --out a file");
    }
    const { keepLog, out } = flags;
    if (
      keepLog &&
      [out, process.env.TF_LOG_PATH].some((file) => file && path.resolve(file) === path.resolve(keepLog))
    ) {
      command.error("error: --keep-log needs a file of its own, apart from --out and TF_LOG_PATH");
    }
    if (keepLog === "-")
      command.error("error: under run, standard output belongs to the command; give --keep-log a file");
    const { runWrapped } = await import("@tfwalk/wrapper/run-wrapped");
    await runWrapped(executable, args, flags);
  });
}
