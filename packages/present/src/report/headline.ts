// What every format says of a run and of a finding, apart from the tables.
import path from "node:path";
import type { Finding, RunReport, Source } from "@tfwalk/analysis/report-types";
import { isBadResult } from "@tfwalk/analysis/run";
import { clip, code, duration, joined, type Phrase, phrase } from "@tfwalk/model/phrase";
import { greatest } from "d3-array";

export const NO_FINDINGS = "Nothing stands out: no single thing took long enough to matter.";

const ATTRIBUTES_SHOWN = 3;

export function whoseFacts(run: Pick<RunReport, "project" | "pullRequest" | "commit" | "attributes">): Phrase[] {
  const attributes = Object.entries(run.attributes).slice(0, ATTRIBUTES_SHOWN);
  return [
    ...(run.project ? [phrase`project ${code(run.project)}`] : []),
    ...(run.pullRequest ? [phrase`pull request ${code(run.pullRequest)}`] : []),
    ...(run.commit ? [phrase`commit ${code(run.commit.slice(0, 8))}`] : []),
    ...attributes.map(([name, value]) => code(`${name}=${value}`)),
  ];
}

export const OVERLAP_WARNING =
  "This run overlaps another in its log, so some of what follows may belong to the other run.";

export function headline(report: RunReport): Phrase {
  const tool = report.tool === "opentofu" ? "OpenTofu" : "Terraform";
  const facts = [
    ...whoseFacts(report),
    ...(report.version ? [phrase`${tool} ${code(report.version)}`] : []),
    ...(report.workspace && report.workspace !== "default" ? [phrase`workspace ${code(report.workspace)}`] : []),
    phrase`${report.startedAt.slice(0, 16).replace("T", " ")} UTC`,
  ];
  return joined(facts);
}

export const RESULTS = new Map([
  ["success", "succeeded in"],
  ["failure", "failed after"],
  ["cancellation", "was interrupted after"],
  ["incomplete", "had not finished after"],
  ["running", "is still going after"],
]);

export const verdict = (report: RunReport): Phrase =>
  phrase`${code(report.name)} ${RESULTS.get(report.result) ?? "took"} ${duration(report.durationMs)}`;

export const isFailure = ({ kind }: Finding): boolean =>
  ["crash", "unfinished", "interrupted", "failure"].includes(kind);

/** `file:line`, which a terminal can open. */
export const sourceText = ({ file, line }: Source, rootModule = ""): string =>
  `${clip(path.posix.join(rootModule, file))}:${line}`;

export const wentWrong = (report: RunReport): boolean => isBadResult(report.result);

/** The run to show where only one fits: the last that did not succeed, or else the longest. */
export const mostTelling = (reports: RunReport[]): RunReport | undefined =>
  reports.findLast(wentWrong) ?? greatest(reports, (report) => report.durationMs);
