import { clip, type Phrase } from "@tfwalk/model/phrase";
import CliTable from "cli-table3";
import cliTruncate from "cli-truncate";
import { max, range, sum } from "d3-array";
import picocolors from "picocolors";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { isFigures } from "./is-figures.ts";
import type { Table } from "./tables.ts";

export interface TerminalOptions {
  width: number;
  color: boolean;
}

const GAP = 2;
const BORDERS = ["top", "bottom", "left", "right", "mid"].flatMap((side) =>
  ["", "-mid", "-left", "-right"].map((part) => [side + part, ""]),
);
const BORDERLESS = {
  chars: { ...Object.fromEntries(BORDERS), middle: "" },
  style: { "padding-left": 0, "padding-right": 0, head: [], border: [] },
};

/** A cut can leave a wide character across the edge, so it spares a column. */
const fit = (text: string, width: number, position: "middle" | "end"): string =>
  stringWidth(text) <= width ? text : cliTruncate(text, width - 1, { position });

/** Lays text out for a terminal of a given width. Each method gives lines. */
export class Terminal {
  readonly width: number;
  readonly style: ReturnType<typeof picocolors.createColors>;

  constructor({ width, color }: TerminalOptions) {
    this.width = width;
    this.style = picocolors.createColors(color);
  }

  paint(text: Phrase | string): string {
    if (typeof text === "string") return text;
    return text.parts.map((part) => (typeof part === "string" ? part : this.style.cyan(clip(part.literal)))).join("");
  }

  /** Later lines hang under the first, clear of its `lead`. */
  wrap(text: string, lead = ""): string[] {
    const indent = stringWidth(lead);
    const lines = wrapAnsi(text, this.width - indent, { hard: true }).split("\n");
    return lines.map((line, index) => (index === 0 ? lead : " ".repeat(indent)) + line);
  }

  /** Text that does not fit is cut: a name in its middle, since both of its ends tell it from others. */
  table(table: Table, width = this.width): string[] {
    if (table.rows.length === 0) return [];
    const head = [this.style.bold(table.title), ...table.columns.map(this.style.dim)];
    const rows = [head, ...table.rows.map((row) => row.cells.map((cell, at) => (at ? "" : " ") + this.paint(cell)))];
    const columns = range(head.length);
    const widths = columns.map((column) => max(rows, (row) => Math.min(width, stringWidth(row[column] ?? ""))) ?? 0);
    const textColumns = columns.filter((column) => !isFigures(table, column));
    for (let over = sum(widths) + GAP * (head.length - 1) - width; over > 0; over--) {
      const widest = textColumns.reduce((a, b) => ((widths[b] ?? 0) > (widths[a] ?? 0) ? b : a));
      widths[widest] = Math.max(4, (widths[widest] ?? 0) - 1);
    }
    const layout = new CliTable(BORDERLESS);
    for (const row of rows) {
      layout.push(
        row.map((cell, column) => ({
          content: fit(cell, widths[column] ?? 0, column === 0 ? "middle" : "end"),
          hAlign: isFigures(table, column) ? "right" : "left",
          style: { "padding-left": column === 0 ? 0 : GAP },
        })),
      );
    }
    return layout
      .toString()
      .split("\n")
      .map((line) => line.trimEnd());
  }

  /** Two tables to a row, wherever two fit. */
  sideBySide(tables: Table[]): string[][] {
    const gutter = 4;
    const widthOf = (lines: string[]) => max(lines, (line) => stringWidth(line)) ?? 0;
    const blocks: string[][] = [];
    const waiting = tables.map((table) => this.table(table)).filter((lines) => lines.length > 0);
    const half = Math.floor((this.width - gutter) / 2);
    for (let left = waiting.shift(); left; left = waiting.shift()) {
      const room = this.width - gutter - widthOf(left);
      const partner = waiting.findIndex((lines) => widthOf(lines) <= room);
      const [right = []] = partner < 0 ? [] : waiting.splice(partner, 1);
      const column = Math.max(widthOf(left), Math.min(half, this.width - gutter - widthOf(right))) + gutter;
      const lines = left;
      blocks.push(
        range(Math.max(left.length, right.length)).map((row) => {
          const text = lines[row] ?? "";
          return (text + " ".repeat(column - stringWidth(text)) + (right[row] ?? "")).trimEnd();
        }),
      );
    }
    return blocks;
  }
}

/** CI runners obey `::name` at the start of a line, and `##[name]` or `##vso[name]` anywhere in one. */
const disarm = (line: string): string => line.replace(/^(\s*):(?=:)/, "$1: ").replace(/#(?=#\w*\[)/g, "# ");

export const paragraphs = (blocks: string[][]): string =>
  blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.map(disarm).join("\n")}\n`)
    .join("\n");
