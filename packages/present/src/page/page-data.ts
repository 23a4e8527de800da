import { awaitedIn, type Measures } from "@tfwalk/analysis/measure";
import type { Finding, Fix, SpanRef } from "@tfwalk/analysis/report-types";
import { victimsOf } from "@tfwalk/analysis/rules";
import { type Interval, lengthOf, levels, merge, spanRefOf } from "@tfwalk/analysis/run";
import { isUnfinished, isWorker, kindOf, numberOf, outcomeOf, type TreeSpan } from "@tfwalk/analysis/run/span-tree";
import { type AnyAttributes, ignoreLaterKind, isThrottled, SPAN_TYPE } from "@tfwalk/model";
import { duration, joined, Phrase } from "@tfwalk/model/phrase";
import { group, groups } from "d3-array";
import type { Analysis } from "../report/analyse.ts";
import { inReadingOrder } from "../report/fixes.ts";
import { headline, isFailure, NO_FINDINGS, OVERLAP_WARNING, sourceText, verdict } from "../report/headline.ts";
import {
  isFigures,
  mainWalk,
  openTable,
  pathTable,
  phasesOf,
  slowestTables,
  type Table,
  whatIfTable,
} from "../report/tables.ts";
import { processesTable } from "../report/usage.ts";
import type { CountsOverTime, PageFinding, PageRun, PageSpan, PageTable, PageText } from "./page-types.ts";
import { pageUsage } from "./page-usage.ts";

const PATH_ROWS = 15;
const TABLE_ROWS = 8;
/** A chart and a table show these events of the run. */
const SHOWN_ELSEWHERE = ["usage", "process_usage"];
const NO_FACTS = ["terraform.log.line", "terraform.queued_ms", SPAN_TYPE];

const words = (text: Phrase | string): PageText => (text instanceof Phrase ? text.parts : [text]);
const queuedUs = (span: TreeSpan): number => (isWorker(span) ? (numberOf(span, "terraform.queued_ms") ?? 0) * 1000 : 0);

function lookOf(span: TreeSpan): PageSpan["look"] {
  switch (span.type) {
    case "rpc":
    case "http":
      return "call";
    case "process":
      return "process";
    case "provider_init":
    case "provider_phase":
      return "provider";
    case "vertex": {
      const kind = kindOf(span);
      return kind === "provider" || kind === "resource" ? kind : "structure";
    }
    case "job":
    case "run":
    case "walk":
    case "step":
    case "continuation":
      return "structure";
    default:
      return ignoreLaterKind(span.type) ?? "structure";
  }
}

/** By index, the rows that would bury the resources: expansions, and short bookkeeping with all that is under it. */
function findMinor({ run, critical, losses }: Measures, all: TreeSpan[]): boolean[] {
  const shortUs = lengthOf(run.span) / 200;
  const notable = all.map((span) => span.error !== undefined || isUnfinished(span) || kindOf(span) === "resource");
  for (const { index } of [...critical, ...losses.map(({ call }) => call)]) notable[index] = true;
  // Children come after their parents, so going backwards carries the mark upwards.
  run.spans.toReversed().forEach(({ index, parent }) => {
    if (parent && notable[index]) notable[parent.index] = true;
  });
  const expands = (span: TreeSpan) => kindOf(span) === "expand" && span.children.length > 0;
  const minor = all.map(() => false);
  run.spans.forEach((span) => {
    const parent = span.parent as TreeSpan;
    const inMinor = minor[parent.index] === true;
    const listed = parent.type === "run" || parent.type === "walk" || (inMinor && kindOf(parent) === "expand");
    minor[span.index] = listed ? expands(span) || (!notable[span.index] && lengthOf(span) < shortUs) : inMinor;
  });
  return minor;
}

