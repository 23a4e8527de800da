import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { recordedLogs } from "../../../test/support/log-files.ts";
import { compare } from "../../present/src/diff/compare.ts";
import { analyse } from "../../present/src/report/analyse.ts";
import { renderMarkdown } from "../../present/src/report/markdown.ts";
import { renderText } from "../../present/src/report/text.ts";
import { runsIn } from "./recorded.ts";

it.each(recordedLogs())("agrees with the trace of $name", async ({ bytes }) => {
  const runs = await runsIn(bytes);
  for (const run of runs) {
    const { report } = analyse(run, 1, { parallelism: [1, 1000] });
    expect(Object.values(report.wallTimePartsMs).reduce((a, b) => a + b)).toBe(report.durationMs);
    const [narrow, wide] = report.whatIf.map(({ runMs }) => runMs);
    const ascending = [report.floor.runMs, wide, report.durationMs, narrow];
    expect(ascending).toEqual(ascending.toSorted((a, b) => a - b));
    expect(renderText([report], { width: 110, color: false }) + renderMarkdown([report])).not.toMatch(/NaN|undefined/);

    const traced = run.walks.at(-1)?.span.attributes["terraform.critical_path"];
    const steps = report.walks.at(-1)?.criticalPath.filter(({ kind }) => kind === "resource");
    if (traced) expect(steps.map(({ name }) => name)).toEqual(traced);
  }
  expect(compare(runs, runs).runs.flatMap(({ causes }) => causes)).toEqual([]);
});

it.each([
  ["no-lock.terraform", /^Reading and saving the state took 3s/],
  ["refused-http.terraform", /^The run failed after 2s saving the state/],
  // Its resource of 21 s has another beside it, so speeding that one up would gain only 4 s.
  ["slow-http.tofu", /^Reading and saving the state took 8s/],
  ["blocks.terraform", /^Evaluating local\.pairs/],
  ["action.terraform", /^action\.local_command\.migrate took 2s to run/],
  ["prompts-info.terraform", /most likely the prompt for approval/],
  ["test-fails.terraform", /in run rises: an assertion failed/],
  ["two-ends-debug.terraform", /^One of these took about 3s/],
])("leads with the cause in %s", async (name, title) => {
  const file = new URL(`../../../test/fixtures/scenes/${name}.log.gz`, import.meta.url);
  const [run] = await runsIn(gunzipSync(readFileSync(file)));
  expect(String(analyse(run, 1).report.findings[0].title)).toMatch(title);
});
