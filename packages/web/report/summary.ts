import { duration, percent } from "@tfwalk/model/phrase";
import type { PageFinding, PageRun, PageTable, SpanIndex } from "@tfwalk/present/page/page-types";
import { sum } from "d3-array";
import { select } from "d3-selection";
import { element, redraw, write } from "./words.ts";

type Reveal = (span: SpanIndex) => void;
type Showing = (finding: PageFinding) => (() => void) | undefined;

export function drawSummary(run: PageRun, reveal: Reveal): void {
  select("#verdict").text(run.verdict).attr("data-result", run.result);
  element("timeline").classList.toggle("live", run.result === "running");
  select("#headline").text(run.headline);
  select("#notes").text(run.notes.join(" "));
  select("#warnings").text(run.warnings.join(" "));
  const [findings, tables] = [element("findings"), element("tables")];
  const showing = ({ span }: PageFinding) => (span === undefined ? undefined : () => reveal(span));
  redraw(findings, () => drawFixesAndFindings(findings, run, "Findings, by the wall time at stake", showing));
  drawPhases(run);
  write(select("#usage").text("").property("hidden", !run.usage).node(), run.usage?.text ?? []);
  redraw(tables, () => drawTables(tables, run.tables, reveal));
}

/** Why it failed, what to do, and then the other findings under their `title`. */
export function drawFixesAndFindings(
  parent: HTMLElement,
  { result, findings, failures, fixes }: Pick<PageRun, "result" | "findings" | "failures" | "fixes">,
  title: string,
  showing: Showing,
): void {
  const card = select(parent).text("");
  const section = (heading: string, name: string) => {
    card.append("h2").text(heading);
    return card.append("ol").attr("class", name);
  };
  const draw = (heading: string, some: PageFinding[]) =>
    drawFindings(section(heading, "findings").node() as HTMLElement, some, showing);
  if (fixes.length === 0) {
    draw(title, findings);
    return;
  }
  if (failures > 0)
    draw(result === "running" ? "Where it is now" : "Why it did not finish", findings.slice(0, failures));
  const list = section("What to do, by the time that it saves", "fixes");
  for (const { saving, text, source } of fixes) {
    const item = list.append("li");
    item.append("div").attr("class", "stake").text(saving);
    const body = item.append("div");
    write(body.append("span").attr("class", "advice").node(), text);
    if (source) body.append("code").attr("class", "source").text(source);
  }
  draw(title, findings.slice(failures));
}

export function drawFindings(parent: HTMLElement, findings: PageFinding[], showing?: Showing): void {
  const list = select(parent).text("");
  for (const finding of findings) {
    const { stake, share, failure, title, source, details, advice } = finding;
    const item = list.append("li").classed("failure", failure);
    const meter = item.append("div").attr("class", "stake").text(stake).append("div").attr("class", "meter");
    meter.append("div").style("width", `${share * 100}%`);
    const body = item.append("div");
    const heading = body.append("b");
    write(heading.node(), title);
    if (source) body.append("code").attr("class", "source").text(source);
    write(body.append("p").attr("class", "explanation").node(), details);
    if (advice) write(body.append("p").attr("class", "advice").node(), advice);
    const show = showing?.(finding);
    if (!show) continue;
    const button = item.append("button").attr("class", "link").text("Show");
    button.attr("aria-label", `Show in the waterfall: ${heading.text()}`).on("click", show);
  }
}

function drawPhases({ phases }: PageRun): void {
  const wholeMs = sum(phases, ({ ms }) => ms);
  const [bar, legend] = [select("#phase-bar").text(""), select("#phases").text("")];
  for (const { phase, label, ms } of phases) {
    const share = ms / wholeMs;
    const figures = `${duration(ms)}${share >= 0.01 ? ` (${percent(ms, wholeMs)})` : ""}`;
    bar
      .append("div")
      .attr("data-phase", phase)
      .attr("title", `${label} ${figures}`)
      .style("flex-grow", share * 100);
    legend
      .append("li")
      .attr("data-phase", phase)
      .classed("large", share >= 0.1)
      .text(`${label} ${figures}`);
  }
}

function fillCard(parent: HTMLElement, { head, rows, notes }: PageTable, reveal?: Reveal): void {
  const card = select(parent);
  // A narrow screen scrolls a table, which a keyboard must be able to do.
  const table = card.attr("tabindex", 0).append("table");
  const headRow = table.append("tr");
  for (const { title, figures } of head) headRow.append("th").classed("figures", figures).text(title);
  for (const { cells, span } of rows) {
    const row = table.append("tr");
    for (const [column, words] of cells.entries()) {
      const cell = row.append("td").classed("figures", head[column]?.figures ?? false);
      if (column > 0 || span === undefined || !reveal) write(cell.node(), words);
      else {
        const button = cell.append("button").attr("class", "link");
        write(button.on("click", () => reveal(span)).node(), words);
      }
    }
  }
  if (notes.length > 0) card.append("p").attr("class", "note").text(notes.join(" "));
}

/** A live run is drawn twice a second, so a table that is as it was is left alone. */
export function drawTables(parent: HTMLElement, tables: PageTable[], reveal?: Reveal): void {
  select(parent)
    .selectAll<HTMLDivElement, PageTable>(".card")
    .data(tables, (table) => JSON.stringify(table))
    .join((entering) =>
      entering
        .append("div")
        .attr("class", "card")
        .each(function (table) {
          fillCard(this, table, reveal);
        }),
    );
}
