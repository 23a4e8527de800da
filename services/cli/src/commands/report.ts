import type { ReaderSettings } from "@tfwalk/trace/input/reader-settings";
import { type Command, InvalidArgumentError } from "commander";
import { flag } from "../flags/flag.ts";
import { addSourceFlags, type SourceFlags } from "../flags/history.ts";
import { addReaderFlags } from "../flags/reader.ts";

export interface FormatFlags {
  json?: boolean;
  markdown?: boolean;
}

export interface ReportFlags extends FormatFlags, ReaderSettings, SourceFlags {
  html?: string;
  parallelism?: number[];
  run?: number;
  job?: string | true;
  live?: boolean;
  all?: boolean;
  chdir?: string;
  annotations?: "github" | "gitlab";
  lines?: string;
  instant?: string[];
  independent?: { waiter: string; awaited: string }[];
}

const MAX_SETTINGS = 50;
const isCount = (text: string): boolean => /^\s*[1-9]\d{0,5}\s*$/.test(text);

function settings(text: string): number[] {
  const items = text.split(",");
  if (items.length > MAX_SETTINGS || !items.every(isCount)) {
    throw new InvalidArgumentError(`Expected up to ${MAX_SETTINGS} whole numbers from 1 to 999999, such as 4,10,30.`);
  }
  return items.map(Number);
}

function runNumber(text: string): number {
  if (!isCount(text)) throw new InvalidArgumentError("Expected the number of a run, from 1.");
  return Number(text);
}

const addresses = (text: string, earlier: string[] = []): string[] => [...earlier, text.trim()];

function dependencies(text: string, earlier: ReportFlags["independent"] = []): ReportFlags["independent"] {
  const [waiter, awaited, ...rest] = text.split(",").map((address) => address.trim());
  if (!waiter || !awaited || rest.length > 0) {
    throw new InvalidArgumentError(
      "Expected two addresses, the first of which waits for the second, such as module.app,module.network.",
    );
  }
  return [...earlier, { waiter, awaited }];
}

export const addFormatFlags = (command: Command): Command =>
  command
    .addOption(flag("--json", "print JSON").conflicts("markdown"))
    .addOption(flag("--markdown", "print Markdown, for a pull-request comment or a job summary"));

export function addReportCommand(program: Command): void {
  const command = program
    .command("report")
    .description("explain why a run was slow, and what would make it faster")
    .argument("[files...]", "run ids, logs or trace files; - is standard input (default: the latest run)")
    .addOption(
      flag(
        "--job [id]",
        "explain all the runs of a job together (default: this CI job, or else the latest run's)",
      ).conflicts("lines"),
    )
    .addOption(flag("--live", "explain the runs that are still going").conflicts(["job", "lines"]))
    .addOption(
      flag("--html <file>", "also write the report as an offline web page with a waterfall; - is standard output"),
    )
    .addOption(
      flag("--parallelism <list>", "predict the run's time at these -parallelism settings, such as 4,10,30").argParser(
        settings,
      ),
    )
    .addOption(
      flag("--instant <address>", "predict the run's time if this resource took no time; can be repeated").argParser(
        addresses,
      ),
    )
    .addOption(
      flag("--independent <a,b>", "predict the run's time if a did not wait for b; can be repeated").argParser(
        dependencies,
      ),
    )
    .addOption(flag("--all", "print every finding, table and run, not only what fits on one screen"))
    .addOption(
      flag("--chdir <directory>", "where to find the Terraform code that findings point to (default: this directory)"),
    )
    .addOption(
      flag("--annotations <forge>", "print the findings as annotations for a pull request")
        .choices(["github", "gitlab"])
        .conflicts(["json", "markdown"]),
    )
    .addOption(
      flag("--lines <address>", "print the log lines of one resource, including any secrets in them").conflicts([
        "json",
        "markdown",
        "html",
        "annotations",
      ]),
    )
    .addOption(flag("--run <number>", "report only this run of a file or job, counting from 1").argParser(runNumber));
  for (const addFlags of [addFormatFlags, addSourceFlags, addReaderFlags]) addFlags(command);
  command.action(async (files: string[], flags: ReportFlags) => {
    // After a run in CI, a bare `report` means that run, and not the fleet's latest.
    const named = files.length > 0 || typeof flags.job === "string" || flags.live;
    if (!named && command.getOptionValueSource("server") === "env") flags.server = undefined;
    const { report } = await import("./report-runs.ts");
    await report(files, flags, (message) => command.error(`error: ${message}`));
  });
}
