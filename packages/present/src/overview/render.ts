// A summary for a terminal, and in Markdown.
import { printable } from "@tfwalk/analysis/run/span-tree";
import type { Summary, SummaryFailure, SummaryFix, TimeSpent } from "@tfwalk/analysis/summary/summary-types";
import { shortId } from "@tfwalk/model";
import { code, counted, Phrase, type PhrasePart, phrase, some } from "@tfwalk/model/phrase";
import type { BlockContent } from "mdast";
import { sourceText } from "../report/headline.ts";
import { heading, inline, paragraph, serialise, strong, tableNodes } from "../report/markdown-nodes.ts";
import type { Table } from "../report/tables.ts";
import { paragraphs, Terminal, type TerminalOptions } from "../report/terminal.ts";
import { change, headline, hours, longestPhases, overlapAmong, periodBefore, retried, TITLES } from "./words.ts";

const named = (text: string): Phrase => code(printable(text));
const phraseOf = (parts: PhrasePart[]): Phrase =>
  new Phrase(parts.map((part) => (typeof part === "string" ? printable(part) : { literal: printable(part.literal) })));
const minute = (iso: string): string => iso.slice(0, 16).replace("T", " ");

function period(summary: Summary): string[] {
  const { from, to, totalMs } = summary;
  return [
    `From ${minute(from)} to ${minute(to)} UTC. ${periodBefore(summary)}`,
    ...(totalMs > 0 ? [`By phase: ${longestPhases(summary, 8)}.`] : []),
  ];
}

function groupsTable({ by, groups, rest }: Summary): Table {
  const row = (name: Phrase | string, spent: TimeSpent) => ({
    cells: [
      name,
      ...[spent.runs, spent.failed].map((count) => count.toLocaleString("en")),
      ...[spent.totalMs, spent.beforeMs].map((ms) => (ms > 0 ? hours(ms) : "-")),
      change(spent),
      longestPhases(spent, 2),
    ],
  });
  return {
    title: `By ${printable(by)}`,
    columns: ["runs", "failed", "time", "before", "change", "mostly"],
    textColumns: 1,
    rows: [
      ...groups.map((group) => row(group.name === undefined ? "(none)" : named(group.name), group)),
      ...(rest ? [row(`${rest.groups.toLocaleString("en")} more`, rest)] : []),
    ],
  };
}

type Item = [lead: Phrase, rest: Phrase];

function failureItem({ titleParts, runs, projects, passedOnRetry, lastRunId, lastStartedAt }: SummaryFailure): Item {
  const where = projects.length > 1 ? ` in ${counted(projects.length, "project")}` : "";
  const which = projects.length > 0 ? phrase`In ${some(projects.map(printable))}. ` : "";
  const passed = passedOnRetry > 0 ? phrase`${retried(passedOnRetry)}. ` : "";
  return [
    phrase`${phraseOf(titleParts)}: ${counted(runs, "run")}${where}`,
    phrase`${passed}${which}Latest: ${named(`tfwalk report ${shortId(lastRunId)}`)}, ${minute(lastStartedAt)} UTC.`,
  ];
}

function fixItem({ project, source, textParts, runs, savingMs, lastRunId }: SummaryFix): Item {
  const whose = project ? phrase` of ${named(project)}` : "";
  return [
    phrase`${hours(savingMs)} over ${counted(runs, "run")}${whose}${source ? phrase`, at ${named(sourceText(source))}` : ""}`,
    phrase`From the latest, ${named(shortId(lastRunId))}: ${phraseOf(textParts)}`,
  ];
}

function lists({ failures, failureCount, fixes, fixCount }: Summary): [title: string, items: Item[]][] {
  const titled = (title: string, items: Item[], count: number): [string, Item[]][] =>
    items.length > 0 ? [[items.length < count ? `${title} (${items.length} of ${count})` : title, items]] : [];
  return [
    ...titled(TITLES.failures, failures.map(failureItem), failureCount),
    ...titled(TITLES.fixes, fixes.map(fixItem), fixCount),
  ];
}

const notesOf = ({ fixes, notes }: Summary): string[] => [...overlapAmong(fixes), ...notes];

export function renderSummary(summary: Summary, options: TerminalOptions): string {
  const terminal = new Terminal(options);
  const { bold, dim } = terminal.style;
  const wrapped = (texts: string[]) => texts.flatMap((text) => terminal.wrap(printable(text)));
  return paragraphs([
    [bold(headline(summary)), ...wrapped(period(summary))],
    terminal.table(groupsTable(summary)),
    ...lists(summary).map(([title, items]) => [
      bold(title),
      ...items.flatMap(([lead, rest], at) => {
        const number = `${String(at + 1).padStart(2)}. `;
        return [
          ...terminal.wrap(bold(terminal.paint(lead)), number),
          ...terminal.wrap(terminal.paint(rest), " ".repeat(number.length)),
        ];
      }),
    ]),
    wrapped(notesOf(summary)).map(dim),
  ]);
}

export const summaryMarkdown = (summary: Summary): string =>
  serialise([
    heading(headline(summary)),
    paragraph(inline(period(summary).join(" "))),
    ...tableNodes(groupsTable(summary)),
    ...lists(summary).flatMap(([title, items]): BlockContent[] => [
      heading(title),
      {
        type: "list",
        ordered: true,
        spread: false,
        children: items.map(([lead, rest]) => ({
          type: "listItem",
          children: [paragraph([strong(lead), ...inline(phrase`. ${rest}`)])],
        })),
      },
    ]),
    ...notesOf(summary).map((note) => paragraph(inline(note))),
  ]);
