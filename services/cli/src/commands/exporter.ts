import { otlpTarget } from "@tfwalk/export/otlp/target";
import type { ExporterServiceOptions } from "@tfwalk/exporter/options";
import type { Command } from "commander";
import { flag } from "../flags/flag.ts";
import { addKafkaFlags, kafkaName } from "../flags/kafka.ts";
import { addOtlpFlag } from "../flags/output.ts";
import { addServiceFlags, addSessionFlag } from "../flags/service.ts";

export function addExporterCommand(program: Command): void {
  const command = addOtlpFlag(program.command("exporter"))
    .description("run the service that delivers spans from Kafka to a backend")
    .addOption(flag("--out <file>", "append spans to this file as OTLP/JSON"))
    .addOption(
      flag(
        "--group <name>",
        "a name for this exporter when there are several backends; each name receives every span",
      ).argParser(kafkaName),
    );
  addKafkaFlags(addServiceFlags(addSessionFlag(command)), { required: true }).action(
    async (flags: ExporterServiceOptions) => {
      const target = otlpTarget(flags.otlp);
      if (!target && !flags.out)
        command.error("error: name a backend with --otlp or OTEL_EXPORTER_OTLP_ENDPOINT, or give --out");
      const { runExporter } = await import("@tfwalk/exporter/service");
      await runExporter(flags, target);
    },
  );
}
