// The findings of a job's runs, each with what it cost the job.

import { isOperation, type JobEvidence, replayJob } from "@tfwalk/analysis/job";
import type { Advice, Finding, JobFinding } from "@tfwalk/analysis/report-types";
import type { FactsOf } from "@tfwalk/analysis/rules";
import { addUp, causeOf } from "@tfwalk/analysis/rules";
import { lengthOf, overlapUs, type RunTree, toMs, unitOf } from "@tfwalk/analysis/run";
import { greatest, groups, max, rollup, sort, sum } from "d3-array";
import { isFailure } from "../report/headline.ts";

/** A job that would gain less than this share of what a run gains is held up by something else as well. */
const MOST_OF_IT = 0.6;
export const NOTICEABLE_MS = 1000;
/** A finding with this share of its cause's time needs no sum. */
const NEARLY_ALL = 0.8;

const named = ({ reportOf }: JobEvidence, run: RunTree, finding: Finding): JobFinding => ({
  ...finding,
  unit: unitOf(run),
  run: reportOf(run).number,
});

/** The run was left at a prompt, or ended with nothing to show why. */
function givesNoReason({ rule, facts }: Finding): boolean {
  const { error, open } = facts as Partial<FactsOf<"run_failure"> & FactsOf<"unfinished">>;
  if (rule === "run_failure" || rule === "log_stops") return error === undefined;
  return open?.activity.step === "approval" || open?.activity.step === "variable_prompt";
}

/**
 * Why runs did not succeed, on the path or off it, in the order in which they ended. But one that gives no reason comes
 * last if its unit was run again, since it did not stop the job.
 */
export function failuresOfRuns(evidence: JobEvidence): JobFinding[] {
  const { job, reportOf } = evidence;
  const lastStartsUs = rollup(job.runs.filter(isOperation), (runs) => max(runs, ({ span }) => span.startUs), unitOf);
  const failures = sort(job.runs, ({ span }) => span.endUs).flatMap((run) => {
    const ranAgain = (lastStartsUs.get(unitOf(run)) ?? 0) > run.span.endUs;
    return reportOf(run)
      .findings.filter(isFailure)
      .map((finding) => ({ finding: named(evidence, run, finding), passed: ranAgain && givesNoReason(finding) }));
  });
  return sort(failures, ({ passed }) => passed).map(({ finding }) => finding);
}

/** Once a run is shorter, one beside it may be what the job waits for. */
function withRival(evidence: JobEvidence, run: RunTree, finding: JobFinding): JobFinding {
  const { job, order, path, durationMs, reportOf } = evidence;
  if (finding.stakeMs < NOTICEABLE_MS || run.overlaps) return finding;
  const gainMs = durationMs - replayJob(job, order, { longerMs: new Map([[run, -finding.stakeMs]]) });
  const advice = finding.advice && { ...finding.advice, savingMs: Math.min(finding.advice.savingMs, gainMs) };
  const sharedUs = ({ span }: RunTree) => overlapUs(span, run.span);
  const rival = greatest(
    job.runs.filter((other) => !path.runs.has(other) && sharedUs(other) > 0),
    sharedUs,
  );
  if (!rival || gainMs >= finding.stakeMs * MOST_OF_IT || finding.stakeMs - gainMs < NOTICEABLE_MS)
    return { ...finding, advice };
  const beside = { run: reportOf(rival).number, sharedMs: toMs(sharedUs(rival)), gainMs };
  return { ...finding, advice, facts: { ...finding.facts, rival: beside } };
}

function causeInJob({ rule, kind, part, facts }: Finding): string | undefined {
  const isOverhead = kind === "provider_init" || (kind === "phase" && part !== undefined);
  if (isOverhead) return part;
  return kind === "parallelism" ? kind : causeOf(rule, facts);
}

interface Cost {
  run: RunTree;
  /** Its stake is what it cost the job: nothing, off the critical path. */
  finding: JobFinding;
}

/** What several runs pay again, such as starting providers, can lead a job though it leads none of its runs. */
function added({ job, order, durationMs }: JobEvidence, largest: Cost, costs: Cost[]): Cost | undefined {
  const onPath = costs.filter(({ finding }) => finding.stakeMs > 0);
  const stakeMs = sum(onPath, ({ finding }) => finding.stakeMs);
  if (largest.finding.stakeMs >= stakeMs * NEARLY_ALL) return undefined;
  const { advice, facts } = largest.finding;
  const longerMs = new Map(costs.map(({ run, finding }) => [run, -(finding.advice?.savingMs ?? 0)]));
  const savingMs = durationMs - replayJob(job, order, { longerMs });
  const sums = { stakeMs, advice: advice && { ...advice, savingMs }, facts: { ...facts, summedRuns: onPath.length } };
  return { run: largest.run, finding: { ...largest.finding, ...sums } };
}

/** Only a run on the critical path costs the job anything. Each list is in the order of its run's own report. */
export function costsOfRuns(evidence: JobEvidence): JobFinding[][] {
  const { job, path, reportOf, enoughMs } = evidence;
  const costs = job.runs.flatMap((run) => {
    const times = path.runs.get(run);
    const findings = reportOf(run).findings.filter((finding) => !isFailure(finding));
    return findings.map((finding): Cost => {
      const stakeMs = times ? Math.min(finding.stakeMs, toMs(lengthOf(times))) : 0;
      return { run, finding: named(evidence, run, { ...finding, stakeMs }) };
    });
  });
  const told = addUp(costs, {
    findingOf: ({ finding }) => finding,
    causeOf: ({ finding }) => causeInJob(finding),
    scopeOf: ({ run }) => run,
    added: (largest, parts) => added(evidence, largest, parts),
  }).filter(({ finding }) => finding.stakeMs >= enoughMs);
  return groups(told, ({ run }) => run).map(([run, inRun]) =>
    inRun.map(({ finding }) => (finding.facts.summedRuns ? finding : withRival(evidence, run, finding))),
  );
}

/** A change to the command reaches every run, on the critical path or beside it. The highest setting serves them all. */
export function inEveryRun({ job, order, durationMs, reportOf }: JobEvidence, id: Advice["id"]) {
  const advised = (run: RunTree) => reportOf(run).findings.filter(({ advice }) => advice?.id === id);
  const longerMs = new Map(job.runs.map((run) => [run, -(max(advised(run), ({ advice }) => advice?.savingMs) ?? 0)]));
  const settingOf = ({ facts }: Finding) => (facts as Partial<FactsOf<"queueing">>).advised?.parallelism;
  return {
    savingMs: durationMs - replayJob(job, order, { longerMs }),
    finding: greatest(job.runs.flatMap(advised).filter(settingOf), settingOf),
  };
}
