import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  type Analysis,
  analyse,
  gitlabAnnotations,
  type Question,
  REPORT_VERSION,
  type Report,
  type RunReport,
  renderGithubAnnotations,
  renderHtml,
  renderMarkdown,
  renderText,
} from "@tfwalk/report";
import { reasonOf, tellUser } from "@tfwalk/service/terminal";
import { latestSavedTrace, tracesDirectory } from "@tfwalk/sinks/saved-traces";
import type { ReportFlags } from "./report.ts";
import { printLines } from "./report-lines.ts";
import { asJson, print, readRuns, terminalOptions } from "./report-output.ts";
import { findConfiguration, fromHere, fromTopOfRepository } from "./report-source.ts";

async function isSameFile(...files: [string, string]): Promise<boolean> {
  const [a, b] = await Promise.all(files.map((file) => stat(file).catch(() => undefined)));
  return a !== undefined && a.ino === b?.ino && a.dev === b.dev;
}

async function writePage(file: string, analyses: Analysis[]): Promise<void> {
  // The build puts this beside the bundle.
  const assets = JSON.parse(await readFile(new URL("report-page.json", import.meta.url), "utf8"));
  const page = renderHtml(analyses, assets);
  if (file === "-") return print(page);
  try {
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, page);
  } catch (cause) {
    throw new Error(`cannot write ${file}: ${reasonOf(cause)}`, { cause });
  }
  tellUser(`the page is at ${path.resolve(file)}`);
}

async function printAnnotations(forge: "github" | "gitlab", reports: RunReport[], rootModule: string): Promise<void> {
  if (forge === "github") return print(renderGithubAnnotations(reports, rootModule));
  const annotations = gitlabAnnotations(reports, rootModule);
  const placeless = reports.flatMap(({ findings }) => findings).length - annotations.length;
  if (placeless > 0) tellUser(`findings left out, because GitLab shows none without a line of code: ${placeless}`);
  await print(asJson(annotations));
}

function checkAnswered(question: Question, reports: RunReport[]): void {
  const answers = reports.flatMap(({ whatIfChanged }) => whatIfChanged);
  if (answers.some(({ runMs, ...asked }) => isDeepStrictEqual(asked, question))) return;
  throw new Error(
    "instant" in question
      ? `--instant: the log has no vertex of ${question.instant}`
      : `--independent: in the log, ${question.waiter} does not wait directly for ${question.awaited}`,
  );
}

export async function report(
  given: string | undefined,
  flags: ReportFlags,
  misuse: (message: string) => never,
): Promise<void> {
  const { html, json, markdown, annotations, lines, chdir, parallelism } = flags;
  if (lines !== undefined) {
    if (given === undefined) misuse("--lines needs a log. Keep one with: tfwalk run --keep-log FILE");
    return printLines(given, lines, flags, misuse);
  }
  const file = given ?? latestSavedTrace(flags.state);
  if (file === undefined) {
    throw new Error(
      `no run is saved in ${tracesDirectory(flags.state)}. Name a log, or make one: tfwalk run -- terraform plan`,
    );
  }
  if (html === "-" && (json || markdown || annotations))
    misuse("--html - and another format cannot share standard output");
  if (html && (await isSameFile(file, html))) misuse("--html would overwrite the file to be read");

  const runs = await readRuns(file, flags);
  if (flags.run !== undefined && flags.run > runs.length) misuse(`--run ${flags.run}: the last run is ${runs.length}`);
  const questions: Question[] = [
    ...(flags.instant ?? []).map((instant) => ({ instant })),
    ...(flags.independent ?? []),
  ];
  const configuration = await findConfiguration(chdir, runs);
  const options = { parallelism, questions, configuration, configurationNamed: chdir !== undefined };
  const analyses = runs.flatMap((run, index) =>
    (flags.run ?? index + 1) === index + 1 ? [analyse(run, index + 1, options)] : [],
  );
  const reports = analyses.map((analysis) => analysis.report);
  for (const question of questions) checkAnswered(question, reports);
  const text = {
    all: flags.all,
    whatIf: parallelism !== undefined || questions.length > 0,
    rootModule: fromHere(chdir),
  };
  if (annotations) await printAnnotations(annotations, reports, fromTopOfRepository(chdir));
  else if (json) await print(asJson({ version: REPORT_VERSION, runs: reports } satisfies Report));
  else if (markdown) await print(renderMarkdown(reports));
  else if (html !== "-") await print(renderText(reports, { ...terminalOptions(), ...text }));
  if (html) await writePage(html, analyses);
}
