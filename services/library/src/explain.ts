// The report of some runs, each read beside the configuration of its own unit.
import { existsSync } from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Configuration } from "@tfwalk/analysis/config";
import { jobOf, type RunsOrigin } from "@tfwalk/analysis/job";
import { REPORT_VERSION, type Report, type RunReport, type WhatIfQuestion } from "@tfwalk/analysis/report-types";
import { type RunTree, unitOf } from "@tfwalk/analysis/run";
import type { TellUser } from "@tfwalk/host/terminal";
import { analyseJob } from "@tfwalk/present/job";
import { type Analysis, analyse } from "@tfwalk/present/report";
import { directoryOf, findConfiguration, withUnitsPaths } from "./source.ts";

export interface ExplainOptions {
  chdir?: string;
  parallelism?: number[];
  questions?: WhatIfQuestion[];
  /** Only this one, from 1. */
  run?: number;
  origin?: RunsOrigin;
  warn: TellUser;
}

async function analyseRuns(runs: RunTree[], options: ExplainOptions): Promise<Analysis[]> {
  const { chdir, parallelism, questions } = options;
  if (chdir !== undefined && !existsSync(chdir)) throw new Error(`--chdir ${chdir}: no .tf or .tofu file is there`);
  const configurationNamed = chdir !== undefined && runs.every((run) => directoryOf(unitOf(run), chdir) === "");
  const configurations = new Map<string, Configuration | undefined>();
  const analyses: Analysis[] = [];
  for (const [index, run] of runs.entries()) {
    if ((options.run ?? index + 1) !== index + 1) continue;
    const directory = path.join(chdir ?? ".", directoryOf(unitOf(run), chdir));
    if (!configurations.has(directory))
      configurations.set(directory, await findConfiguration(directory, run, configurationNamed ? options : undefined));
    const configuration = configurations.get(directory);
    analyses.push(analyse(run, index + 1, { parallelism, questions, configuration, configurationNamed }));
  }
  return analyses;
}

function checkAnswered(question: WhatIfQuestion, reports: RunReport[]): void {
  const answers = reports.flatMap(({ whatIfChanged }) => whatIfChanged);
  if (answers.some(({ runMs, ...asked }) => isDeepStrictEqual(asked, question))) return;
  throw new Error(
    "instant" in question
      ? `--instant: the log has no resource or other object named ${question.instant}`
      : `--independent: in the log, ${question.waiter} does not wait directly for ${question.awaited}`,
  );
}

/** In `json` a run's files are relative to its root module, and in the others to `chdir`. */
export async function explain(runs: RunTree[], options: ExplainOptions) {
  const own = await analyseRuns(runs, options);
  const analyses = own.map(({ measures, report }) => ({ measures, report: withUnitsPaths(report, options.chdir) }));
  const reports = analyses.map(({ report }) => report);
  for (const question of options.questions ?? []) checkAnswered(question, reports);
  const found = options.run === undefined ? jobOf(runs, options.origin) : undefined;
  const job = found && analyseJob(found, analyses);
  const json: Report = { version: REPORT_VERSION, job, runs: own.map(({ report }) => report) };
  return { analyses, reports, job, json };
}