/** The facts of a run's spans and events, each once, and for some attributes the places of theirs, in the order of their names. */
function factTable() {
  const facts: PageRun["facts"] = [];
  const places = new Map<string, Map<string, number>>();
  const placeOf = (key: string, given: unknown): number => {
    const value = Array.isArray(given) ? given.join("\n") : String(given ?? "");
    const ofKey = places.get(key) ?? (places.set(key, new Map()).get(key) as Map<string, number>);
    return ofKey.get(value) ?? (ofKey.set(value, facts.push([key, value]) - 1).get(value) as number);
  };
  // Thousands of spans have the same names as one that came shortly before.
  let recent: { keys: string[]; shown: string[] }[] = [];
  const shownOf = (keys: string[]): string[] => {
    const known = recent.find(
      (each) => each.keys.length === keys.length && each.keys.every((key, at) => key === keys[at]),
    );
    if (known) return known.shown;
    const shown = [...keys.filter((key) => !NO_FACTS.includes(key)), SPAN_TYPE].sort();
    recent = [{ keys, shown }, ...recent.slice(0, 15)];
    return shown;
  };
  const factsOf = (attributes: AnyAttributes, type?: string): number[] => {
    const shown = shownOf(Object.keys(attributes));
    return (type ? shown : shown.filter((key) => key !== SPAN_TYPE)).map((key) =>
      placeOf(key, key === SPAN_TYPE ? type : attributes[key]),
    );
  };
  return { facts, factsOf };
}

/** Those that began at one line under one name are told apart by their order. */
function twinsAmong(byLine: Map<number, TreeSpan[]>): Map<TreeSpan, number> {
  const alike = [...byLine.values()]
    .filter(({ length }) => length > 1)
    .flatMap((spans) => groups(spans, ({ name }) => name));
  return new Map(alike.flatMap(([, twins]) => twins.map((span, at) => [span, at])));
}

function pageSpans(
  measures: Measures,
  all: TreeSpan[],
  byLine: Map<number, TreeSpan[]>,
): Pick<PageRun, "spans" | "facts"> {
  const { run, critical, losses } = measures;
  const awaited = awaitedIn(run);
  const since = (us: number) => (us - run.span.startUs) / 1000;
  const { facts, factsOf } = factTable();
  const minor = findMinor(measures, all);
  const throttling = losses.filter((loss) => loss.throttled);
  const [byOwner, byCall] = [group(throttling, (loss) => loss.owner), group(throttling, (loss) => loss.call.parent)];
  const pausedUs = new Map(
    losses
      .filter((loss) => loss.retried)
      .map(({ call, attempt, startUs }) => [call, call.startUs - (attempt?.endUs ?? startUs)]),
  );
  // A panic is an event of the run. A reader looks for it on the work that it ended.
  const panics = run.span.events.filter(({ name }) => name === "exception");
  const twins = twinsAmong(byLine);
  const eventsOf = (span: TreeSpan): PageSpan["events"] => {
    const ended = span.error !== undefined || isUnfinished(span);
    if (!ended && span.events.length === 0) return undefined;
    const suffered = ended ? panics.filter((panic) => victimsOf(panic, [span]).length > 0) : [];
    const events = [...suffered, ...span.events.filter(({ name }) => !SHOWN_ELSEWHERE.includes(name))];
    if (events.length === 0) return undefined;
    return events.map(({ name, timeUs, attributes }) => ({ name, at: since(timeUs), facts: factsOf(attributes) }));
  };

  const spans = all.map((span): PageSpan => {
    const throttled = isThrottled(span) ? [span] : (byOwner.get(span) ?? byCall.get(span));
    const open = span.attributes["terraform.open"] === true;
    const events = eventsOf(span);
    return {
      name: span.name,
      parent: span.parent?.index,
      look: lookOf(span),
      start: since(span.startUs),
      end: since(span.endUs),
      line: span.line,
      twin: twins.get(span) || undefined,
      facts: factsOf(span.attributes, span.type),
      queued: queuedUs(span) / 1000 || undefined,
      cpuMs: span.type === "process" ? numberOf(span, "terraform.usage.cpu_ms") : undefined,
      paused: Math.max(0, pausedUs.get(span) ?? 0) / 1000 || undefined,
      throttled: throttled && merge(throttled).map(({ startUs, endUs }) => [since(startUs), since(endUs)]),
      awaited: awaited.get(span)?.index,
      error: open ? undefined : span.error,
      events,
      critical: critical.has(span) || undefined,
      unfinished: (!open && isUnfinished(span)) || undefined,
      open: open || undefined,
      skipped: outcomeOf(span) === "skipped" || undefined,
      minor: minor[span.index] || undefined,
    };
  });
  return { spans, facts };
}

