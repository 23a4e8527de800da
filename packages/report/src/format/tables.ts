// The report's tables, which the terminal, Markdown and the page each lay out in their own way.
import { greatest, sort } from "d3-array";
import { PHASE_LABELS, PHASES } from "../measure/wall-time.ts";
import type { RunReport, SpanPlace, Total, WalkReport } from "../report-types.ts";
import { isBadResult } from "../run/run.ts";
import { code, counted, duration, joined, type Phrase, percent, say, signed, some } from "./phrase.ts";

export interface Row {
  cells: (Phrase | string)[];
  span?: SpanPlace;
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

export const NO_FINDINGS = "Nothing stands out: no one thing took long enough to matter.";
const orDash = (ms: number): string => (ms === 0 ? "-" : duration(ms));

export function headline(run: RunReport): Phrase {
  const tool = run.tool === "opentofu" ? "OpenTofu" : "Terraform";
  const facts = [
    ...(run.version ? [say`${tool} ${code(run.version)}`] : []),
    ...(run.workspace && run.workspace !== "default" ? [say`workspace ${code(run.workspace)}`] : []),
    say`${run.startedAt.slice(0, 16).replace("T", " ")} UTC`,
  ];
  return joined(facts);
}

const RESULTS = new Map([
  ["success", "succeeded in"],
  ["failure", "failed after"],
  ["cancellation", "was interrupted after"],
  ["incomplete", "stops unfinished after"],
]);

export const verdict = (run: RunReport): Phrase =>
  say`${code(run.name)} ${RESULTS.get(run.result) ?? "took"} ${duration(run.durationMs)}`;

const wentWrong = (run: RunReport): boolean => isBadResult(run.result);

/** The run to show where only one fits: the last that did not succeed, or else the longest. */
export const mostTelling = (runs: RunReport[]): RunReport | undefined =>
  runs.findLast(wentWrong) ?? greatest(runs, (run) => run.durationMs);

/** Of more runs than rows, it keeps those that went wrong and then the longest. */
export function runsTable(runs: RunReport[], maxRows: number): Table {
  const ranked = sort(runs, (a, b) => Number(wentWrong(b)) - Number(wentWrong(a)) || b.durationMs - a.durationMs);
  const kept = new Set(ranked.slice(0, maxRows));
  return {
    title: kept.size < runs.length ? `Run (${kept.size} of ${runs.length})` : "Run",
    columns: ["time", "result", "first finding"],
    textColumns: 2,
    rows: runs
      .filter((run) => kept.has(run))
      .map((run) => ({
        cells: [
          say`${run.number}. ${code(run.name)}`,
          duration(run.durationMs),
          code(run.result),
          run.findings[0]?.title ?? "-",
        ],
      })),
  };
}

export const phasesOf = (run: RunReport) =>
  PHASES.filter((phase) => run.wallTimeMs[phase] > 0).map((phase) => ({
    phase,
    label: PHASE_LABELS[phase],
    ms: run.wallTimeMs[phase],
  }));

export const wallTimeTable = (run: RunReport): Table => ({
  title: "Wall time",
  columns: ["time", "share"],
  rows: phasesOf(run).map(({ label, ms }) => ({ cells: [label, duration(ms), percent(ms, run.durationMs)] })),
});

/** The walk in which the run stopped, or else the longest. */
export function mainWalk(run: RunReport): WalkReport | undefined {
  const walks = run.walks.filter((walk) => walk.criticalPath.length > 0);
  return wentWrong(run) ? walks.at(-1) : greatest(walks, (walk) => walk.durationMs);
}

/** A path with more steps than rows keeps its longest, and sums the rest in a last row. */
export function pathTable(run: RunReport, maxRows: number): Table {
  const walk = mainWalk(run);
  const path = walk?.criticalPath ?? [];
  const longest = sort(path, (step) => -(step.queuedMs + step.workMs + step.throttledMs));
  const kept = new Set(path.length > maxRows ? longest.slice(0, maxRows - 1) : path);
  const rows: Row[] = [];
  const rest = [0, 0, 0];
  for (const step of path) {
    const times = [step.queuedMs, step.workMs, step.throttledMs];
    if (kept.has(step)) rows.push({ cells: [code(step.name), ...times.map(orDash)], span: step });
    else for (const [index, ms] of times.entries()) rest[index] = (rest[index] ?? 0) + ms;
  }
  if (kept.size < path.length)
    rows.push({ cells: [counted(path.length - kept.size, "shorter step"), ...rest.map(orDash)] });
  const name = /^[a-z]+$/.test(walk?.walk ?? "") ? ` of ${walk?.walk}` : "";
  const title = `Critical path${name}${walk?.orderInferred ? " (order inferred)" : ""}`;
  return { title, columns: ["queued", "work", "throttled"], rows };
}

export function whatIfTable(run: RunReport): Table {
  const row = (label: Phrase | string, { walkMs, runMs }: RunReport["floor"]): Row => ({
    cells: [
      label,
      duration(walkMs),
      duration(runMs),
      Math.abs(runMs - run.durationMs) <= run.durationMs / 200 ? "-" : signed(runMs - run.durationMs),
    ],
  });
  const rows = run.whatIf.map((each) => {
    const flag = code(`-parallelism=${each.parallelism}`);
    return row(each.parallelism === run.parallelism ? say`${flag} (as run)` : flag, each);
  });
  if (rows.length > 0) rows.push(row("floor, at any setting", run.floor));
  return { title: "What if (estimates)", columns: ["last walk", "run", "change"], rows, notes: run.whatIfNotes };
}

export const openTable = (run: RunReport): Table => ({
  title: run.openCount > run.open.length ? `Open at the end (${run.openCount})` : "Open at the end",
  columns: ["for", "last call", "waiting behind it"],
  textColumns: 2,
  rows: run.open.map((item) => ({
    span: item,
    cells: [
      code(item.name),
      duration(item.durationMs),
      item.lastCall ? code(item.lastCall.name) : "none logged",
      item.blockedCount > 0 ? some(item.blocked, item.blockedCount, 2) : "nothing",
    ],
  })),
});

const totalsTable = (title: string, unit: string, totals: Total[]): Table => ({
  title,
  columns: [unit, "total"],
  rows: totals.map((total) => ({ cells: [code(total.name), say`${total.count}`, duration(total.totalMs)] })),
});

export function slowestTables({ slowest, providers, retries }: RunReport): Table[] {
  const versioned = providers.map((each) => ({ ...each, name: [each.name, each.version].join(" ").trim() }));
  const hasModules = slowest.modules.some((module) => module.name !== "(root)");
  const tables: Table[] = [
    {
      title: "Slowest resources",
      columns: ["in", "time"],
      rows: slowest.resources.map((each) => ({
        span: each,
        cells: [code(each.name), code(each.walk), duration(each.durationMs)],
      })),
    },
    totalsTable("Resource types", "count", slowest.types),
    totalsTable("Modules", "resources", hasModules ? slowest.modules : []),
    totalsTable("API operations", "calls", slowest.operations),
    totalsTable("Providers", "launches", versioned),
    {
      title: "Retried calls",
      columns: ["retries", "throttled", "lost"],
      rows: retries.operations.map((each) => ({
        cells: [code(each.name), say`${each.retries}`, say`${each.throttled}`, duration(each.lostMs)],
      })),
    },
  ];
  return tables.filter((table) => table.rows.length > 0);
}

export const isFigures = (table: Table, column: number): boolean =>
  column > 0 && column <= table.columns.length - (table.textColumns ?? 0);

export const firstRows = (table: Table, count: number): Table => ({ ...table, rows: table.rows.slice(0, count) });
