import { compareFindings, pairUp } from "@tfwalk/analysis/diff";
import { type Change, DIFF_VERSION, type Diff, type RunDiff, type Threshold } from "@tfwalk/analysis/diff/diff-types";
import { noiseOf, verdictOf } from "@tfwalk/analysis/diff/noise";
import { jobOf } from "@tfwalk/analysis/job";
import { type Measures, measure } from "@tfwalk/analysis/measure";
import { compareProfiles } from "@tfwalk/analysis/profile/compare-profiles";
import { sidesOf } from "@tfwalk/analysis/profile/profile";
import type { Sides } from "@tfwalk/analysis/profile/sides";
import { coveredUs, isBadResult, type RunTree, resourceText, subtract, toMs, unitOf } from "@tfwalk/analysis/run";
import { textOf } from "@tfwalk/analysis/run/span-tree";
import { measuredMachine } from "@tfwalk/analysis/trends";
import { promptUs } from "@tfwalk/model";
import { type Phrase, phrase, roughly, some } from "@tfwalk/model/phrase";
import { sort } from "d3-array";
import { wordFinding } from "../findings/findings.ts";
import { overlapWarnings } from "../job/analyse-job.ts";
import { compareJobs } from "../job/compare-jobs.ts";
import { machineSentence } from "../trends/words.ts";

/** Runs that overlap, as Terragrunt's do, count once. How long a person took to answer is no regression. */
function busyMs(runs: RunTree[]): number {
  return toMs(coveredUs(runs.flatMap((run) => subtract([run.span], run.steps.filter(promptUs)))));
}

function changeOf(before: RunTree[], after: RunTree[]): Change {
  const [beforeMs, afterMs] = [busyMs(before), busyMs(after)];
  const coarse = [...before, ...after].some((run) => run.coarse);
  const noiseMs = noiseOf(Math.max(beforeMs, afterMs), coarse);
  return { beforeMs, afterMs, changeMs: afterMs - beforeMs, noiseMs };
}

interface RunFacts {
  result?: string;
  command?: string;
  estimated?: boolean;
}

const factsOf = ({ run, estimated }: Measures): RunFacts => ({
  result: textOf(run.span, "terraform.result"),
  command: textOf(run.span, "terraform.command"),
  estimated,
});

export function notesOf(before: RunFacts, after: RunFacts): string[] {
  const notes = Object.entries({ earlier: before, later: after })
    .filter(([, { result }]) => isBadResult(result))
    .map(([side]) => `The ${side} run did not succeed, so it may have done less.`);
  if (before.command !== after.command) notes.push("The two runs are of different commands.");
  if (before.estimated || after.estimated)
    notes.push("Times are estimates: a log has whole seconds, or is below trace level.");
  return notes;
}

/** Two runs are too few to infer it from. */
export function machineNote(sides: Sides, changeMs: number): string | undefined {
  const machine = measuredMachine(sides, changeMs);
  return machine && `${machineSentence(machine)} That accounts for ${roughly(Math.abs(machine.effectMs))}.`;
}

function compareRuns(earlier: RunTree | undefined, later: RunTree | undefined): RunDiff {
  const named = [later, earlier].find((run) => run && unitOf(run)) ?? later ?? earlier;
  const [name, unit] = [named?.span.name ?? "", named && unitOf(named)];
  const change = changeOf(earlier ? [earlier] : [], later ? [later] : []);
  if (!earlier || !later)
    return {
      name,
      unit,
      ...change,
      onlyIn: later ? "after" : "before",
      causes: [],
      findings: [],
      versions: [],
      notes: [],
    };
  const pair = { before: measure(earlier), after: measure(later) };
  const sides = sidesOf(pair.before, pair.after, change.noiseMs);
  const findings = compareFindings(pair, change);
  return {
    name,
    unit,
    ...change,
    ...compareProfiles(sides),
    findings: findings.map((each) => ({
      ...wordFinding(each, pair[each.in].durationMs),
      in: each.in,
      changeMs: each.changeMs,
    })),
    machine: machineNote(sides, change.changeMs),
    notes: notesOf(factsOf(pair.before), factsOf(pair.after)),
  };
}

/** A side that names no project, as a log does not, may be of any. */
function projectWarnings(before: RunTree[], after: RunTree[]): Phrase[] {
  const projectsOf = (runs: RunTree[]) => [
    ...new Set(runs.flatMap((run) => resourceText(run, "terraform.project") ?? [])),
  ];
  return projectsWarning(projectsOf(before), projectsOf(after));
}

export function projectsWarning(earlier: string[], later: string[]): Phrase[] {
  if (earlier.length === 0 || later.length === 0 || earlier.some((project) => later.includes(project))) return [];
  return [phrase`The two sides are different projects: ${some(earlier)} before, and ${some(later)} after.`];
}

export function compare(before: RunTree[], after: RunTree[], threshold?: Threshold): Diff {
  const change = changeOf(before, after);
  const { noiseMs } = change;
  const pairs = pairUp(before, after).map(([earlier, later]) => ({
    before: earlier,
    after: later,
    diff: compareRuns(earlier, later),
  }));
  const [earlierJob, laterJob] = [jobOf(before), jobOf(after)];
  const job = earlierJob && laterJob && compareJobs(earlierJob, laterJob, pairs, noiseMs);
  return {
    version: DIFF_VERSION,
    ...change,
    ...verdictOf(change, threshold),
    warnings: [
      ...projectWarnings(before, after),
      ...overlapWarnings([...before, ...after]).map((warning) => phrase`${warning}`),
    ],
    job,
    runs: sort(
      pairs.map(({ diff }) => diff),
      (run) => -Math.abs(run.jobEffectMs ?? 0),
      (run) => -Math.abs(run.changeMs),
    ),
  };
}
