import { Command } from "commander";
import manifest from "../../../../package.json" with { type: "json" };
import { addExamples } from "../flags/examples.ts";
import { addDiffCommand } from "./diff.ts";
import { addDoctorCommand } from "./doctor.ts";
import { addEstimateCommand } from "./estimate.ts";
import { addExporterCommand } from "./exporter.ts";
import { addForgetCommand } from "./forget.ts";
import { addMcpCommand } from "./mcp.ts";
import { addParserCommand } from "./parser.ts";
import { addReportCommand } from "./report.ts";
import { addRunCommand } from "./run.ts";
import { addRunsCommand } from "./runs.ts";
import { addServeCommand } from "./serve.ts";
import { addShimsCommand } from "./shims.ts";
import { addSummaryCommand } from "./summary.ts";
import { addTailCommand } from "./tail.ts";
import { addTokenCommand } from "./token.ts";
import { addTopCommand } from "./top.ts";
import { addTraceCommand } from "./trace.ts";
import { addTrendsCommand } from "./trends.ts";

/** Every command and flag. The manual's reference is generated from this, by `npm run generate`. */
export function createProgram(): Command {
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
  return program;
}
