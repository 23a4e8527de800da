import type { BlockContent, ListItem } from "mdast";
import type { Finding, RunReport } from "../report-types.ts";
import { folded, heading, inline, paragraph, serialise, strong, tableNodes } from "./markdown-nodes.ts";
import { code, counted, duration, joined, say } from "./phrase.ts";
import {
  firstRows,
  headline,
  mostTelling,
  NO_FINDINGS,
  openTable,
  pathTable,
  runsTable,
  slowestTables,
  verdict,
  wallTimeTable,
  whatIfTable,
} from "./tables.ts";

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_CHARACTERS = 60_000;
const RUNS_LISTED = 30;
const TABLE_ROWS = 5;
const PATH_ROWS = 10;

function findingItem({ stakeMs, title, details, advice }: Finding): ListItem {
  const children = [strong(title), ...inline(joined([say` (${duration(stakeMs)} at stake).`, ...details], " "))];
  if (advice) children.push(...inline(" "), strong(advice.text));
  return { type: "listItem", children: [paragraph(children)] };
}

function runNodes(run: RunReport): BlockContent[] {
  const findings: BlockContent =
    run.findings.length > 0
      ? { type: "list", ordered: true, spread: false, children: run.findings.map(findingItem) }
      : paragraph(inline(NO_FINDINGS));
  const tables = [
    wallTimeTable(run),
    firstRows(openTable(run), TABLE_ROWS),
    pathTable(run, PATH_ROWS),
    whatIfTable(run),
    ...slowestTables(run).map((table) => firstRows(table, TABLE_ROWS)),
  ];
  // A note in a saved trace can hold anything, so one that is not plain words is shown as code.
  const notes = run.notes.map((note) =>
    /^[\w ,;'()=-]+(\. [\w ,;'()=-]+)*\.?$/.test(note) ? say`${note}` : code(note),
  );
  return [
    heading(verdict(run)),
    findings,
    paragraph(inline(joined([say`${headline(run)}.`, ...notes], " "))),
    ...folded(tables.flatMap(tableNodes)),
  ];
}

/** For a pull-request comment or a job summary: the findings, with the tables folded away. */
export function renderMarkdown(runs: RunReport[]): string {
  const first = mostTelling(runs);
  if (!first) return "";
  const parts = runs.length > 1 ? [serialise(tableNodes(runsTable(runs, RUNS_LISTED)))] : [];
  const ordered = [first, ...runs.filter((run) => run !== first)];
  for (const [index, run] of ordered.entries()) {
    const part = serialise(runNodes(run));
    if (index > 0 && parts.join("").length + part.length > MAX_CHARACTERS) {
      parts.push(`${counted(runs.length - index, "more run")} did not fit. Choose one with \`--run\`.\n`);
      break;
    }
    parts.push(part);
  }
  return parts.join("\n");
}
