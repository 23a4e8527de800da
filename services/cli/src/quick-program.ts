// The commands whose time is mostly that of starting, without the others. The package keeps their bytecode.
import "@tfwalk/wrapper/inheritance";
import { addDiffCommand } from "./commands/diff.ts";
import { addEstimateCommand } from "./commands/estimate.ts";
import { programWith } from "./commands/program-with.ts";
import { addReportCommand } from "./commands/report.ts";
import { addRunCommand } from "./commands/run.ts";
import { addRunsCommand } from "./commands/runs.ts";
import { addShimsCommand } from "./commands/shims.ts";
import { addSummaryCommand } from "./commands/summary.ts";
import { addTopCommand } from "./commands/top.ts";
import { addTraceCommand } from "./commands/trace.ts";
import { addTrendsCommand } from "./commands/trends.ts";
import { execute } from "./execute.ts";

export const executeQuickly = (): Promise<void> =>
  execute(
    programWith([
      addRunCommand,
      addShimsCommand,
      addRunsCommand,
      addTopCommand,
      addReportCommand,
      addDiffCommand,
      addTraceCommand,
      addTrendsCommand,
      addSummaryCommand,
      addEstimateCommand,
    ]),
  );
