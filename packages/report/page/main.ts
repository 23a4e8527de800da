import { select } from "d3-selection";
import type { PageData, PageRun } from "../src/format/page-types.ts";
import { drawJob, markRun } from "./job.ts";
import { drawSummary } from "./summary.ts";
import { Waterfall } from "./waterfall.ts";
import { element } from "./words.ts";

const { job, runs, first }: PageData = JSON.parse(element("data").textContent ?? "");
const waterfall = new Waterfall();

function show(index: number): void {
  const run = runs[index] as PageRun;
  if (job) markRun(index);
  else document.title = `${run.verdict} · tfwalk`;
  drawSummary(run, (span) => waterfall.reveal(span));
  waterfall.setRun(run);
}

const picker = element("runs") as HTMLSelectElement;
select(picker)
  .selectAll("option")
  .data(runs)
  .join("option")
  .text((run) => run.label);
picker.hidden = runs.length === 1;
picker.selectedIndex = first;
picker.addEventListener("change", () => show(picker.selectedIndex));

if (job) {
  drawJob(job, (run, span) => {
    picker.selectedIndex = run;
    show(run);
    if (span === undefined) element("run").scrollIntoView({ behavior: "smooth" });
    else waterfall.reveal(span);
  });
}

const root = document.documentElement;
const systemDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : systemDark.matches);
const labelTheme = () => select("#theme").text(isDark() ? "Light theme" : "Dark theme");
systemDark.addEventListener("change", labelTheme);
element("theme").addEventListener("click", () => {
  root.dataset.theme = isDark() ? "light" : "dark";
  labelTheme();
});

labelTheme();
show(first);
