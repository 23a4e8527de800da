// The report's tables, which the terminal, Markdown and the page each lay out in their own way.

import { PART_LABELS, PARTS } from "@tfwalk/analysis/measure/part-labels";
import type { PathStep, RunReport, SpanRef, Total, WalkReport } from "@tfwalk/analysis/report-types";
import { code, counted, duration, type Phrase, percent, phrase, signed, some } from "@tfwalk/model/phrase";
import { greatest, sort, sum } from "d3-array";
import { wentWrong } from "./headline.ts";

export interface Row {
  cells: (Phrase | string)[];
  span?: SpanRef;
}

export interface Table {
  title: string;
  /** The heads of the columns after the first, which the title heads. */
  columns: string[];
  /** How many of the last columns hold text. The others after the first hold figures. */
  textColumns?: number;
  rows: Row[];
  notes?: string[];
}

const orDash = (ms: number): string => (ms === 0 ? "-" : duration(ms));

/** Of more runs than rows, it keeps those that went wrong and then the longest. */
export function runsTable(reports: RunReport[], maxRows: number): Table {
  const ranked = sort(reports, (a, b) => Number(wentWrong(b)) - Number(wentWrong(a)) || b.durationMs - a.durationMs);
  const kept = new Set(ranked.slice(0, maxRows));
  return {
    title: kept.size < reports.length ? `Run (${kept.size} of ${reports.length})` : "Run",
    columns: ["time", "result", "first finding"],
    textColumns: 2,
    rows: reports
      .filter((report) => kept.has(report))
      .map((report) => ({
        cells: [
          phrase`${report.number}. ${code(report.name)}`,
          duration(report.durationMs),
          code(report.result),
          report.findings[0]?.title ?? "-",
        ],
      })),
  };
}

export const phasesOf = ({ wallTimePartsMs }: { wallTimePartsMs: Partial<RunReport["wallTimePartsMs"]> }) =>
  PARTS.map((part) => ({ phase: part, label: PART_LABELS[part], ms: wallTimePartsMs[part] ?? 0 })).filter(
    ({ ms }) => ms > 0,
  );

export const wallTimeTable = (report: RunReport): Table => ({
  title: "Wall time",
  columns: ["time", "share"],
  rows: phasesOf(report).map(({ label, ms }) => ({ cells: [label, duration(ms), percent(ms, report.durationMs)] })),
});

/** The walk in which the run stopped, or else the longest. */
export function mainWalk(report: RunReport): WalkReport | undefined {
  const walks = report.walks.filter((walk) => walk.criticalPath.length > 0);
  return wentWrong(report) ? walks.at(-1) : greatest(walks, (walk) => walk.durationMs);
}

const PATH_COLUMNS = [
  { head: "queued", key: "queuedMs", always: true },
  { head: "other wait", key: "waitedMs", always: false },
  { head: "work", key: "workMs", always: true },
  { head: "throttled", key: "throttledMs", always: false },
  { head: "saving state", key: "savingMs", always: false },
] as const;

/** A path with more steps than rows keeps its longest, and sums the rest in a last row. */
export function pathTable(report: RunReport, maxRows: number): Table {
  const walk = mainWalk(report);
  const steps = walk?.criticalPath ?? [];
  const columns = PATH_COLUMNS.filter(
    ({ key, always }) => always || sum(steps, (step) => step[key]) > (walk?.durationMs ?? 0) / 100,
  );
  const timesOf = (each: PathStep[]) => columns.map(({ key }) => sum(each, (step) => step[key]));
  const longest = sort(steps, (step) => -sum(timesOf([step])));
  const kept = new Set(steps.length > maxRows ? longest.slice(0, maxRows - 1) : steps);
  const rows: Row[] = steps
    .filter((step) => kept.has(step))
    .map((step) => ({ cells: [code(step.name), ...timesOf([step]).map(orDash)], span: step }));
  const rest = steps.filter((step) => !kept.has(step));
  if (rest.length > 0) rows.push({ cells: [counted(rest.length, "shorter step"), ...timesOf(rest).map(orDash)] });
  const name = /^[a-z]+$/.test(walk?.walk ?? "") ? ` of ${walk?.walk}` : "";
  const title = `Critical path${name}${walk?.orderInferred ? " (order inferred)" : ""}`;
  return { title, columns: columns.map(({ head }) => head), rows };
}

