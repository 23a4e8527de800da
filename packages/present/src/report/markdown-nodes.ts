// Markdown is built as a tree and serialised by a library, so that nothing is escaped by hand. Text from the log goes
// in code spans, where a forge makes no link, image or @mention of it.

import { clip, Phrase } from "@tfwalk/model/phrase";
import type { BlockContent, PhrasingContent, RootContent, TableRow } from "mdast";
import { gfmTableToMarkdown } from "mdast-util-gfm-table";
import { toMarkdown } from "mdast-util-to-markdown";
import { isFigures } from "./is-figures.ts";
import type { Table } from "./tables.ts";

export function inline(text: Phrase | string): PhrasingContent[] {
  return (text instanceof Phrase ? text.parts : [text]).map((part) => {
    if (typeof part === "string") return { type: "text", value: part };
    // In a table, a backslash would undo the escape of the bar after it, and so end the code span.
    return { type: "inlineCode", value: clip(part.literal).replaceAll("\\|", "\\ |") || " " };
  });
}

export const paragraph = (children: PhrasingContent[]): BlockContent => ({ type: "paragraph", children });
export const strong = (text: Phrase | string): PhrasingContent => ({ type: "strong", children: inline(text) });
export const heading = (text: Phrase | string): BlockContent => ({ type: "heading", depth: 3, children: inline(text) });

export function tableNodes(table: Table): BlockContent[] {
  if (table.rows.length === 0) return [];
  const row = (cells: (Phrase | string)[]): TableRow => ({
    type: "tableRow",
    children: cells.map((cell) => ({ type: "tableCell", children: inline(cell) })),
  });
  const head = [table.title, ...table.columns];
  const align = head.map((_, column) => (isFigures(table, column) ? "right" : "left"));
  const notes = table.notes?.length ? [paragraph(inline(table.notes.join(" ")))] : [];
  return [{ type: "table", align, children: [row(head), ...table.rows.map(({ cells }) => row(cells))] }, ...notes];
}

/** `summary` is markup, so it cannot be text from a log. */
export const opening = (summary: string): BlockContent => ({
  type: "html",
  value: `<details><summary>${summary}</summary>`,
});
export const CLOSING: BlockContent = { type: "html", value: "</details>" };
export const folded = (children: BlockContent[]): BlockContent[] => [opening("Details"), ...children, CLOSING];

export const serialise = (children: RootContent[]): string =>
  toMarkdown({ type: "root", children }, { extensions: [gfmTableToMarkdown({ tablePipeAlign: false })] });
