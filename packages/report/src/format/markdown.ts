import type { BlockContent, ListItem } from "mdast";
import type { Finding, RunReport } from "../report-types.ts";
import { headline, mostTelling, NO_FINDINGS, sourceText, verdict } from "./headline.ts";
import { folded, heading, inline, paragraph, serialise, strong, tableNodes } from "./markdown-nodes.ts";
import { code, counted, duration, joined, phrase } from "./phrase.ts";
import { firstRows, openTable, pathTable, runsTable, slowestTables, wallTimeTable, whatIfTable } from "./tables.ts";

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_CHARACTERS = 60_000;
const RUNS_LISTED = 30;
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

export const findingList = (findings: Finding[]): BlockContent => ({
  type: "list",
  ordered: true,
  spread: false,
  children: findings.map(findingItem),
});

function runNodes(report: RunReport): BlockContent[] {
  const findings = report.findings.length > 0 ? findingList(report.findings) : paragraph(inline(NO_FINDINGS));
  const tables = [
    wallTimeTable(report),
    firstRows(openTable(report), TABLE_ROWS),
    pathTable(report, PATH_ROWS),
    whatIfTable(report),
    ...slowestTables(report).map((table) => firstRows(table, TABLE_ROWS)),
  ];
  // A note in a saved trace can hold anything, so one that is not plain words is shown as code.
  const notes = report.notes.map((note) =>
    /^[\w ,;'()=-]+(\. [\w ,;'()=-]+)*\.?$/.test(note) ? phrase`${note}` : code(note),
  );
  return [
    heading(verdict(report)),
    findings,
    paragraph(inline(joined([phrase`${headline(report)}.`, ...notes], " "))),
    ...folded(tables.flatMap(tableNodes)),
  ];
}

/** For a pull-request comment or a job summary: the findings, with the tables folded away. */
export function renderMarkdown(reports: RunReport[]): string {
  const first = mostTelling(reports);
  if (!first) return "";
  const parts = reports.length > 1 ? [serialise(tableNodes(runsTable(reports, RUNS_LISTED)))] : [];
  const ordered = [first, ...reports.filter((report) => report !== first)];
  for (const [index, report] of ordered.entries()) {
    const part = serialise(runNodes(report));
    if (index > 0 && parts.join("").length + part.length > MAX_CHARACTERS) {
      parts.push(`${counted(reports.length - index, "more run")} did not fit. Choose one with \`--run\`.\n`);
      break;
    }
    parts.push(part);
  }
  return parts.join("\n");
}
