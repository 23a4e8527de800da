import { possibleIn } from "@tfwalk/analysis/advice";
import {
  isAuxiliary,
  isOrderInferred,
  type Job,
  type JobEvidence,
  orderOf,
  pathOf,
  projectOf,
  resultOf,
  stepsOfPath,
  timesIn,
} from "@tfwalk/analysis/job";
import type { JobFinding, JobReport, RunReport } from "@tfwalk/analysis/report-types";
import { JOB_RULES, type Rule } from "@tfwalk/analysis/rules";
import { isBadResult, lengthOf, promptMs, type RunTree, toMs, unitOf } from "@tfwalk/analysis/run";
import { textOf } from "@tfwalk/analysis/run/span-tree";
import { counted } from "@tfwalk/model/phrase";
import { greatest, groups, sum } from "d3-array";
import { wordFinding } from "../findings/findings.ts";
import { type InJob, wordInJob } from "../findings/job.ts";
import type { Analysis } from "../report/analyse.ts";
import { fixesOf } from "../report/fixes.ts";
import { labeller } from "./labels.ts";
import { costsOfRuns, failuresOfRuns, inEveryRun } from "./run-findings.ts";

const MIN_SHARE = 0.05;
const MIN_STAKE_MS = 200;
/** A finding of this share of the job explains it. */
const LEADING_SHARE = 1 / 3;

/** By cost, but a run's own order stands, since it has each cause above its symptoms. */
function rank(lists: JobFinding[][]): JobFinding[] {
  const weighed = lists.flatMap((findings) =>
    findings.map((finding, at) => ({ finding, weight: Math.max(...findings.slice(at).map(({ stakeMs }) => stakeMs)) })),
  );
  return weighed.sort((a, b) => b.weight - a.weight).map(({ finding }) => finding);
}

function findingsOf(evidence: JobEvidence, result: string, labelOf: InJob["labelOf"]): JobFinding[] {
  const { outsideRuns, shortPauses, queuedUnits, unitChain, commandFailure } = JOB_RULES;
  const found = ({ id, kind, find }: Rule<string, object, JobEvidence>): JobFinding[] =>
    find(evidence, []).map(({ span, facts, ...match }) => ({
      ...wordFinding(
        { ...possibleIn(evidence.durationMs, match), rule: id, kind: match.kind ?? kind, facts },
        evidence.durationMs,
        labelOf,
      ),
      unit: (facts as { unit?: string }).unit,
    }));
  const alone = (findings: JobFinding[]) => findings.map((finding) => [finding]);
  const costs = [...costsOfRuns(evidence), ...alone([outsideRuns, shortPauses, queuedUnits].flatMap(found))];
  const leadMs = greatest(costs.flat().map(({ stakeMs }) => stakeMs)) ?? 0;
  if (leadMs < evidence.durationMs * LEADING_SHARE) costs.push(found(unitChain));
  const failures = failuresOfRuns(evidence);
  // The job allowed for it, or tried again.
  if (result === "success") return rank([...costs, ...alone(failures)]);
  return [...(failures.length > 0 ? failures : found(commandFailure)), ...rank(costs)];
}

function endWarnings({ commands }: Job): string[] {
  return commands.some((span) => textOf(span, "terraform.result") === "incomplete")
    ? [
        "The job's end was not recorded: tfwalk was killed, or cannot be reached from here. It may have had more runs than these.",
      ]
    : [];
}

export function overlapWarnings(runs: RunTree[]): string[] {
  const count = runs.filter((run) => run.overlaps).length;
  if (count === 0) return [];
  return [
    `${count === 1 ? "A run overlaps another" : `${counted(count, "run")} overlap`} in one log, so their lines cannot be told apart. Their results and durations are not known, and work may be shown under the wrong one. Give each its own TF_LOG_PATH, as tfwalk run does.`,
  ];
}

export function orderNotes(job: Job): string[] {
  const units = new Set(job.runs.filter((run) => !isAuxiliary(run)).map(unitOf));
  if (!isOrderInferred(job)) return units.size > 1 ? ["The order of the units comes from Terragrunt."] : [];
  return ["Which run waited for which is inferred from when they began and ended."];
}

/** Each once. One that only one of them has says which. */
function notesOfRuns(reports: RunReport[]): string[] {
  const all = reports.flatMap(({ number, notes }) => notes.map((note) => ({ number, note })));
  return groups(all, ({ note }) => note).map(([note, [first, ...others]]) =>
    others.length === 0 && reports.length > 1 ? `Run ${first?.number}: ${note}` : note,
  );
}

/** `analyses` must have every run of the job. */
export function analyseJob(job: Job, analyses: Analysis[]): JobReport {
  const reports = new Map(analyses.map(({ measures, report }) => [measures.run, report]));
  const reportOf = (run: RunTree) => reports.get(run) as RunReport;
  const numberOf = (run: RunTree) => reportOf(run).number;
  const order = orderOf(job);
  const path = pathOf(job, order);
  const durationMs = toMs(lengthOf(job));
  // A long wait for a person must not hide what the machine did.
  const busyMs = durationMs - sum(path.runs.keys(), promptMs);
  const idleMs = toMs(sum(path.pauses, lengthOf));
  const enoughMs = Math.max(MIN_STAKE_MS, Math.max(busyMs - idleMs, busyMs / 5) * MIN_SHARE);
  const label = labeller(job.runs, numberOf);
  const labelOf = (number: number) => label(job.runs.find((run) => numberOf(run) === number) as RunTree);
  const result = resultOf(job);
  const shownWithFindings = job.runs.filter(
    (run) => !run.overlaps && (path.runs.has(run) || isBadResult(reportOf(run).result)),
  );
  const evidence = { job, order, path, durationMs, enoughMs, reportOf };
  const findings = findingsOf(evidence, result, labelOf)
    .map((finding) => possibleIn(durationMs, finding))
    .map((finding) =>
      // What advice saves the job is not what it saves a run.
      wordInJob({ ...finding, advice: wordFinding(finding, durationMs, labelOf).advice }, durationMs, labelOf),
    );
  return {
    id: job.id,
    name: job.span?.name,
    project: projectOf(job),
    result,
    startedAt: new Date(job.startUs / 1000).toISOString(),
    durationMs,
    orderInferred: isOrderInferred(job),
    criticalPath: stepsOfPath(job, path, numberOf),
    timeline: job.runs.map((run) => ({
      name: run.span.name,
      unit: unitOf(run),
      run: numberOf(run),
      ...timesIn(job, run.span),
      result: reportOf(run).result,
      overlaps: run.overlaps,
      critical: path.runs.has(run),
    })),
    fixes: fixesOf(findings, durationMs, (id) => inEveryRun(evidence, id)),
    findings,
    warnings: [...endWarnings(job), ...overlapWarnings(job.runs)],
    notes: [...orderNotes(job), ...notesOfRuns(shownWithFindings.filter((run) => !isAuxiliary(run)).map(reportOf))],
  };
}
