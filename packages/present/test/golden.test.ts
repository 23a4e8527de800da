// Every recorded log's whole report. After a change that is meant, `npx vitest run golden --update`, and read the diff.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { repositoryRoot } from "../../../test/support/workspace.ts";
import { jobOf } from "../../analysis/src/job/job.ts";
import { REPORT_VERSION } from "../../analysis/src/report-types.ts";
import { runsIn } from "../../analysis/test/recorded.ts";
import { analyseJob } from "../src/job/analyse-job.ts";
import { renderJobText } from "../src/job/text.ts";
import { analyse } from "../src/report/analyse.ts";
import { renderText } from "../src/report/text.ts";

const inRepository = (...names) => path.join(repositoryRoot, ...names);
const logsIn = (directory) =>
  readdirSync(inRepository(directory)).flatMap((file) => (file.endsWith(".log.gz") ? path.join(directory, file) : []));
const LOGS = [
  "examples/estate",
  ...["logs", "providers", "scenes", "terragrunt"].map((name) => `test/fixtures/${name}`),
].flatMap(logsIn);
const goldenOf = (log) => `${path.basename(path.dirname(log))}/${path.basename(log, ".log.gz")}`;

/** An id says nothing of a run, so each is numbered where it first comes. */
function withNumberedIds(text) {
  const numbers = new Map();
  return text.replace(
    /\b[\da-f]{16}(?:[\da-f]{16})?\b/g,
    (id) => numbers.get(id) ?? numbers.set(id, `id-${numbers.size + 1}`).get(id),
  );
}

it.each(LOGS)("%s is reported as it was", async (log) => {
  const runs = await runsIn(gunzipSync(readFileSync(inRepository(log))));
  const analyses = runs.map((run, at) => analyse(run, at + 1));
  const reports = analyses.map(({ report }) => report);
  const together = jobOf(runs);
  const job = together && analyseJob(together, analyses);
  const options = { width: 110, color: false, all: true };
  const text = job ? renderJobText(job, reports, options) : renderText(reports, options);
  const json = `${JSON.stringify({ version: REPORT_VERSION, job, runs: reports }, undefined, 1)}\n`;
  const golden = inRepository("test/fixtures/golden", goldenOf(log));
  await expect.soft(withNumberedIds(text)).toMatchFileSnapshot(`${golden}.txt`);
  await expect.soft(withNumberedIds(json)).toMatchFileSnapshot(`${golden}.json`);
});

it("has no golden report of a log that is gone", () => {
  const files = readdirSync(inRepository("test/fixtures/golden"), { recursive: true }).filter((file) =>
    file.endsWith(".txt"),
  );
  expect(LOGS.map((log) => `${goldenOf(log)}.txt`)).toEqual(expect.arrayContaining(files));
});
