import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import path from "node:path";
import {
  type Analysis,
  analyse,
  REPORT_VERSION,
  type Report,
  renderHtml,
  renderMarkdown,
  renderText,
} from "@tfwalk/report";
import { reasonOf, tellUser } from "@tfwalk/service/terminal";
import { latestSavedTrace, tracesDirectory } from "@tfwalk/sinks/saved-traces";
import type { ReportFlags } from "./report.ts";
import { asJson, print, readRuns, terminalOptions } from "./report-output.ts";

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

export async function report(
  given: string | undefined,
  flags: ReportFlags,
  misuse: (message: string) => never,
): Promise<void> {
  const { html, json, markdown } = flags;
  const file = given ?? latestSavedTrace(flags.state);
  if (file === undefined) {
    throw new Error(
      `no run is saved in ${tracesDirectory(flags.state)}. Name a log, or make one: tfwalk run -- terraform plan`,
    );
  }
  if (html === "-" && (json || markdown)) misuse("--html - and another format cannot share standard output");
  if (html && (await isSameFile(file, html))) misuse("--html would overwrite the file to be read");

  const runs = await readRuns(file, flags);
  if (flags.run !== undefined && flags.run > runs.length) misuse(`--run ${flags.run}: the last run is ${runs.length}`);
  const analyses = runs.flatMap((run, index) =>
    (flags.run ?? index + 1) === index + 1 ? [analyse(run, index + 1, flags.parallelism)] : [],
  );
  const reports = analyses.map((analysis) => analysis.report);
  if (json) await print(asJson({ version: REPORT_VERSION, runs: reports } satisfies Report));
  else if (markdown) await print(renderMarkdown(reports));
  else if (html !== "-") await print(renderText(reports, terminalOptions()));
  if (html) await writePage(html, analyses);
}
