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
    .description("follow and trace logs that other processes are writing")
    .argument("[path...]", "files, directories or quoted globs, which need not exist yet")
    .addOption(
      flag(
        "--state <directory>",
        "remember here how far each file has been read, and keep anything not yet sent (default: ~/.local/state/tfwalk)",
      ),
    )
    .addOption(
      flag("--once", "stop at the end of the files; with no path, only send what is waiting in the state directory"),
    )
    .addOption(
      durationFlag(
        "--end-after <duration>",
        "end an idle run once its log has been silent this long, or ten times as long if it may be saving state or downloading",
        "30s",
      ),
    )
    .addOption(
      durationFlag(
        "--max-silence <duration>",
        "end any run as incomplete once its log has been silent this long, or at most 1h if its file was deleted",
        "24h",
      ),
    )
    .addOption(
      flag("--end-on-stop", "on SIGTERM, end unfinished runs too; use it in a sidecar that is stopped after Terraform"),
    )
    .addOption(
      durationFlag(
        "--ship-timeout <duration>",
        "at exit, wait this long for a backend, server or Kafka that is not accepting data",
        "10s",
      ),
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
