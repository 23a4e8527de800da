import type { Change, ChangedFinding, Diff, RunDiff, Verdict, VersionChange } from "@tfwalk/analysis/diff/diff-types";
import { code, duration, joined, percent, signed } from "@tfwalk/model/phrase";
import { findingList } from "../report/markdown.ts";
import { heading, inline, paragraph, serialise, strong, tableNodes } from "../report/markdown-nodes.ts";
import { firstRows, type Table } from "../report/tables.ts";
import { paragraphs, Terminal, type TerminalOptions } from "../report/terminal.ts";
import { findingLines } from "../report/text.ts";
import { memoryClause } from "../trends/words.ts";
import { causeCells } from "./cause-cells.ts";
import { baselineNotes, baselineTitle } from "./render-baseline.ts";
import { jobCausesTable, jobNotes } from "./render-job.ts";

const CAUSES_SHOWN = 12;
const FINDINGS_SHOWN = 2;
const RUNS_EXPLAINED = 5;
const RUNS_LISTED = 50;
const JOB_RUNS_LISTED = 10;

function summary({ verdict, beforeMs, afterMs, changeMs, noiseMs }: Change & { verdict: Verdict }): string {
  const times = `${duration(beforeMs)} → ${duration(afterMs)}`;
  if (verdict === "same") return `No change beyond noise (${duration(noiseMs)}): ${times}`;
  const share = beforeMs > 0 ? ` (${percent(Math.abs(changeMs), beforeMs)})` : "";
  return `${duration(Math.abs(changeMs))} ${verdict}${share}: ${times}`;
}

const lowered = (text: string): string => text.replace(/^No/, "no");
export const title = (diff: Diff): string =>
  diff.job ? `The job: ${lowered(summary(diff.job))}` : (baselineTitle(diff) ?? summary(diff));

/** The threshold is on the time in runs, so that is said wherever it differs from the job's. */
function thresholdNotes(diff: Diff): string[] {
  const { threshold, job, changeMs, noiseMs } = diff;
  if (diff.runs[0]?.baseline) return baselineNotes(diff);
  const differs = job && (threshold || Math.abs(job.changeMs - changeMs) >= noiseMs);
  const inRuns = differs ? [`Time in runs: ${lowered(summary(diff))}`] : [];
  if (!threshold) return inRuns;
  return [
    ...inRuns,
    `That is ${threshold.exceeded ? "over" : "within"} the threshold of ${signed(threshold.limitMs)}.`,
  ];
}

/** A machine that was measured to be slower comes before all that it slowed. */
export function totalNotes(diff: Diff): string[] {
  const { runs, job } = diff;
  const machines = runs.flatMap(({ name, machine, jobEffectMs }) =>
    machine && (!job || jobEffectMs) ? `${runs.length > 1 ? `${name}: ` : ""}${machine}` : [],
  );
  return [...thresholdNotes(diff), ...machines.slice(0, RUNS_EXPLAINED)];
}

function runTables({ causes, versions }: RunDiff): Table[] {
  return [
    {
      title: "What changed",
      columns: ["wall time", "before", "after"],
      rows: causes.slice(0, CAUSES_SHOWN).map((cause) => ({ cells: causeCells(cause, causes) })),
    },
    {
      title: "Versions",
      columns: ["its work", "before", "after"],
      textColumns: 2,
      rows: versions.map(({ name, before, after, effectMs }) => ({
        cells: [code(name), effectMs === 0 ? "same" : signed(effectMs), code(before), code(after)],
      })),
    },
  ];
}

export function runsTable({ runs, job }: Diff): Table {
  const listed = job ? runs.filter((run) => Math.abs(run.changeMs) >= run.noiseMs) : runs;
  const rows = listed.map(({ name, onlyIn, beforeMs, afterMs, changeMs, baseline }) => ({
    cells: [
      code(name),
      baseline?.verdict === "unknown" ? "not judged" : signed(changeMs),
      onlyIn === "after" ? "absent" : duration(beforeMs),
      onlyIn === "before" ? "absent" : duration(afterMs),
    ],
  }));
  return firstRows(
    { title: "Run", columns: ["wall time", "before", "after"], rows: runs.length > 1 ? rows : [] },
    job ? JOB_RUNS_LISTED : RUNS_LISTED,
  );
}