export const pageFinding = (finding: Finding, wholeMs: number): PageFinding => ({
  stake: duration(finding.stakeMs),
  share: Math.min(1, finding.stakeMs / (wholeMs || 1)),
  failure: isFailure(finding),
  title: finding.title.parts,
  source: finding.source && sourceText(finding.source),
  details: joined(finding.details, " ").parts,
  advice: finding.advice?.text.parts,
});

/** The findings, each with what `linkOf` adds to it, and the fixes. */
export function pageFindings<Each extends Finding>(
  report: { findings: Each[]; fixes: Fix[]; durationMs: number },
  linkOf: (finding: Each) => Pick<PageFinding, "span" | "run">,
): Pick<PageRun, "findings" | "failures" | "fixes"> {
  const { failures, fixes, others } = inReadingOrder(report.findings, report.fixes);
  return {
    findings: [...failures, ...others].map((each) => ({ ...pageFinding(each, report.durationMs), ...linkOf(each) })),
    failures: failures.length,
    fixes: fixes.map(({ savingMs, text, source }) => ({
      saving: savingMs > 0 ? duration(savingMs) : "",
      text: text.parts,
      source: source && sourceText(source),
    })),
  };
}

export const pageTable = (table: Table, find?: (place?: SpanRef) => number | undefined): PageTable => ({
  head: [table.title, ...table.columns].map((title, column) => ({ title, figures: isFigures(table, column) })),
  rows: table.rows.map(({ cells, span }) => ({ cells: cells.map(words), span: find?.(span) })),
  notes: table.notes ?? [],
});

export function pageRun({ measures, report }: Analysis): PageRun {
  const { run } = measures;
  const all = [run.span, ...run.spans];
  const keyOf = ({ name, startMs }: SpanRef) => `${startMs} ${name}`;
  const byLine = new Map<number, TreeSpan[]>();
  all.forEach((span) => void (byLine.get(span.line)?.push(span) ?? byLine.set(span.line, [span])));
  const find = (place?: SpanRef) =>
    place && byLine.get(place.line)?.findLast((span) => keyOf(spanRefOf(run, span)) === keyOf(place))?.index;
  const series = (intervals: Interval[]): CountsOverTime =>
    levels(intervals).map(({ atUs, count }) => [(atUs - run.span.startUs) / 1000, count]);
  const slowest = [...slowestTables(report), processesTable(report)].map((table) => ({
    ...table,
    rows: table.rows.slice(0, TABLE_ROWS),
  }));
  const holders = run.walks.flatMap((walk) => walk.schedule.tasks.filter((task) => task.takesSlot));
  const main = mainWalk(report);

  return {
    label: `${report.number}. ${report.name} (${report.result}, ${duration(report.durationMs)})`,
    verdict: String(verdict(report)),
    headline: String(headline(report)),
    result: report.result,
    parallelism: report.parallelism,
    warnings: report.overlaps ? [OVERLAP_WARNING] : [],
    ...pageFindings(report, ({ span }) => ({ span: find(span) })),
    notes: report.findings.length > 0 ? report.notes : [NO_FINDINGS, ...report.notes],
    phases: phasesOf(report),
    tables: [openTable(report), pathTable(report, PATH_ROWS), whatIfTable(report), ...slowest]
      .filter((table) => table.rows.length > 0)
      .map((table) => pageTable(table, find)),
    ...pageSpans(measures, all, byLine),
    mainWalk: main && run.walks[report.walks.indexOf(main)]?.span.index,
    working: series(holders),
    queued: series(
      run.spans.filter(queuedUs).map((span) => ({ startUs: span.startUs - queuedUs(span), endUs: span.startUs })),
    ),
    usage: report.usage && pageUsage(run, report.usage),
  };
}
