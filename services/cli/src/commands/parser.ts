import type { ParserServiceOptions } from "@tfwalk/parser/options";
import type { Command } from "commander";
import { addNoticeFlags, addThresholdFlags } from "../flags/alerts.ts";
import { durationFlag } from "../flags/flag.ts";
import { addMetricLabelsFlag } from "../flags/identity.ts";
import { addKafkaFlags } from "../flags/kafka.ts";
import { addDetailFlag, addTraceUrlFlag } from "../flags/output.ts";
import { addRedisFlags } from "../flags/redis.ts";
import { addServiceFlags, addSessionFlag } from "../flags/service.ts";

export function addParserCommand(program: Command): void {
  const command = addRedisFlags(program.command("parser"), { required: true })
    .description("the service that turns events in Kafka into spans and alerts")
    .addOption(durationFlag("--abandon-after <duration>", "close a run whose tailer has vanished for this long", "1h"));
  const shared = [addDetailFlag, addThresholdFlags, addNoticeFlags, addTraceUrlFlag, addSessionFlag, addServiceFlags];
  for (const addFlags of [...shared, addMetricLabelsFlag]) addFlags(command);
  addKafkaFlags(command, { required: true }).action(async (flags: ParserServiceOptions) => {
    const { runParser } = await import("@tfwalk/parser/service");
    await runParser(flags);
  });
}
