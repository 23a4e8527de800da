import type { TailOptions } from "@tfwalk/tailer/options";
import type { Command } from "commander";
import { addNoticeFlags, addThresholdFlags } from "../flags/alerts.ts";
import { durationFlag, flag } from "../flags/flag.ts";
import { addRetentionFlags, addSendFlag } from "../flags/history.ts";
import { addMetricLabelsFlag, addPathAttributesFlag, addProjectFlag } from "../flags/identity.ts";
import { addKafkaFlags } from "../flags/kafka.ts";
import { addOutputFlags } from "../flags/output.ts";
import { addReaderFlags } from "../flags/reader.ts";
import { addServiceFlags } from "../flags/service.ts";

export function addTailCommand(program: Command): void {
  const command = program
    .command("tail")
    .description("follow logs that others write, as a sidecar")
    .argument("[path...]", "files, directories or quoted globs, which need not exist yet")
    .addOption(
      flag(
        "--state <directory>",
        "keep the place in each file here, and what is not yet shipped (default: ~/.local/state/tfwalk)",
      ),
    )
    .addOption(flag("--once", "stop at the end of the files; with no path, only ship what is in the state directory"))
    .addOption(
      durationFlag(
        "--end-after <duration>",
        "end a run that has no work open after this silence; ten times as long if it may be saving state or downloading",
        "30s",
      ),
    )
    .addOption(durationFlag("--max-silence <duration>", "end any run after this silence", "24h"))
    .addOption(flag("--end-on-stop", "on SIGTERM, also end runs that have work open, because their writer is gone"))
    .addOption(
      durationFlag("--ship-timeout <duration>", "at exit, wait this long for a destination that is stuck", "10s"),
    );
  addMetricLabelsFlag(addPathAttributesFlag(addProjectFlag(addSendFlag(command))));
  for (const addFlags of [addReaderFlags, addOutputFlags, addThresholdFlags, addNoticeFlags, addServiceFlags]) {
    addFlags(command);
  }
  addKafkaFlags(addRetentionFlags(command)).action(async (paths: string[], flags: TailOptions) => {
    const onlyShips = flags.once && (flags.brokers || flags.server);
    if (paths.length === 0 && !onlyShips) command.error("error: missing required argument 'path'");
    if (paths.includes("-")) command.error('error: standard input cannot be followed; use "tfwalk trace -"');
    const misplaced = ["out", "otlp", "alertWebhook", "metricLabels"].some(
      (name) => command.getOptionValueSource(name) === "cli",
    );
    if (flags.brokers && misplaced) {
      command.error(
        "error: with --brokers, give --out and --otlp to the exporter, and --alert-webhook and --metric-labels to the parser",
      );
    }
    const { runTail } = await import("@tfwalk/tailer/service");
    await runTail(paths, flags);
  });
}
