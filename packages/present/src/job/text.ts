import type { JobReport, RunReport } from "@tfwalk/analysis/report-types";
import { clip, counted } from "@tfwalk/model/phrase";
import { mostTelling } from "../report/headline.ts";
import { paragraphs, Terminal } from "../report/terminal.ts";
import { heightOf, rankedBlocks, runBlocks, SCREEN_LINES, type TextOptions } from "../report/text.ts";
import { jobHeadline, jobVerdict, timelineTable } from "./wording.ts";

const FINDINGS_SHOWN = 4;
const NOTES_SHOWN = 3;
const FEWEST_ROWS = 8;

function jobBlocks(terminal: Terminal, job: JobReport, reports: RunReport[], options: TextOptions): string[][] {
  const { bold, dim, yellow } = terminal.style;
  const blocksOf = (findings: number, rows: number): string[][] => {
    const hidden = job.findings.length - findings;
    const more = `--run N explains one run, and --all ${hidden > 0 ? `shows ${counted(hidden, "more finding")} and ` : ""}every run.`;
    const notes = options.all ? job.notes : [...job.notes.slice(0, NOTES_SHOWN), more];
    return [
      terminal.wrap(`${bold(clip(String(jobVerdict(job))))}  ${dim(`(${clip(String(jobHeadline(job, reports)))})`)}`),
      job.warnings.flatMap((warning) => terminal.wrap(yellow(warning))),
      ...rankedBlocks(terminal, job.findings.slice(0, findings), job.fixes, options),
      terminal.table(timelineTable(job, rows, Math.floor(terminal.width / 2) - 14, " ")),
      notes.length > 0 ? terminal.wrap(dim(notes.join(" "))) : [],
    ];
  };
  if (options.all) return blocksOf(job.findings.length, Infinity);

  let findings = Math.min(FINDINGS_SHOWN, job.findings.length);
  while (findings > 1 && heightOf(blocksOf(findings, FEWEST_ROWS)) > SCREEN_LINES) findings--;
  let rows = SCREEN_LINES;
  while (rows > FEWEST_ROWS && heightOf(blocksOf(findings, rows)) > SCREEN_LINES) rows--;
  return blocksOf(findings, rows);
}

/** The job on one screen. Runs follow under `all`, and the most telling where the user has asked what if. */
export function renderJobText(job: JobReport, reports: RunReport[], options: TextOptions): string {
  const terminal = new Terminal(options);
  const following = reports.filter((report) => options.all || (options.whatIf && report === mostTelling(reports)));
  return paragraphs([
    ...jobBlocks(terminal, job, reports, options),
    ...following.flatMap((report) => runBlocks(terminal, report, options, SCREEN_LINES, `Run ${report.number}: `)),
  ]);
}
