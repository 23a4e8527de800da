import type { Command } from "commander";
import { addDiffCommand } from "./diff.ts";
import { addDoctorCommand } from "./doctor.ts";
import { addEstimateCommand } from "./estimate.ts";
import { addExporterCommand } from "./exporter.ts";
import { addForgetCommand } from "./forget.ts";
import { addMcpCommand } from "./mcp.ts";
import { addParserCommand } from "./parser.ts";
import { programWith } from "./program-with.ts";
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
export const createProgram = (): Command =>
  programWith([
    addRunCommand,
    addShimsCommand,
    addDoctorCommand,
    addTraceCommand,
    addTopCommand,
    addRunsCommand,
    addReportCommand,
    addDiffCommand,
    addTrendsCommand,
    addSummaryCommand,
    addEstimateCommand,
    addForgetCommand,
    addServeCommand,
    addMcpCommand,
    addTokenCommand,
    addTailCommand,
    addParserCommand,
    addExporterCommand,
  ]);
