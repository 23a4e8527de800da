export { type Analysis, analyse } from "./analyse.ts";
export { compare } from "./diff/compare.ts";
export type { Diff, Threshold } from "./diff/diff-types.ts";
export { renderDiffMarkdown, renderDiffText } from "./diff/render.ts";
export { digestOf } from "./digest/digest.ts";
export { type Annotated, annotatedOfJob, gitlabAnnotations, renderGithubAnnotations } from "./format/annotations.ts";
export { type PageAssets, PageTooLargeError, pageData, renderHtml } from "./format/html.ts";
export { renderMarkdown } from "./format/markdown.ts";
export { pageDiff } from "./format/page-diff.ts";
export { phasesOf } from "./format/tables.ts";
export type { TerminalOptions } from "./format/terminal.ts";
export { renderText, type TextOptions } from "./format/text.ts";
export { analyseJob } from "./job/analyse-job.ts";
export { jobOf } from "./job/job.ts";
export { renderJobText } from "./job/text.ts";
export {
  type JobReport,
  REPORT_VERSION,
  type Report,
  type RunReport,
  type Source,
  type WhatIfQuestion,
} from "./report-types.ts";
export { collectRuns, MAX_SPANS, tooManySpans } from "./run/collect.ts";
export { callLinesOf, isRunning, jobIdOf, type RunTree, unitOf } from "./run/run-tree.ts";
