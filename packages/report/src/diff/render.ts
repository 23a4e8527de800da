import { findingList } from "../format/markdown.ts";
import { heading, inline, paragraph, serialise, tableNodes } from "../format/markdown-nodes.ts";
import { code, counted, duration, type Phrase, percent, phrase, signed } from "../format/phrase.ts";
import { firstRows, type Table } from "../format/tables.ts";
import { paragraphs, Terminal, type TerminalOptions } from "../format/terminal.ts";
import { findingLines } from "../format/text.ts";
import type { Cause, ChangedFinding, Diff, RunDiff, VersionChange } from "./diff-types.ts";

const CAUSES_SHOWN = 12;
const FINDINGS_SHOWN = 2;
const RUNS_EXPLAINED = 5;
const RUNS_LISTED = 50;

function summary({ verdict, beforeMs, afterMs, changeMs, noiseMs }: Diff): string {
  const times = `${duration(beforeMs)} → ${duration(afterMs)}`;
  if (verdict === "same") return `No change beyond noise (${duration(noiseMs)}): ${times}`;
  const share = beforeMs > 0 ? ` (${percent(Math.abs(changeMs), beforeMs)})` : "";
  return `${duration(Math.abs(changeMs))} ${verdict}${share}: ${times}`;
}

function thresholdNotes({ threshold }: Diff): string[] {
  if (!threshold) return [];
  return [`That is ${threshold.exceeded ? "over" : "within"} the threshold of ${signed(threshold.limitMs)}.`];
}

const LABELS: Record<Cause["kind"], (name: string) => Phrase> = {
  resource: code,
  type: (name) => phrase`type ${code(name)}`,
  operation: (name) => phrase`API operation ${code(name)}`,
  provider_init: (name) => phrase`provider init, most of all ${code(name)}`,
  graph_build: (name) => phrase`${name}`,
  phase: (name) => phrase`${name}`,
  parallelism: code,
  dependencies: () => phrase`resources on the critical path`,
  evaluation: (name) => phrase`evaluating ${code(name)}`,
  depends_on: (name) => phrase`${code("depends_on")} of ${code(name)}`,
  deferred_read: (name) => phrase`deferring ${code(name)} to apply`,
  repeated_read: (name) => phrase`repeated reads of ${code(name)}`,
  retries: (name) => phrase`retried calls, most of all for ${code(name)}`,
};

function causeCells({ kind, name, effectMs, beforeMs, afterMs, beforeCount, afterCount }: Cause) {
  const side = (ms: number | undefined, count = 0) => {
    if (ms === undefined) return phrase`${count}`;

    const unit = { type: "resource", operation: "call" }[kind as string];
    if ((unit || kind === "resource") && count === 0) return "absent";
    return unit ? `${duration(ms)} in ${counted(count, unit)}` : duration(ms);
  };
  return [LABELS[kind](name), signed(effectMs), side(beforeMs, beforeCount), side(afterMs, afterCount)];
}

function runTables({ causes, versions }: RunDiff): Table[] {
  return [
    {
      title: "What changed",
      columns: ["wall time", "before", "after"],
      rows: causes.slice(0, CAUSES_SHOWN).map((cause) => ({ cells: causeCells(cause) })),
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

function runsTable({ runs }: Diff): Table {
  const rows = runs.map(({ name, onlyIn, beforeMs, afterMs, changeMs }) => ({
    cells: [
      code(name),
      signed(changeMs),
      onlyIn === "after" ? "absent" : duration(beforeMs),
      onlyIn === "before" ? "absent" : duration(afterMs),
    ],
  }));
  return firstRows(
    { title: "Run", columns: ["wall time", "before", "after"], rows: runs.length > 1 ? rows : [] },
    RUNS_LISTED,
  );
}

const sideOf = ([first]: ChangedFinding[]): string => `In the ${first?.in === "before" ? "earlier" : "later"} run`;

function sections({ runs }: Diff) {
  const isUnexplained = (run: RunDiff) =>
    !run.onlyIn && run.causes.length + run.findings.length === 0 && Math.abs(run.changeMs) >= run.noiseMs;
  // An upgrade shows in every run. Where it changed nothing, once is enough.
  const told = new Set<string>();
  const isNews = ({ name, before, after, effectMs }: VersionChange) => {
    const key = JSON.stringify([name, before, after]);
    const known = told.has(key);
    told.add(key);
    return !known || effectMs !== 0;
  };
  return runs
    .map((run) => ({
      title: runs.length > 1 ? code(run.name) : undefined,
      tables: runTables({ ...run, versions: run.versions.filter(isNews) }).filter((table) => table.rows.length > 0),
      findings: run.findings.slice(0, FINDINGS_SHOWN),
      notes: [...(isUnexplained(run) ? ["No one thing changed by more than noise."] : []), ...run.notes],
    }))
    .filter(({ tables, findings, notes }) => tables.length + findings.length + notes.length > 0)
    .slice(0, RUNS_EXPLAINED);
}

export function renderDiffText(diff: Diff, options: TerminalOptions): string {
  const terminal = new Terminal(options);
  const { bold, dim } = terminal.style;
  return paragraphs([
    [...terminal.wrap(bold(summary(diff))), ...thresholdNotes(diff)],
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
    heading(summary(diff)),
    ...thresholdNotes(diff).map(plain),
    ...tableNodes(runsTable(diff)),
    ...sections(diff).flatMap(({ title, tables, findings, notes }) => [
      ...(title ? [heading(title)] : []),
      ...tables.flatMap(tableNodes),
      ...(findings.length > 0 ? [plain(`${sideOf(findings)}:`), findingList(findings)] : []),
      ...notes.map(plain),
    ]),
  ]);
}
