import { printable } from "@tfwalk/analysis/run/span-tree";
import type { SeriesLabels } from "@tfwalk/analysis/trends";
import type { Trend, Trends } from "@tfwalk/analysis/trends/trend-types";
import { shortId } from "@tfwalk/model";
import { counted, duration } from "@tfwalk/model/phrase";
import { seriesMarks, withMode } from "@tfwalk/model/series-words";
import { NO_PROJECT } from "@tfwalk/model/stored-run";
import { quantile } from "d3-array";
import { scaleQuantize } from "d3-scale";
import { paragraphs, Terminal, type TerminalOptions } from "../report/terminal.ts";

const CHART_RUNS = 60;
const CHANGES_TOLD = 3;

/** `among` are the series that it must be told from. */
export function seriesName(key: SeriesLabels, among: readonly SeriesLabels[] = []): string {
  const { project = NO_PROJECT, workspace, command = "(unknown command)", mode } = key;
  const marks = [
    ...(workspace && workspace !== "default" ? [`workspace ${workspace}`] : []),
    ...seriesMarks(key, among),
  ];
  return printable(`${project} ${withMode(command, mode)}${marks.length > 0 ? ` (${marks.join(", ")})` : ""}`);
}

/** From zero, so that noise looks as small as it is. A spike is cut off, or it would flatten all the rest. */
function chart({ points, changes }: Trend, terminal: Terminal): string[] {
  const shown = points.slice(-Math.min(CHART_RUNS, terminal.width - 2));
  const times = shown.map((point) => point.durationMs);
  const maximum = Math.min(Math.max(...times), (quantile(times, 0.9) ?? 0) * 1.3) || 1;
  const bars = times.map(scaleQuantize([0, maximum], [..."▁▂▃▄▅▆▇█"])).join("");
  const marks = shown.map(({ id }) => (changes.some(({ firstRun }) => firstRun.id === id) ? "^" : " ")).join("");
  return [bars, marks.trimEnd()].filter(Boolean).map((line) => `  ${line}`);
}

function seriesLines(trend: Trend, among: Trend[], terminal: Terminal): string[] {
  const { bold, dim } = terminal.style;
  const [latest, ...earlier] = trend.changes.toReversed();
  // A hash says little, but a run of it says where it ran.
  const example = seriesMarks(trend, among).length > 0 ? `, latest ${shortId(trend.points.at(-1)?.id ?? "")}` : "";
  const figures = `${counted(trend.runs, "run")}, median ${duration(trend.medianMs)}, 90% within ${duration(trend.p90Ms)}${example}`;
  const indented = (texts: string[], lead = "  ") => texts.flatMap((text) => terminal.wrap(printable(text), lead));
  const untold = earlier.length - (CHANGES_TOLD - 1);
  return [
    ...terminal.wrap(`${bold(seriesName(trend, among))}: ${latest ? printable(latest.text) : figures}`),
    ...indented(latest?.reasons ?? []),
    ...(trend.runs > 1 ? chart(trend, terminal) : []),
    ...(latest ? indented([figures]).map(dim) : []),
    ...earlier
      .slice(0, CHANGES_TOLD - 1)
      .flatMap(({ text, reasons }) => [...indented([`Before that, it ${text}`]), ...indented(reasons, "    ")]),
    ...indented([...(untold > 0 ? [`--json has ${counted(untold, "earlier change")}.`] : []), ...trend.notes]).map(dim),
  ];
}

export function renderTrends({ series }: Trends, options: TerminalOptions): string {
  const terminal = new Terminal(options);
  return paragraphs(
    series.length > 0 ? series.map((trend) => seriesLines(trend, series, terminal)) : [["No successful runs match."]],
  );
}
