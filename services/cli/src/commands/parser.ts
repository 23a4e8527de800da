import type { ParserServiceOptions } from "@tfwalk/parser/options";
import type { Command } from "commander";
import { addNoticeFlags, addThresholdFlags } from "../flags/alerts.ts";
import { durationFlag, flag } from "../flags/flag.ts";
import { addMetricLabelsFlag } from "../flags/identity.ts";
import { addKafkaFlags } from "../flags/kafka.ts";
import { addDetailFlag, addTraceUrlFlag } from "../flags/output.ts";
import { addServiceFlags, addSessionFlag } from "../flags/service.ts";

export function addParserCommand(program: Command): void {
  const command = program
    .command("parser")
    .description("the service that turns events in Kafka into spans and alerts")
    .addOption(flag("--redis <url>", "redis://HOST:PORT, or rediss:// for TLS").makeOptionMandatory())
    .addOption(flag("--redis-password <password>", "prefer the variable, which `ps` does not show"))
    .addOption(flag("--redis-ca <file>", "trust this PEM certificate authority"))
    .addOption(durationFlag("--abandon-after <duration>", "close a run whose tailer has vanished for this long", "1h"));
  const shared = [addDetailFlag, addThresholdFlags, addNoticeFlags, addTraceUrlFlag, addSessionFlag, addServiceFlags];
  for (const addFlags of [...shared, addMetricLabelsFlag]) addFlags(command);
  addKafkaFlags(command, { required: true }).action(async (flags: ParserServiceOptions) => {
    // Not a parser of the flag's own, whose error would quote the URL and the password in it.
    if (!/^rediss?:\/\/./.test(flags.redis) || !URL.canParse(flags.redis)) {
      command.error("error: --redis must be a URL such as redis://localhost:6379, with any password percent-encoded");
    }
    if (flags.redisCa && !flags.redis.startsWith("rediss:")) command.error("error: --redis-ca needs a rediss:// URL");
    const { runParser } = await import("@tfwalk/parser/service");
    await runParser(flags);
  });
}
