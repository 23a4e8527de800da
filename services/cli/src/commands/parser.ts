import type { ParserServiceOptions } from "@tfwalk/parser/options";
import type { Command } from "commander";
import { addKafkaFlags } from "../flags/kafka.ts";
import { addParsingFlags } from "../flags/parsing.ts";
import { addRedisFlags } from "../flags/redis.ts";
import { addServiceFlags, addSessionFlag } from "../flags/service.ts";

export function addParserCommand(program: Command): void {
  const command = addRedisFlags(program.command("parser"), { required: true }).description(
    "run the service that turns events in Kafka into spans and alerts",
  );
  addServiceFlags(addSessionFlag(addParsingFlags(command)));
  addKafkaFlags(command, { required: true }).action(async (flags: ParserServiceOptions) => {
    const { runParser } = await import("@tfwalk/parser/service");
    await runParser(flags);
  });
}
