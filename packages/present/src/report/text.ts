import type { Finding, FindingKind, Fix, RunReport } from "@tfwalk/analysis/report-types";
import { lazily } from "@tfwalk/analysis/run";
import { clip, counted, duration, percent } from "@tfwalk/model/phrase";
import { max } from "d3-array";
import { citationOf, FINDINGS, inReadingOrder, WHAT_TO_DO } from "./fixes.ts";
import { headline, mostTelling, NO_FINDINGS, OVERLAP_WARNING, sourceText, verdict } from "./headline.ts";
import {
  firstRows,
  openTable,
  pathTable,
  phasesOf,
  runsTable,
  type Table,
  totalsTables,
  whatIfTable,
} from "./tables.ts";
import { paragraphs, Terminal, type TerminalOptions } from "./terminal.ts";
import { processesTable, usagePhrase } from "./usage.ts";

export interface TextOptions extends TerminalOptions {
  /** Every finding and table, and not only what fits a screen. */
  all?: boolean;
  /** The user asked what if, so that table is shown whatever the findings. */
  whatIf?: boolean;
  /** The root module, as seen from the terminal's directory. */
  rootModule?: string;
}

export const SCREEN_LINES = 32;
const FIXES_SHOWN = 4;
const ONE_SCREEN = { findings: 4, runs: 10, pathRows: 5, tableRows: 3 };
const ALL = { findings: Infinity, runs: Infinity, pathRows: 50, tableRows: 10 };

type TableName = "open" | "path" | "whatIf" | "processes" | keyof ReturnType<typeof totalsTables>;

const TABLES_OF: Record<FindingKind, TableName[]> = {
  crash: ["open"],
  unfinished: ["open"],
  interrupted: ["open"],
  failure: [],
  slow_resource: ["path", "resources"],
  chain: ["path"],
  parallelism: ["whatIf", "types"],
  queueing: ["whatIf", "types"],
  limited_concurrency: ["types", "operations"],
  shared_stall: [],
  own_work: [],
  retries: ["retries"],
  provider_init: ["providers"],
  phase: [],
  evaluation: [],
  depends_on: ["path"],
  deferred_read: ["path"],
  forced_replacement: ["path"],
  repeated_read: [],
  refresh: ["types", "operations"],
  provider_calls: ["operations"],
  child_process: [],
  connecting: [],
  processor: ["processes"],
  unexplained: [],
  outside_runs: [],
};

export function findingLines(
  terminal: Terminal,
  findings: Finding[],
  leadOf: (finding: Finding, index: number) => string,
  rootModule?: string,
): string[] {
  const { bold, dim, green } = terminal.style;
  return findings.flatMap((finding, index) => {
    const { title, details, advice, source } = finding;
    const lead = leadOf(finding, index);
    const indent = " ".repeat(lead.length);
    const place = source ? `  ${dim(sourceText(source, rootModule))}` : "";
    return [
      ...terminal.wrap(bold(terminal.paint(title)) + place, lead),
      ...(details.length > 0 ? terminal.wrap(details.map((each) => terminal.paint(each)).join(" "), indent) : []),
      ...(advice ? terminal.wrap(green(String(advice.text)), `${indent}${green("→")} `) : []),
    ];
  });
}

/** The failures, the fixes and the other findings. */
export function rankedBlocks(terminal: Terminal, findings: Finding[], all: Fix[], options: TextOptions): string[][] {
  if (findings.length === 0) return [terminal.wrap(NO_FINDINGS)];
  const { bold, dim, green } = terminal.style;
  const { failures, fixes, others } = inReadingOrder(findings, all);
  const shown = options.all ? fixes : fixes.slice(0, FIXES_SHOWN);
  const figures = [...findings.map(({ stakeMs }) => stakeMs), ...shown.map(({ savingMs }) => savingMs)];
  const width = max(figures, (ms) => duration(ms).length) ?? 0;
  const numbered = (list: Finding[], first: number) =>
    findingLines(
      terminal,
      list,
      ({ stakeMs }, index) => `${first + index}. ${duration(stakeMs).padStart(width)}  `,
      options.rootModule,
    );
  const fixLines = shown.flatMap((fix) => {
    const place = fix.source ? `${sourceText(fix.source, options.rootModule)}, ` : "";
    const lead = `${green("→")}  ${(fix.savingMs > 0 ? duration(fix.savingMs) : "").padStart(width)}  `;
    return terminal.wrap(`${terminal.paint(fix.text)}  ${dim(`(${place}${citationOf(fix)})`)}`, lead);
  });
  if (fixLines.length === 0) return [numbered([...failures, ...others], 1)];
  return [
    numbered(failures, 1),
    [bold(WHAT_TO_DO), ...fixLines],
    others.length > 0 ? [bold(FINDINGS), ...numbered(others, failures.length + 1)] : [],
  ];
}

