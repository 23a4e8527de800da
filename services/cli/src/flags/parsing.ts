import type { Command } from "commander";
import { addNoticeFlags, addThresholdFlags } from "./alerts.ts";
import { durationFlag } from "./flag.ts";
import { addMetricLabelsFlag } from "./identity.ts";
import { addDetailFlag, addTraceUrlFlag } from "./output.ts";
import { addTeamWebhooksFlag } from "./team-webhooks.ts";

/** Of the parser's stage, which a `serve` with no Kafka runs too. */
export function addParsingFlags(command: Command): Command {
  command.addOption(
    durationFlag(
      "--abandon-after <duration>",
      "mark a run as incomplete once its runner has not been heard from for this long",
      "1h",
    ),
  );
  for (const addFlags of [addDetailFlag, addThresholdFlags, addNoticeFlags, addTraceUrlFlag, addMetricLabelsFlag])
    addFlags(command);
  return addTeamWebhooksFlag(command);
}
