// The list of runs for a terminal.

import { printable } from "@tfwalk/host/terminal";
import { formatDuration, shortId } from "@tfwalk/model";
import { seriesMarks, withMode } from "@tfwalk/model/series-words";
import cliTruncate from "cli-truncate";
import stringWidth from "string-width";
import { paragraphs, Terminal, type TerminalOptions } from "../report/terminal.ts";
import { errandsNote, jobSummary, jobTitle, type Row, rowsOf } from "./rows.ts";
import type { RunList } from "./types.ts";

const HEADS = {
  id: "Run",
  began: "began",
  what: "project and command",
  time: "time",
  result: "result",
  title: "first finding",
};
const MAX_ID_WIDTH = 32;
const GAP = "  ";
/** Less of a finding than this says nothing. */
const LEAST_FINDING_WIDTH = 24;

/** `Intl` would take longer to load than the list takes to read. */
function localTime(date: Date): string {
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 16).replace("T", " ");
}

function wordsOf({ run, job }: Row, among: RunList["runs"]): { id: string; what: unknown[]; title?: string } {
  // A job's id may be the user's own, whose beginning tells nothing.
  if (job)
    return {
      id: /^[0-9a-f]+$/.test(job.id) ? shortId(job.id) : job.id,
      what: [job.project, jobTitle(job)],
      title: jobSummary(job),
    };
  const { project = run.unit, command = "terraform", workspace = "default" } = run;
  const marks = [...(workspace === "default" ? [] : [workspace]), ...seriesMarks(run, among)];
  return {
    id: shortId(run.id),
    what: [project, withMode(command, run.mode), marks.length > 0 && `(${marks.join(", ")})`],
    title: run.notAnalysed ? "(not analysed)" : run.finding?.title,
  };
}

function cellsOf(row: Row, among: RunList["runs"]): typeof HEADS {
  const [{ id, what, title = "-" }, { startedAt, durationMs, result }] = [wordsOf(row, among), row.job ?? row.run];
  return {
    id: cliTruncate(printable(id), MAX_ID_WIDTH),
    began: localTime(new Date(startedAt)),
    what: (row.run && row.inJob ? GAP : "") + printable(what.filter(Boolean).join(" ")),
    time: formatDuration(durationMs),
    result: printable(result),
    title: printable(title),
  };
}

export function renderRuns(list: RunList, options: TerminalOptions): string {
  const terminal = new Terminal(options);
  const { bold, cyan, dim, red } = terminal.style;
  const rows = [HEADS, ...rowsOf(list).map((row) => cellsOf(row, list.runs))];
  const widthOf = (name: keyof typeof HEADS) => Math.max(...rows.map((row) => stringWidth(row[name])));
  const [id, began, time, result] = [widthOf("id"), widthOf("began"), widthOf("time"), widthOf("result")];
  // Only the project and the finding are ever cut, since a cut id cannot be given to another command.
  const room = terminal.width - id - began - time - result - 4 * GAP.length;
  const what = Math.max(8, Math.min(widthOf("what"), room));
  const finding = room - what - GAP.length;
  const lines = rows.map((row, index) => {
    const project = cliTruncate(row.what, what, { position: "middle" });
    const line = [
      (index === 0 ? String : cyan)(row.id.padEnd(id)),
      row.began.padEnd(began),
      project + " ".repeat(Math.max(0, what - stringWidth(project))),
      row.time.padStart(time),
      (row.result === "failure" ? red : String)(row.result.padEnd(result)),
      finding < LEAST_FINDING_WIDTH ? "" : cliTruncate(row.title, finding),
    ];
    return (index === 0 ? bold : String)(line.join(GAP).trimEnd());
  });
  const notes = [
    ...(list.errands ? [`${errandsNote(list.errands)}. --all lists them`] : []),
    ...(list.next ? [`For older runs, add --before ${printable(shortId(list.next))}`] : []),
  ];
  return paragraphs([lines, notes.map((note) => dim(note))]);
}
