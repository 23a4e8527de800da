import type { Estimate } from "@tfwalk/analysis/estimate/estimate-types";
import type { Finding, Fix, JobReport, RunReport } from "@tfwalk/analysis/report-types";
import { code, counted, duration, joined, phrase } from "@tfwalk/model/phrase";
import type { BlockContent, ListItem } from "mdast";
import { describeEstimate, isWorthTelling } from "../estimate/words.ts";
import { jobHeadline, jobVerdict, timelineTable } from "../job/wording.ts";
import { citationOf, FINDINGS, inReadingOrder, WHAT_TO_DO } from "./fixes.ts";
import { headline, mostTelling, NO_FINDINGS, OVERLAP_WARNING, sourceText, verdict } from "./headline.ts";
import {
  CLOSING,
  folded,
  heading,
  inline,
  opening,
  paragraph,
  serialise,
  strong,
  tableNodes,
} from "./markdown-nodes.ts";
import { firstRows, openTable, pathTable, runsTable, slowestTables, wallTimeTable, whatIfTable } from "./tables.ts";
import { processesTable, usagePhrase } from "./usage.ts";

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_CHARACTERS = 60_000;
const RUNS_LISTED = 30;
const JOB_FINDINGS = 10;
const FIXES_LISTED = 10;
const BAR_COLUMNS = 30;
const TABLE_ROWS = 5;
const PATH_ROWS = 10;

function findingItem({ stakeMs, title, details, advice, source }: Finding): ListItem {
  const place = source ? phrase`, ${code(sourceText(source))}` : "";
  const children = [
    strong(title),
    ...inline(joined([phrase` (${duration(stakeMs)} at stake${place}).`, ...details], " ")),
  ];
  if (advice) children.push(...inline(" "), strong(advice.text));
  return { type: "listItem", children: [paragraph(children)] };
}

export const findingList = (findings: Finding[], start = 1): BlockContent => ({
  type: "list",
  ordered: true,
  start,
  spread: false,
  children: findings.map(findingItem),
});

function fixItem(fix: Fix): ListItem {
  const place = fix.source ? phrase`${code(sourceText(fix.source))}, ` : "";
  const saving = fix.savingMs > 0 ? [strong(`${duration(fix.savingMs)}:`), ...inline(" ")] : [];
  return {
    type: "listItem",
    children: [paragraph([...saving, ...inline(phrase`${fix.text} (${place}${citationOf(fix)})`)])],
  };
}

function findingNodes(findings: Finding[], all: Fix[]): BlockContent[] {
  if (findings.length === 0) return [paragraph(inline(NO_FINDINGS))];
  const { failures, fixes, others } = inReadingOrder(findings, all);
  if (fixes.length === 0) return [findingList([...failures, ...others])];
  return [
    ...(failures.length > 0 ? [findingList(failures)] : []),
    paragraph([strong(WHAT_TO_DO)]),
    { type: "list", spread: false, children: fixes.slice(0, FIXES_LISTED).map(fixItem) },
    ...(others.length > 0 ? [paragraph([strong(FINDINGS)]), findingList(others, failures.length + 1)] : []),
  ];
}

/** A note in a saved trace can hold anything, so one that is not plain words is shown as code. */
const notePhrase = (note: string) =>
  /^[\w ,;'()=-]+(\. [\w ,;'()=-]+)*\.?$/.test(note) ? phrase`${note}` : code(note);

/** In a job, or among several runs, each says whose it is. */
const estimateNodes = (estimates: Estimate[], named: boolean): BlockContent[] =>
  estimates.slice(0, RUNS_LISTED).map((estimate) => {
    const whose = named && estimate.project ? inline(phrase` for ${code(estimate.project)}`) : [];
    return paragraph([strong("Estimate"), ...whose, ...inline(phrase`: ${describeEstimate(estimate)}`)]);
  });

const jobNodes = (job: JobReport, reports: RunReport[], estimates: Estimate[]): BlockContent[] => [
  heading(jobVerdict(job)),
  ...estimateNodes(estimates, true),
  ...job.warnings.map((warning) => paragraph([strong(warning)])),
  ...findingNodes(job.findings.slice(0, JOB_FINDINGS), job.fixes),
  ...tableNodes(timelineTable(job, RUNS_LISTED, BAR_COLUMNS, "·")),
  paragraph(inline(joined([phrase`${jobHeadline(job, reports)}.`, ...job.notes.map(notePhrase)], " "))),
];

function runNodes(report: RunReport, isInJob: boolean, estimates: Estimate[]): BlockContent[] {
  const tables = [
    wallTimeTable(report),
    firstRows(openTable(report), TABLE_ROWS),
    pathTable(report, PATH_ROWS),
    whatIfTable(report),
    ...slowestTables(report).map((table) => firstRows(table, TABLE_ROWS)),
    firstRows(processesTable(report), TABLE_ROWS),
  ];
  const summary = [
    ...(report.overlaps ? [paragraph([strong(OVERLAP_WARNING)])] : []),
    ...findingNodes(report.findings, report.fixes),
    paragraph(
      inline(
        joined(
          [
            phrase`${headline(report)}.`,
            ...(report.usage ? [phrase`It used ${usagePhrase(report.usage)}.`] : []),
            ...report.notes.map(notePhrase),
          ],
          " ",
        ),
      ),
    ),
  ];
  const details = tables.flatMap(tableNodes);
  if (isInJob) return [heading(phrase`Run ${report.number}: ${verdict(report)}`), ...summary, ...details];
  const own = estimates.filter(({ plan }) => plan === report.id);
  return [heading(verdict(report)), ...estimateNodes(own, false), ...summary, ...folded(details)];
}

/** For a pull-request comment or a job summary: the findings, with the tables, or a job's runs, folded away. */
export function renderMarkdown(reports: RunReport[], job?: JobReport, ofPlans: Estimate[] = []): string {
  const estimates = ofPlans.filter(isWorthTelling);
  const first = mostTelling(reports);
  if (!first) return "";
  const list = reports.length > 1 ? tableNodes(runsTable(reports, RUNS_LISTED)) : [];
  const parts = [job ? [...jobNodes(job, reports, estimates), opening("Each run")] : list].flatMap((nodes) =>
    nodes.length > 0 ? serialise(nodes) : [],
  );
  const ordered = [first, ...reports.filter((report) => report !== first && (!job || report.findings.length > 0))];
  for (const [index, report] of ordered.entries()) {
    const part = serialise(runNodes(report, job !== undefined, estimates));
    if (index > 0 && parts.join("").length + part.length > MAX_CHARACTERS) {
      parts.push(`${counted(ordered.length - index, "more run")} did not fit. Choose one with \`--run\`.\n`);
      break;
    }
    parts.push(part);
  }
  return [...parts, ...(job ? [serialise([CLOSING])] : [])].join("\n");
}
