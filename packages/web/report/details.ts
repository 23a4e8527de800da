import { duration } from "@tfwalk/model/phrase";
import type { PageRun, PageSpan, SpanIndex } from "@tfwalk/present/page/page-types";
import { sum } from "d3-array";
import { select } from "d3-selection";
import { element, redraw } from "./words.ts";

type Reveal = (span: PageSpan) => void;

export const drawDetails = (run: PageRun, index: SpanIndex, reveal: Reveal): void =>
  redraw(element("details"), () => describe(run, run.spans[index] as PageSpan, reveal));

function describe(run: PageRun, span: PageSpan, reveal: Reveal): void {
  const panel = select("#details");
  panel.append("h3").text(span.name);
  if (span.error) panel.append("p").attr("class", "error").text(span.error);
  if (span.unfinished) panel.append("p").attr("class", "error").text("Still open when the log ended.");

  const times = panel.append("dl").attr("class", "times");
  const entry = (term: string) => {
    times.append("dt").text(term);
    return times.append("dd");
  };
  entry(span.open ? "Open for" : "Took").text(
    `${duration(span.end - span.start)}${span.critical ? ", on the critical path" : ""}`,
  );
  if (span.queued) entry("Queued").text(duration(span.queued));
  if (span.paused) entry("Back-off").text(`${duration(span.paused)} before it`);
  if (span.throttled) entry("Throttled").text(duration(sum(span.throttled, ([from, to]) => to - from)));
  if (span.cpuMs !== undefined) entry("Processor").text(duration(span.cpuMs));
  entry("Began at").text(duration(span.start));
  // No line of the log tells of a process.
  if (span.look !== "process") entry("Log line").text(span.line);
  const awaited = run.spans[span.awaited ?? -1];
  if (awaited) {
    const link = entry("Waited on").append("button").attr("class", "link");
    link.text(awaited.name).on("click", () => reveal(awaited));
  }

  const listFacts = (facts: number[]) => {
    const list = panel.append("dl").attr("class", "facts");
    for (const [key, value] of facts.map((fact) => run.facts[fact] ?? ["", ""])) {
      list.append("dt").text(key ?? "");
      list.append("dd").text(value ?? "");
    }
  };
  for (const event of span.events ?? []) {
    panel.append("h4").text(`${event.name}, at ${duration(event.at)}`);
    listFacts(event.facts);
  }
  listFacts(span.facts);
}
