// The live view for a terminal.

import { printable } from "@tfwalk/host/terminal";
import { describeWait, formatElapsed, shortId } from "@tfwalk/model";
import type { LiveRun, LiveWork } from "@tfwalk/model/live-view";
import { groups } from "d3-array";
import { paragraphs, Terminal, type TerminalOptions } from "../report/terminal.ts";
import { callText, caveatOf, lockText, remainingText, resourcesText } from "./words.ts";

export interface TopOptions extends TerminalOptions {
  /** The lines that it must fit in. Runs that get no room for their open work have a row each. */
  height?: number;
}

const INDENT = "  ";
/** On a crowded screen, a run shows this much of its open work. */
const FEW_ITEMS = 3;
/** From this width, a run's row has room for more columns. */
const WIDE = 120;

const counted = (count: number, what: string): string[] => (count > 0 ? [`${count} ${what}`] : []);
const orDash = (value: number | undefined, words: (value: number) => string = String): string =>
  value ? words(value) : "-";
const usually = (ms: number): string => (ms < 1000 ? "<1s" : formatElapsed(ms));

function nameOf({ project, unit, workspace, command }: LiveRun): string {
  const place = project ?? unit;
  return [place, command ?? "terraform", workspace !== "default" && workspace && `(${workspace})`]
    .filter(Boolean)
    .join(" ");
}

function headline(runs: LiveRun[]): string {
  const running = runs.filter(({ status }) => status === "running");
  return [
    `${running.length || "No"} live ${running.length === 1 ? "run" : "runs"}`,
    ...counted(running.filter(({ alerts }) => alerts.length > 0).length, "with alerts"),
    ...counted(runs.filter(({ status }) => status === "lost").length, "lost"),
  ].join(", ");
}

/** Whatever is cut, the work that blocks most stays. */
function itemsShown(open: LiveWork[], most: number): LiveWork[] {
  const blocker = open.reduce<LiveWork | undefined>(
    (a, b) => (b.blockedCount > (a?.blockedCount ?? 0) ? b : a),
    undefined,
  );
  const longest = open.slice(0, most);
  return !blocker || longest.includes(blocker) ? longest : [...longest.slice(0, -1), blocker];
}

/** Under the table, where an address is never cut. Work that waits for the same thing has one line. */
function waitLines(terminal: Terminal, items: LiveWork[]): string[] {
  return groups(items, ({ waitingFor }) => waitingFor && describeWait(waitingFor)).flatMap(
    ([wait, [first, ...rest]]) => {
      const who = [first?.name, ...counted(rest.length, "more")].join(" and ");
      return wait ? terminal.wrap(terminal.style.yellow(printable(`${who}: ${wait}`)), INDENT) : [];
    },
  );
}

function openTable(terminal: Terminal, { open, moreOpen = 0 }: LiveRun, most: number): string[] {
  const items = itemsShown(open, most);
  const hasUsual = items.some(({ usualMs }) => usualMs !== undefined);
  const rows = items.map((item) => ({
    cells: [
      item.stuck ? `! ${item.name}` : item.name,
      formatElapsed(item.durationMs),
      ...(hasUsual ? [orDash(item.usualMs, usually)] : []),
      orDash(item.blockedCount),
      orDash(item.retries),
      callText(item) ?? "-",
    ].map(printable),
  }));
  const columns = ["for", ...(hasUsual ? ["usual"] : []), "blocks", "retries", "last call"];
  const table = terminal.table({ title: "Open", columns, textColumns: 1, rows }, terminal.width - INDENT.length);
  const more = counted(open.length + moreOpen - items.length, "more").map((text) => terminal.style.dim(` and ${text}`));
  return [...[...table, ...more].map((line) => INDENT + line), ...waitLines(terminal, items)];
}

