// What to do: the findings' advice, with each change once.

import { isDownloadedFile, within } from "@tfwalk/analysis/advice";
import type { Advice, Finding, Fix, JobFinding } from "@tfwalk/analysis/report-types";
import { code, phrase } from "@tfwalk/model/phrase";
import { greatest, groups, max, sort, sum } from "d3-array";
import { wordFinding } from "../findings/findings.ts";
import { isFailure } from "./headline.ts";

/** A change to the command or to the service is on no line, though its finding is. */
const ON_NO_LINE = new Set<Advice["id"]>(["raise_parallelism", "raise_rate_limit", "skip_refresh", "open_route"]);

const idOf = ({ id, subject }: Advice): string => (subject === undefined ? id : `${id}:${subject}`);

/** Findings of one run overlap, so a change saves the most that any of them says. The runs of a job add up. */
export function fixesOf(
  findings: JobFinding[],
  wholeMs: number,
  inEveryRun?: (id: Advice["id"]) => { savingMs: number; finding?: Finding },
): Fix[] {
  const advised = findings.flatMap((finding, index) => {
    const { advice, unit } = finding;
    // Each unit has a configuration of its own, but a finding that adds up runs may speak for several.
    const isOfUnit = advice?.subject !== undefined && !finding.facts.summedRuns;
    return advice ? { finding, advice, index, unit: isOfUnit ? unit : undefined } : [];
  });
  const fixes = groups(advised, ({ advice, unit }) => `${idOf(advice)} ${unit}`).map(([, same]) => {
    const { finding, advice, unit } = greatest(same, (each) => each.advice.savingMs) as (typeof same)[number];
    // What belongs to no run, such as a pause, is its own stretch of the job.
    const byRun = groups(same, (each) => each.finding.run ?? (each.finding.kind === "outside_runs" && -each.index));
    const isEdit = !ON_NO_LINE.has(advice.id);
    const ofJob = isEdit ? undefined : inEveryRun?.(advice.id);
    const savingMs = within(
      ofJob?.savingMs ?? sum(byRun, ([, inRun]) => max(inRun, (each) => each.advice.savingMs)),
      wholeMs,
    );
    const worded = wordFinding({ ...(ofJob?.finding ?? finding), advice: { ...advice, savingMs } }, wholeMs);
    const text = worded.advice?.text ?? advice.text;
    return {
      id: idOf(advice),
      text: unit === undefined ? text : phrase`${code(unit)}: ${text}`,
      savingMs,
      source: isEdit && finding.source && !isDownloadedFile(finding.source) ? finding.source : undefined,
      unit,
      findings: same.map(({ index }) => index),
    };
  });
  return sort(
    fixes,
    (fix) => !fix.findings.some((index) => index < failuresLeading(findings)),
    (fix) => -fix.savingMs,
  );
}

function failuresLeading(findings: Finding[]): number {
  const first = findings.findIndex((finding) => !isFailure(finding));
  return first < 0 ? findings.length : first;
}

/**
 * The order in which every format tells a report: why it failed, what to do, and then the other findings.
 * Each piece of advice is told once: under its failure, or else among the fixes.
 */
export function inReadingOrder<Each extends Finding>(findings: Each[], fixes: Fix[]) {
  const count = failuresLeading(findings);
  return {
    failures: findings.slice(0, count),
    fixes: fixes.filter((fix) => fix.findings.every((index) => index >= count)),
    others: findings.slice(count).map((finding) => ({ ...finding, advice: undefined })),
  };
}

/** As "finding 2", which is where its evidence is. */
export const citationOf = ({ findings }: Fix): string =>
  `${findings.length > 1 ? "findings" : "finding"} ${findings
    .slice(0, 4)
    .map((index) => index + 1)
    .join(", ")}${findings.length > 4 ? " and more" : ""}`;

export const WHAT_TO_DO = "What to do";
export const FINDINGS = "Findings";
