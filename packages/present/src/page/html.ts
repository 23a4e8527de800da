import { createHash } from "node:crypto";
import type { JobReport } from "@tfwalk/analysis/report-types";
import { sum } from "d3-array";
import type { Analysis } from "../report/analyse.ts";
import { mostTelling } from "../report/headline.ts";
import { pageRun } from "./page-data.ts";
import { pageJob } from "./page-job.ts";
import type { PageData } from "./page-types.ts";

/** What the build makes of `packages/web/report`. */
export interface PageAssets {
  script: string;
  style: string;
}

/** Browsers cannot scroll through many more rows than this. */
const MAX_PAGE_SPANS = 500_000;

const LIMIT = `A page holds at most ${MAX_PAGE_SPANS.toLocaleString("en")} spans.`;

export class PageTooLargeError extends Error {
  readonly limit = LIMIT;
  override readonly message = `${LIMIT} Choose one run with --run.`;
}

const allow = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

export function pageData(analyses: Analysis[], job?: JobReport): PageData {
  if (sum(analyses, ({ measures }) => measures.run.spans.length) > MAX_PAGE_SPANS) {
    throw new PageTooLargeError();
  }
  const reports = analyses.map(({ report }) => report);
  const leading = job?.findings.find(({ run }) => run !== undefined);
  const first = reports.find(({ number }) => number === leading?.run) ?? mostTelling(reports);
  const runs = analyses.map(pageRun);
  return { job: job && pageJob(job, reports, runs), runs, first: first ? reports.indexOf(first) : 0 };
}

/** One file that loads nothing. The log's text is in it only as data, which the script sets as text. */
export function renderHtml(analyses: Analysis[], { script, style }: PageAssets, job?: JobReport): string {
  const data = pageData(analyses, job);
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${allow(script)}; style-src ${allow(style)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tfwalk report</title>
<style>${style}</style>
</head>
<body>
<noscript>This report needs JavaScript. If a CI server shows it without, download the file and open it.</noscript>
<main></main>
<script type="application/json" id="data">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>
</body>
</html>
`;
}