export const sideOf = ([first]: ChangedFinding[]): string =>
  `In the ${first?.in === "before" ? "earlier" : "later"} run`;

/** A run that did nothing to the job is not explained, though its versions and notes still count. */
const UNEXPLAINED = { causes: [], findings: [], changeMs: 0 };

export function sections({ runs, job }: Diff) {
  const isUnexplained = (run: RunDiff) =>
    !run.onlyIn &&
    !run.machine &&
    run.baseline?.verdict !== "unknown" &&
    run.causes.length + run.findings.length === 0 &&
    Math.abs(run.changeMs) >= run.noiseMs;
  // An upgrade shows in every run. Where it changed nothing, once is enough.
  const told = new Set<string>();
  const isNews = ({ name, before, after, effectMs, memory }: VersionChange) => {
    const key = JSON.stringify([name, before, after]);
    const known = told.has(key);
    told.add(key);
    return !known || effectMs !== 0 || memory !== undefined;
  };
  return runs
    .map((run) => (job && !run.jobEffectMs ? { ...run, ...UNEXPLAINED } : run))
    .map((run) => ({ ...run, versions: run.versions.filter(isNews) }))
    .map((run) => ({
      title: runs.length > 1 ? code(run.name) : undefined,
      tables: runTables({ ...run, causes: job ? [] : run.causes }).filter((table) => table.rows.length > 0),
      findings: run.findings.slice(0, FINDINGS_SHOWN),
      notes: [
        ...(isUnexplained(run) ? ["No single thing changed by more than noise."] : []),
        ...run.versions.flatMap((each) => (each.memory ? `Provider ${memoryClause(each)}.` : [])),
        ...run.notes,
      ],
    }))
    .filter(({ tables, findings, notes }) => tables.length + findings.length + notes.length > 0)
    .slice(0, RUNS_EXPLAINED);
}

export function renderDiffText(diff: Diff, options: TerminalOptions): string {
  const terminal = new Terminal(options);
  const { bold, dim, yellow } = terminal.style;
  const { job } = diff;
  return paragraphs([
    [...terminal.wrap(bold(title(diff))), ...totalNotes(diff).flatMap((note) => terminal.wrap(note))],
    diff.warnings.flatMap((warning) => terminal.wrap(yellow(String(warning)))),
    job ? terminal.table(jobCausesTable(job)) : [],
    job && jobNotes(diff, job).length > 0 ? terminal.wrap(dim(jobNotes(diff, job).join(" "))) : [],
    terminal.table(runsTable(diff)),
    ...sections(diff).flatMap(({ title, tables, findings, notes }) => [
      title ? terminal.wrap(bold(String(title))) : [],
      ...tables.map((table) => terminal.table(table)),
      findings.length > 0 ? [bold(sideOf(findings)), ...findingLines(terminal, findings, () => " ")] : [],
      notes.length > 0 ? terminal.wrap(dim(notes.join(" "))) : [],
    ]),
  ]);
}

export function renderDiffMarkdown(diff: Diff): string {
  const plain = (note: string) => paragraph(inline(note));
  return serialise([
    heading(title(diff)),
    ...totalNotes(diff).map(plain),
    ...diff.warnings.map((warning) => paragraph([strong(warning)])),
    ...(diff.job
      ? [...tableNodes(jobCausesTable(diff.job)), paragraph(inline(joined(jobNotes(diff, diff.job), " ")))]
      : []),
    ...tableNodes(runsTable(diff)),
    ...sections(diff).flatMap(({ title, tables, findings, notes }) => [
      ...(title ? [heading(title)] : []),
      ...tables.flatMap(tableNodes),
      ...(findings.length > 0 ? [plain(`${sideOf(findings)}:`), findingList(findings)] : []),
      ...notes.map(plain),
    ]),
  ]);
}
