// An estimate for a terminal, and in Markdown.

import type { Estimate } from "@tfwalk/analysis/estimate/estimate-types";
import { shortId } from "@tfwalk/model";
import { code, duration, phrase } from "@tfwalk/model/phrase";
import { folded, inline, paragraph, serialise, tableNodes } from "../report/markdown-nodes.ts";
import { firstRows, type Table } from "../report/tables.ts";
import { paragraphs, Terminal, type TerminalOptions } from "../report/terminal.ts";
import { basisOf, describeEstimate } from "./words.ts";

const PATH_ROWS = 12;

const pathTable = ({ criticalPath }: Estimate): Table =>
  firstRows(
    {
      title: "Critical path",
      columns: ["action", "time", "based on"],
      textColumns: 1,
      rows: criticalPath.map((change) => ({
        cells: [code(change.name), change.action, change.basis ? duration(change.durationMs) : "-", basisOf(change)],
      })),
    },
    PATH_ROWS,
  );

export function renderEstimate(estimate: Estimate, options: TerminalOptions): string {
  const terminal = new Terminal(options);
  const table = estimate.criticalPath.length > 1 ? terminal.table(pathTable(estimate)) : [];
  const { plan, project, workspace, plannedAt } = estimate;
  const whose = project ? phrase` of ${code(project)}` : "";
  const where = workspace && workspace !== "default" ? phrase` in workspace ${code(workspace)}` : "";
  const which = phrase`Plan ${code(shortId(plan))}${whose}${where}, ${code(plannedAt.slice(0, 16).replace("T", " "))} UTC`;
  const [said, named] = [describeEstimate(estimate), which].map((text) => terminal.wrap(terminal.paint(text)));
  return paragraphs([said ?? [], table, named ?? []]);
}

export const estimateMarkdown = (estimate: Estimate): string =>
  serialise([
    paragraph(inline(describeEstimate(estimate))),
    ...(estimate.criticalPath.length > 1 ? folded(tableNodes(pathTable(estimate))) : []),
  ]);