export function whatIfTable(report: RunReport): Table {
  const row = (label: Phrase | string, { walkMs, runMs }: { walkMs?: number; runMs: number }): Row => ({
    cells: [
      label,
      walkMs === undefined ? "" : duration(walkMs),
      duration(runMs),
      Math.abs(runMs - report.durationMs) <= report.durationMs / 200 ? "-" : signed(runMs - report.durationMs),
    ],
  });
  const rows = report.whatIf.map((each) => {
    const flag = code(`-parallelism=${each.parallelism}`);
    return row(each.parallelism === report.parallelism ? phrase`${flag} (as run)` : flag, each);
  });
  if (rows.length > 0) rows.push(row("best at any setting", report.floor));
  for (const { runMs, ...question } of report.whatIfChanged) {
    const label =
      "instant" in question
        ? phrase`${code(question.instant)} took no time`
        : phrase`${code(question.waiter)} did not wait for ${code(question.awaited)}`;
    rows.push(row(label, { runMs }));
  }
  return { title: "What if (estimates)", columns: ["last phase", "run", "change"], rows, notes: report.whatIfNotes };
}

export const openTable = (report: RunReport): Table => ({
  title: `Open ${report.result === "running" ? "now" : "at the end"}${report.openCount > report.open.length ? ` (${report.openCount})` : ""}`,
  columns: ["for", "last call", "waiting behind it"],
  textColumns: 2,
  rows: report.open.map((item) => ({
    span: item,
    cells: [
      code(item.name),
      duration(item.durationMs),
      item.lastCall ? phrase`${item.lastCall.inferred ? "probably " : ""}${code(item.lastCall.name)}` : "not known",
      item.blockedCount > 0 ? some(item.blocked, item.blockedCount, 2) : "nothing",
    ],
  })),
});

const totalsTable = (title: string, unit: string, totals: Total[]): Table => ({
  title,
  columns: [unit, "total"],
  rows: totals.map((total) => ({ cells: [code(total.name), phrase`${total.count}`, duration(total.totalMs)] })),
});

export function totalsTables({ slowest, providers, retries }: RunReport) {
  const versioned = providers.map((each) => ({ ...each, name: [each.name, each.version].join(" ").trim() }));
  const hasModules = slowest.modules.some((module) => module.name !== "(root)");
  const resources: Table = {
    title: "Slowest resources",
    columns: ["in", "time"],
    rows: slowest.resources.map((each) => ({
      span: each,
      cells: [
        each.oneOf ? phrase`one of ${some(each.oneOf, each.oneOf.length, 2)}` : code(each.name),
        code(each.walk),
        duration(each.durationMs),
      ],
    })),
  };
  const retried: Table = {
    title: "Retried calls",
    columns: ["retries", "throttled", "lost"],
    rows: retries.operations.map((each) => ({
      cells: [code(each.name), phrase`${each.retries}`, phrase`${each.throttled}`, duration(each.lostMs)],
    })),
  };
  return {
    resources,
    types: totalsTable("Resource types", "count", slowest.types),
    modules: totalsTable("Modules", "resources", hasModules ? slowest.modules : []),
    operations: totalsTable("API operations", "calls", slowest.operations),
    providers: totalsTable("Providers", "launches", versioned),
    retries: retried,
  };
}

export const slowestTables = (report: RunReport): Table[] =>
  Object.values(totalsTables(report)).filter((table) => table.rows.length > 0);

export { isFigures } from "./is-figures.ts";

export const firstRows = (table: Table, count: number): Table => ({ ...table, rows: table.rows.slice(0, count) });
