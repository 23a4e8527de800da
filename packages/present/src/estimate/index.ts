// An estimate in words.

import type { Basis, Estimate, EstimatedChange } from "@tfwalk/analysis/estimate/estimate-types";
import { code, counted, duration, type Phrase, phrase, roughly, some } from "@tfwalk/model/phrase";
import { greatest } from "d3-array";
import { sentences } from "../findings/wording.ts";
import { folded, inline, paragraph, serialise, tableNodes } from "../report/markdown-nodes.ts";
import { firstRows, type Table } from "../report/tables.ts";
import { paragraphs, Terminal, type TerminalOptions } from "../report/terminal.ts";

const PATH_ROWS = 12;
/** One change is worth naming if it is this much of the apply. */
const LEADING_SHARE = 0.25;

const WHOSE: Record<Basis, string> = {
  resource: "of its own",
  block: "of its block",
  project: "of its type in this project",
  all: "of its type in other projects",
};

const rounded = (ms: number): string => roughly(ms).replace("about ", "");
const basisOf = ({ action, basis, samples }: EstimatedChange): string =>
  basis ? `${counted(samples, action)} ${WHOSE[basis]}` : "no history";

function describe({ estimateMs, lowMs, highMs, changes, unknown, criticalPath, parallelism }: Estimate): Phrase {
  if (changes === 0) return phrase`The plan changes no resource, so its apply takes ${roughly(estimateMs)}.`;
  const what = phrase`to apply ${counted(changes, "change")} at ${code(`-parallelism=${parallelism}`)}`;
  const range = rounded(lowMs) === rounded(highMs) ? "" : ` (${rounded(lowMs)} to ${rounded(highMs)})`;
  const longest = greatest(criticalPath, (change) => change.durationMs);
  return sentences(
    unknown.length > 0
      ? phrase`At least ${rounded(estimateMs)} ${what}.`
      : phrase`About ${rounded(estimateMs)}${range} ${what}.`,
    longest &&
      longest.durationMs >= estimateMs * LEADING_SHARE &&
      phrase`${code(longest.name)} is ${rounded(longest.durationMs)} of that, going by ${basisOf(longest)}.`,
    unknown.length > 0 &&
      phrase`${some(unknown)} ${unknown.length > 1 ? "have no history, and count" : "has no history, and counts"} as nothing.`,
  );
}

const pathTable = ({ criticalPath }: Estimate): Table =>
  firstRows(
    {
      title: "Critical path",
      columns: ["action", "time", "going by"],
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
  return paragraphs([terminal.wrap(terminal.paint(describe(estimate))), table]);
}

export const estimateMarkdown = (estimate: Estimate): string =>
  serialise([
    paragraph(inline(describe(estimate))),
    ...(estimate.criticalPath.length > 1 ? folded(tableNodes(pathTable(estimate))) : []),
  ]);