function block(terminal: Terminal, run: LiveRun, mostItems: number): string[] {
  const { bold, cyan, dim, red, yellow } = terminal.style;
  const { id, host, ciJob, elapsedMs, usualMs, phase, resources, alerts } = run;
  const where = [host && `on ${host}`, ciJob && `job ${ciJob}`].filter(Boolean).join(", ");
  const time = `${formatElapsed(elapsedMs)}${usualMs ? `, usually ${usually(usualMs)}` : ""}`;
  const hasResources = Object.values(resources).some(Boolean);
  const said = (text: string | undefined, paint: (text: string) => string, lead = INDENT): string[] =>
    text ? terminal.wrap(paint(printable(text)), lead) : [];
  return [
    ...terminal.wrap(
      `${bold(printable(nameOf(run)))}  ${time}  ${dim(printable(where))}`,
      `${cyan(printable(shortId(id)))}  `,
    ),
    ...said(caveatOf(run), yellow),
    ...said(`${phase}${hasResources ? `: ${resourcesText(run)}` : ""}`, String),
    ...alerts.flatMap(({ summary }) => said(summary, red, `${INDENT}${red("!")} `)),
    ...said(alerts.some(({ kind }) => kind === "state_lock") ? undefined : lockText(run), yellow),
    ...openTable(terminal, run, mostItems),
  ];
}

function runsTable(terminal: Terminal, runs: LiveRun[]): string[] {
  const { red, yellow } = terminal.style;
  const isWide = terminal.width >= WIDE;
  const hasLeft = runs.some(({ remainingMs }) => remainingMs !== undefined);
  const rows = runs.map((run) => {
    const { working, queued, total } = run.resources;
    const done = `${run.resources.done}${total ? ` of ${total}` : ""}`;
    const [longest] = itemsShown(run.open, 1);
    const holder = run.lock?.holder;
    const wait = longest?.waitingFor ? `, ${describeWait(longest.waitingFor)}` : "";
    const now = holder
      ? `lock ${holder.certain ? "" : "probably "}held by ${shortId(holder.id)}`
      : longest && `${longest.name} ${formatElapsed(longest.durationMs)}${wait}`;
    const phase = printable(run.phase);
    const state = run.status !== "running" ? run.status : caveatOf(run) && `${formatElapsed(run.ageMs)} old`;
    const cells = [
      printable(`${shortId(run.id)} ${nameOf(run)}`),
      formatElapsed(run.elapsedMs),
      ...(isWide ? [orDash(run.usualMs, usually), ...[done, working, queued].map(String)] : [done]),
      ...(hasLeft ? [remainingText(run) ?? "-"] : []),
      state ? yellow(printable(state)) : run.alerts.length > 0 ? red(`! ${phase}`) : phase,
      printable(now ?? "-"),
    ];
    return { cells };
  });
  const figures = isWide ? ["usual", "done", "at work", "queued"] : ["done"];
  return terminal.table({
    title: "Run",
    columns: ["for", ...figures, ...(hasLeft ? ["left"] : []), "phase", "open"],
    textColumns: 2,
    rows,
  });
}

/** The first runs in full, while every later one still has its row. Alerts are worth more than those rows. */
function fitted(terminal: Terminal, runs: LiveRun[], height: number, mostItems: number): [string[][], whole: boolean] {
  const blocks: string[][] = [];
  let left = height;
  for (const [index, run] of runs.entries()) {
    const lines = block(terminal, run, mostItems);
    const later = runs.length - index - 1;
    const forRows = later > 0 ? later + 2 : 0;
    if (lines.length + 1 + (run.alerts.length > 0 ? Math.min(forRows, height / 2) : forRows) > left) break;
    blocks.push(lines);
    left -= lines.length + 1;
  }
  const rest = runs.slice(blocks.length);
  const rows = rest.length + 2 <= left ? rest : rest.slice(0, Math.max(0, left - 3));
  const more = counted(rest.length - rows.length, "more runs: tfwalk top | less").map((text) => ` and ${text}`);
  return [[...blocks, [...runsTable(terminal, rows), ...more.map(terminal.style.dim)]], rest.length === 0];
}

export function renderTop(runs: LiveRun[], { height = Number.POSITIVE_INFINITY, ...options }: TopOptions): string {
  const terminal = new Terminal(options);
  const [roomy, whole] = fitted(terminal, runs, height - 1, Number.POSITIVE_INFINITY);
  const blocks = whole ? roomy : fitted(terminal, runs, height - 1, FEW_ITEMS)[0];
  const hint =
    runs.length > 0 ? [] : terminal.wrap('A run shows here while "tfwalk run", a shim or "tfwalk tail" traces it.');
  return paragraphs([[terminal.style.bold(headline(runs)), ...hint], ...blocks]);
}
