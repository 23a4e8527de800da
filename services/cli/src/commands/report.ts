import type { ReaderSettings } from "@tfwalk/input/reader-settings";
import { type Command, InvalidArgumentError } from "commander";
import { flag } from "../flags/flag.ts";
import { addReaderFlags } from "../flags/reader.ts";
import { addStateFlag, type StateFlag } from "../flags/state.ts";

export interface FormatFlags {
  json?: boolean;
  markdown?: boolean;
}

export interface ReportFlags extends FormatFlags, ReaderSettings, StateFlag {
  html?: string;
  parallelism?: number[];
  run?: number;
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

export const addFormatFlags = (command: Command): Command =>
  command
    .addOption(flag("--json", "print JSON").conflicts("markdown"))
    .addOption(flag("--markdown", "print Markdown, for a pull-request comment or a job summary"));

export function addReportCommand(program: Command): void {
  const command = program
    .command("report")
    .description("say why a run was slow, and what would make it faster")
    .argument("[file]", "a log or a saved trace: plain, gzip, or - for standard input (default: the latest run)")
    .addOption(flag("--html <file>", "also write a page that works offline, with a waterfall"))
    .addOption(flag("--parallelism <list>", "predict the run at these settings, such as 4,10,30").argParser(settings))
    .addOption(flag("--run <number>", "of a file with several runs, report only this one").argParser(runNumber));
  for (const addFlags of [addFormatFlags, addStateFlag, addReaderFlags]) addFlags(command);
  command.action(async (file: string | undefined, flags: ReportFlags) => {
    const { report } = await import("./report-runs.ts");
    await report(file, flags, (message) => command.error(`error: ${message}`));
  });
}
