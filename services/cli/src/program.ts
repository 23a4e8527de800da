import { tellUser } from "@tfwalk/host/terminal";
import { Command, CommanderError } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { addDiffCommand } from "./commands/diff.ts";
import { addDoctorCommand } from "./commands/doctor.ts";
import { addEstimateCommand } from "./commands/estimate.ts";
import { addExporterCommand } from "./commands/exporter.ts";
import { addForgetCommand } from "./commands/forget.ts";
import { addMcpCommand } from "./commands/mcp.ts";
import { addParserCommand } from "./commands/parser.ts";
import { addReportCommand } from "./commands/report.ts";
import { addRunCommand } from "./commands/run.ts";
import { addRunsCommand } from "./commands/runs.ts";
import { addServeCommand } from "./commands/serve.ts";
import { addShimsCommand } from "./commands/shims.ts";
import { addSummaryCommand } from "./commands/summary.ts";
import { addTailCommand } from "./commands/tail.ts";
import { addTokenCommand } from "./commands/token.ts";
import { addTopCommand } from "./commands/top.ts";
import { addTraceCommand } from "./commands/trace.ts";
import { addTrendsCommand } from "./commands/trends.ts";
import { addExamples } from "./flags/examples.ts";

// Standard output is for results. OpenTelemetry would write there under OTEL_LOG_LEVEL.
console.debug = console.info = console.error;

const program = new Command("tfwalk")
  .description("Trace Terraform and OpenTofu runs from their logs")
  .version(manifest.version)
  .enablePositionalOptions()
  // Whoever reads the help may leave before its end.
  .configureOutput({ writeOut: (text) => process.stdout.on("error", () => {}).write(text) })
  .exitOverride();

addRunCommand(program);
addShimsCommand(program);
addDoctorCommand(program);
addTraceCommand(program);
addTopCommand(program);
addRunsCommand(program);
addReportCommand(program);
addDiffCommand(program);
addTrendsCommand(program);
addSummaryCommand(program);
addEstimateCommand(program);
addForgetCommand(program);
addServeCommand(program);
addMcpCommand(program);
addTokenCommand(program);
addTailCommand(program);
addParserCommand(program);
addExporterCommand(program);
addExamples(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    tellUser(error instanceof Error ? error.message : String(error));
    const { status, exitCode = 1 } = (error ?? {}) as { status?: unknown; exitCode?: number };
    // A question that a route would answer with a 400.
    process.exitCode = status === 400 ? 2 : exitCode;
  }
}
