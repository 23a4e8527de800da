import { existsSync } from "node:fs";
import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import path from "node:path";
import type { Estimate } from "@tfwalk/analysis/estimate/estimate-types";
import type { JobReport, WhatIfQuestion } from "@tfwalk/analysis/report-types";
import { type RunTree, unitOf } from "@tfwalk/analysis/run";
import { reasonOf, tellUser } from "@tfwalk/host/terminal";
import { explain } from "@tfwalk/library/explain";
import { fromHere, fromTopOfRepository } from "@tfwalk/library/source";
import { renderJobText } from "@tfwalk/present/job";
import { renderHtml } from "@tfwalk/present/page";
import {
  type Analysis,
  type Annotated,
  annotatedOfJob,
  gitlabAnnotations,
  renderGithubAnnotations,
  renderMarkdown,
  renderText,
} from "@tfwalk/present/report";
import { historyFile } from "@tfwalk/store/history/record";
import type { ReportFlags } from "./report.ts";
import { readFiles } from "./report-files.ts";
import { printLines } from "./report-lines.ts";
import { readLive, tellOfLive } from "./report-live.ts";
import { asJson, print, terminalOptions } from "./report-output.ts";
import { readLatest, readStored } from "./report-stored.ts";
import { isId, tuneForStoredRuns } from "./stored-runs.ts";

const MAX_ESTIMATES = 30;

async function isSameFile(...files: [string, string]): Promise<boolean> {
  const [a, b] = await Promise.all(files.map((file) => stat(file).catch(() => undefined)));
  return a !== undefined && a.ino === b?.ino && a.dev === b.dev;
}

async function writePage(file: string, analyses: Analysis[], job?: JobReport): Promise<void> {
  // The build puts this beside the bundle.
  const assets = JSON.parse(await readFile(new URL("report-page.json", import.meta.url), "utf8"));
  const page = renderHtml(analyses, assets, job);
  if (file === "-") return print(page);
  try {
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, page);
  } catch (cause) {
    throw new Error(`cannot write ${file}: ${reasonOf(cause)}`, { cause });
  }
  tellUser(`the page is at ${path.resolve(file)}`);
}

async function printAnnotations(forge: "github" | "gitlab", reports: Annotated[], rootModule: string): Promise<void> {
  if (forge === "github") return print(renderGithubAnnotations(reports, rootModule));
  const annotations = gitlabAnnotations(reports, rootModule);
  const placeless = reports.flatMap(({ findings }) => findings).length - annotations.length;
  if (placeless > 0) tellUser(`findings left out, because GitLab shows none without a line of code: ${placeless}`);
  await print(asJson(annotations));
}

type Misuse = (message: string) => never;

async function runsToReport(files: string[], flags: ReportFlags, misuse: Misuse): Promise<RunTree[]> {
  const { html, job } = flags;
  if (job && files.length > 0)
    misuse("--job is for stored runs. To report on several files together, name them without --job");
  if (flags.live && files.length > 0)
    misuse("--live explains every live run. To explain one, give its id without --live");
  if (flags.live) return readLive(flags);
  if (typeof job === "string" && !/^[0-9a-f]+$/.test(job) && existsSync(job))
    throw new Error(`--job ${job}: no run has that id. To report on files, name them without --job`);
  if (!job && files.length <= 1 && files.every(isId)) tuneForStoredRuns();
  const named = typeof job === "string" ? [job] : files;
  if (named.every((name) => name === "latest" && isId(name))) {
    const reading = readLatest(flags, Boolean(job));
    if (named.length === 0) await tellOfLive(flags, await reading.catch(() => []));
    return reading;
  }
  if (job || files.every(isId)) return readStored(named, flags, Boolean(job));
  if (files.some(isId)) misuse(`there is no file ${files.find(isId)}, and stored runs and files cannot be mixed`);
  for (const file of files) {
    if (html && (await isSameFile(file, html))) misuse("--html would overwrite the file to be read");
  }
  return readFiles(files, flags);
}

/** Of the plans with changes that nothing here has applied. A report does not need a history, so it makes none. */
async function estimatesOf(runs: RunTree[], { state, server }: ReportFlags): Promise<Estimate[]> {
  const latest = new Map<unknown, RunTree>();
  for (const run of runs) {
    const { "terraform.command": command = "", "terraform.workspace": workspace } = run.span.attributes;
    const key = [run.resource["terraform.project"], unitOf(run), workspace].join("\n");
    if (["plan", "apply", "destroy"].includes(command)) latest.set(key, run);
  }
  const plans = [...latest.values()].filter(({ span }) => span.plan?.some(({ action }) => action));
  if (plans.length === 0 || !(server || existsSync(historyFile(state)))) return [];
  const { estimateOf } = await import("@tfwalk/store/query");
  const estimates: Estimate[] = [];
  for (const plan of plans.slice(0, MAX_ESTIMATES))
    await estimateOf(plan, { state, server }).then(
      (estimate) => estimates.push(estimate),
      (error) => tellUser(`warning: there is no estimate: ${reasonOf(error)}`),
    );
  return estimates;
}

export async function report(files: string[], flags: ReportFlags, misuse: Misuse): Promise<void> {
  const { html, json, markdown, annotations, lines, chdir, parallelism } = flags;
  if (lines !== undefined) {
    const [file, ...others] = files;
    if (file === undefined) misuse("--lines needs a log. Keep one with: tfwalk run --keep-log FILE");
    if (others.length > 0) misuse("--lines reads one log at a time");
    return printLines(file, lines, flags, misuse);
  }
  if (html === "-" && (json || markdown || annotations))
    misuse("--html - and another format cannot share standard output");

  const runs = await runsToReport(files, flags, misuse);
  if (flags.run !== undefined && flags.run > runs.length) misuse(`--run ${flags.run}: the last run is ${runs.length}`);
  const questions: WhatIfQuestion[] = [
    ...(flags.instant ?? []).map((instant) => ({ instant })),
    ...(flags.independent ?? []),
  ];
  const origin = flags.live ? "live" : files.length > 1 ? "severalInputs" : "oneInput";
  const explained = await explain(runs, { ...flags, questions, origin, warn: tellUser });
  const { analyses, reports, job } = explained;
  const text = {
    ...terminalOptions(),
    all: flags.all,
    whatIf: parallelism !== undefined || questions.length > 0,
    rootModule: fromHere(chdir),
  };
  if (annotations)
    await printAnnotations(annotations, job ? annotatedOfJob(job, reports) : reports, fromTopOfRepository(chdir));
  else if (json) await print(asJson(explained.json));
  else if (markdown) await print(renderMarkdown(reports, job, await estimatesOf(runs, flags)));
  else if (html !== "-") await print(job ? renderJobText(job, reports, text) : renderText(reports, text));
  if (html) await writePage(html, analyses, job);
}
