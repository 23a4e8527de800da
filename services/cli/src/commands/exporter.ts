import { otlpTarget } from "@tfwalk/otlp/target";
import type { Command } from "commander";
import { flag } from "../flags.ts";
import { addKafkaFlags, type KafkaFlags, kafkaName } from "../kafka-flags.ts";
import { addOtlpFlag, type OutputFlags } from "../output-flags.ts";
import { addServiceFlags, addSessionFlag, type ServiceFlags, type SessionFlag } from "../service-flags.ts";

export interface ExporterFlags extends KafkaFlags, ServiceFlags, SessionFlag, Pick<OutputFlags, "otlp" | "out"> {
  group?: string;
}

export function addExporterCommand(program: Command): void {
  const command = addOtlpFlag(program.command("exporter"))
    .description("the service that delivers spans from Kafka to a backend")
    .addOption(flag("--out <file>", "add OTLP/JSON to this file, one request a line"))
    .addOption(flag("--group <name>", "for a further backend: each name gets all the spans").argParser(kafkaName));
  addKafkaFlags(addServiceFlags(addSessionFlag(command)), { required: true }).action(async (flags: ExporterFlags) => {
    const target = otlpTarget(flags.otlp);
    if (!target && !flags.out)
      command.error("error: name a backend with --otlp or OTEL_EXPORTER_OTLP_ENDPOINT, or give --out");
    const { runExporter } = await import("./exporter-service.ts");
    await runExporter(flags, target);
  });
}
