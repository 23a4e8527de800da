import { duration } from "@tfwalk/model/phrase";
import type { PageJob, SpanIndex } from "@tfwalk/present/page/page-types";
import { scaleLinear } from "d3-scale";
import { select } from "d3-selection";
import { drawFixesAndFindings } from "./summary.ts";
import { element } from "./words.ts";

type Open = (run: number, span?: SpanIndex) => void;

const TICKS = 8;

export function drawJob(job: PageJob | undefined, open: Open): void {
  element("job").hidden = !job;
  select("#job-rows").selectAll(":scope > :not([aria-hidden]), #job-axis > *").remove();
  if (!job) return;
  select("#job-verdict").text(job.verdict).attr("data-result", job.result);
  select("#job-headline").text(job.headline);
  select("#job-warnings").text(job.warnings.join(" "));
  select("#job-notes").text(job.notes.join(" "));
  drawFixesAndFindings(element("job-findings"), job, "Findings, by what they cost the job", ({ run, span }) =>
    run === undefined ? undefined : () => open(run, span),
  );

  const share = scaleLinear([0, job.durationMs || 1], [0, 100]);
  for (const ms of share.ticks(TICKS))
    select("#job-axis")
      .append("span")
      .style("left", `${share(ms)}%`)
      .text(ms ? duration(ms) : "0");
  for (const { name, run, start, end, look, text } of job.rows) {
    const row = select("#job-rows")
      .append(run === undefined ? "div" : "button")
      .attr("class", `job-row ${look}`)
      .attr("data-run", run ?? null)
      .attr("title", `${name}: from ${duration(start)}, ${text}`);
    if (run !== undefined) row.on("click", () => open(run));
    row.append("span").attr("class", "job-name").text(name);
    row.append("span").attr("class", "figures").text(text);
    const bar = row.append("span").attr("class", "track").append("span");
    bar.style("left", `${share(start)}%`).style("width", `${share(end - start)}%`);
  }
}

export function markRun(index: number): void {
  select("#job-rows").selectAll("[aria-current]").attr("aria-current", null);
  select(`#job-rows [data-run="${index}"]`).attr("aria-current", "true");
}