function wallTimeLines(terminal: Terminal, report: RunReport, all = false): string[] {
  // A no-break space keeps each phase on one line with its figures.
  const parts = phasesOf(report)
    .filter(({ ms }) => all || ms * 200 >= report.durationMs)
    .map(({ label, ms }) => {
      const share = ms * 10 >= report.durationMs ? ` (${percent(ms, report.durationMs)})` : "";
      return `${label} ${duration(ms)}${share}`.replaceAll(" ", "\u00a0");
    });
  if (parts.length === 0) return [];
  const lines = terminal.wrap(parts.join(", "), `${terminal.style.bold("Wall time")}  `);
  return lines.map((line) => line.replaceAll("\u00a0", " "));
}

function tablesOf(report: RunReport, { pathRows, tableRows }: typeof ALL): Record<TableName, Table> {
  const totals = totalsTables(report);
  for (const table of Object.values(totals)) table.rows = table.rows.slice(0, tableRows);
  const [open, path] = [firstRows(openTable(report), pathRows), pathTable(report, pathRows)];
  return {
    open,
    path,
    get whatIf() {
      return whatIfTable(report);
    },
    ...totals,
    processes: firstRows(processesTable(report), tableRows),
  };
}

export const heightOf = (blocks: string[][]): number =>
  blocks.reduce((lines, { length }) => lines + (length && length + 1), 0);

/** `room` is how many lines are left of the screen. */
export function runBlocks(
  terminal: Terminal,
  report: RunReport,
  options: TextOptions,
  room: number,
  lead = "",
): string[][] {
  const { bold, dim, yellow } = terminal.style;
  const limits = options.all ? ALL : ONE_SCREEN;
  const tables = lazily(() => tablesOf(report, limits));
  const blocksOf = (findings: Finding[], names: TableName[]): string[][] => {
    const advice = report.fixes.map(({ text }) => text).join();
    const predicts = names.includes("whatIf") && tables().whatIf.rows.length > 0;
    const notes = [...(predicts ? report.whatIfNotes.filter((note) => !advice.includes(note)) : []), ...report.notes];
    const hidden = report.findings.length - findings.length;
    const more = `--all shows ${hidden > 0 ? `${counted(hidden, "more finding")} and ` : ""}every table.`;
    if (!options.all && (hidden > 0 || report.walks.length > 0)) notes.push(more);
    return [
      terminal.wrap(`${bold(lead + clip(String(verdict(report))))}  ${dim(`(${clip(String(headline(report)))})`)}`),
      report.overlaps ? terminal.wrap(yellow(OVERLAP_WARNING)) : [],
      ...rankedBlocks(terminal, findings, report.fixes, options),
      [
        ...wallTimeLines(terminal, report, options.all),
        ...(report.usage ? terminal.wrap(terminal.paint(usagePhrase(report.usage)), `${bold("Usage")}      `) : []),
      ],
      ...terminal.sideBySide(names.map((name) => tables()[name])),
      notes.length > 0 ? terminal.wrap(dim(notes.join(" "))) : [],
    ];
  };
  if (options.all) return blocksOf(report.findings, Object.keys(tables()) as TableName[]);

  const asked: TableName[] = options.whatIf ? ["whatIf"] : [];
  const findings = report.findings.slice(0, limits.findings);
  while (findings.length > 1 && heightOf(blocksOf(findings, asked)) > room) findings.pop();
  const names = new Set(asked);
  for (const name of findings.flatMap(({ kind }) => TABLES_OF[kind])) {
    // A table of one row only repeats its finding.
    if (tables()[name].rows.length > 1 && heightOf(blocksOf(findings, [...new Set(names).add(name)])) <= room)
      names.add(name);
  }
  return blocksOf(findings, [...names]);
}

/** One run in full. Where there are several, a line for each comes first. */
export function renderText(reports: RunReport[], options: TextOptions): string {
  const terminal = new Terminal(options);
  const report = mostTelling(reports);
  if (!report) return "";
  if (reports.length === 1) return paragraphs(runBlocks(terminal, report, options, SCREEN_LINES));
  const choice = terminal.style.dim(`Run ${report.number} follows. Choose another with --run.`);
  const list = [...terminal.table(runsTable(reports, (options.all ? ALL : ONE_SCREEN).runs)), choice];
  return paragraphs([list, ...runBlocks(terminal, report, options, SCREEN_LINES - list.length / 2)]);
}
