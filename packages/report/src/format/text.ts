import { max } from "d3-array";
import type { Finding, RunReport } from "../report-types.ts";
import { clip, duration, percent } from "./phrase.ts";
import {
  firstRows,
  headline,
  mostTelling,
  NO_FINDINGS,
  openTable,
  pathTable,
  phasesOf,
  runsTable,
  slowestTables,
  verdict,
  whatIfTable,
} from "./tables.ts";
import { paragraphs, Terminal, type TerminalOptions } from "./terminal.ts";

// These keep a report to one screen. The other formats show more.
const FINDINGS_SHOWN = 4;
const RUNS_LISTED = 10;
const PATH_ROWS = 5;
const TABLE_ROWS = 3;

function findingLines(terminal: Terminal, findings: Finding[]): string[] {
  const { bold, green } = terminal.style;
  if (findings.length === 0) return terminal.wrap(NO_FINDINGS);
  // Advice is never pushed off the screen.
  const shown = findings.filter((finding, index) => index < FINDINGS_SHOWN || finding.advice);
  const stakeWidth = max(shown, (finding) => duration(finding.stakeMs).length) ?? 0;
  return shown.flatMap(({ stakeMs, title, details, advice }, index) => {
    const lead = `${index + 1}. ${duration(stakeMs).padStart(stakeWidth)}  `;
    const indent = " ".repeat(lead.length);
    return [
      ...terminal.wrap(bold(terminal.paint(title)), lead),
      ...(details.length > 0 ? terminal.wrap(details.map((each) => terminal.paint(each)).join(" "), indent) : []),
      ...(advice ? terminal.wrap(green(String(advice.text)), `${indent}${green("→")} `) : []),
    ];
  });
}

function wallTimeLines(terminal: Terminal, report: RunReport): string[] {
  // A no-break space keeps each phase on one line with its figures.
  const parts = phasesOf(report).map(({ label, ms }) => {
    const share = ms * 10 >= report.durationMs ? ` (${percent(ms, report.durationMs)})` : "";
    return `${label} ${duration(ms)}${share}`.replaceAll(" ", "\u00a0");
  });
  if (parts.length === 0) return [];
  const lines = terminal.wrap(parts.join(", "), `${terminal.style.bold("Wall time")}  `);
  return lines.map((line) => line.replaceAll("\u00a0", " "));
}

function runBlocks(terminal: Terminal, report: RunReport): string[][] {
  const { bold, dim } = terminal.style;
  const whatIf = whatIfTable(report);
  const advice = report.findings.map((finding) => finding.advice?.text).join();
  const whatIfNotes = whatIf.rows.length > 0 ? report.whatIfNotes.filter((note) => !advice.includes(note)) : [];
  const notes = [...whatIfNotes, ...report.notes];
  return [
    terminal.wrap(`${bold(clip(String(verdict(report))))}  ${dim(`(${clip(String(headline(report)))})`)}`),
    findingLines(terminal, report.findings),
    wallTimeLines(terminal, report),
    // The first finding has said all there is to say of a single open span.
    report.open.length > 1 ? terminal.table(firstRows(openTable(report), PATH_ROWS)) : [],
    ...terminal.sideBySide([
      pathTable(report, PATH_ROWS),
      whatIf,
      ...slowestTables(report).map((table) => firstRows(table, TABLE_ROWS)),
    ]),
    notes.length > 0 ? terminal.wrap(dim(notes.join(" "))) : [],
  ];
}

/** One run in full. Where there are several, a line for each comes first. */
export function renderText(reports: RunReport[], options: TerminalOptions): string {
  const terminal = new Terminal(options);
  const report = mostTelling(reports);
  if (!report) return "";
  if (reports.length === 1) return paragraphs(runBlocks(terminal, report));
  const choice = terminal.style.dim(`Run ${report.number} follows. Choose another with --run.`);
  return paragraphs([[...terminal.table(runsTable(reports, RUNS_LISTED)), choice], ...runBlocks(terminal, report)]);
}
