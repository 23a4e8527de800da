import { group, sort } from "d3-array";
import { type Measures, measure } from "../measure/measures.ts";
import { coveredUs, subtract, toMs } from "../run/intervals.ts";
import { isBadResult, type RunTree, stepsOf } from "../run/run-tree.ts";
import { textOf } from "../run/span-tree.ts";
import { findCauses } from "./causes.ts";
import { type Change, DIFF_VERSION, type Diff, type RunDiff, type Threshold } from "./diff-types.ts";
import { causesAmong, compareFindings } from "./findings.ts";
import { findVersionChanges } from "./versions.ts";

const NOISE_MS = 500;
const COARSE_NOISE_MS = 2000;
const NOISE_SHARE = 0.02;

/** Runs that overlap, as Terragrunt's do, count once. How long a person took to answer is no regression. */
function busyMs(runs: RunTree[]): number {
  const prompts = (run: RunTree) => stepsOf(run, "approval", "variable_prompt");
  return toMs(coveredUs(runs.flatMap((run) => subtract([run.span], prompts(run)))));
}

function changeOf(before: RunTree[], after: RunTree[]): Change {
  const [beforeMs, afterMs] = [busyMs(before), busyMs(after)];
  const leastMs = [...before, ...after].some((run) => run.coarse) ? COARSE_NOISE_MS : NOISE_MS;
  const noiseMs = Math.max(leastMs, Math.round(Math.max(beforeMs, afterMs) * NOISE_SHARE));
  return { beforeMs, afterMs, changeMs: afterMs - beforeMs, noiseMs };
}

/** Runs of the same command and unit pair up in order. Two lone runs are a pair whatever they are. */
function pairUp(before: RunTree[], after: RunTree[]): [RunTree | undefined, RunTree | undefined][] {
  if (before.length === 1 && after.length === 1) return [[before[0], after[0]]];
  const keyOf = ({ span }: RunTree) =>
    JSON.stringify([textOf(span, "terraform.unit"), textOf(span, "terraform.command")]);
  const unpaired = group(before, keyOf);
  const pairs = after.map((run): [RunTree | undefined, RunTree] => [unpaired.get(keyOf(run))?.shift(), run]);
  return [...pairs, ...[...unpaired.values()].flat().map((run): [RunTree, undefined] => [run, undefined])];
}

function notesOf(before: Measures, after: Measures): string[] {
  const notes = Object.entries({ earlier: before, later: after })
    .filter(([, { run }]) => isBadResult(textOf(run.span, "terraform.result")))
    .map(([side]) => `The ${side} run did not succeed, so it may have done less.`);
  const commandOf = ({ run }: Measures) => textOf(run.span, "terraform.command");
  if (commandOf(before) !== commandOf(after)) notes.push("The two runs are of different commands.");
  if (before.estimated || after.estimated)
    notes.push("Times are estimates: a log has whole seconds, or is below trace level.");
  return notes;
}

function compareRuns(earlier: RunTree | undefined, later: RunTree | undefined): RunDiff {
  const name = (later ?? earlier)?.span.name ?? "";
  const change = changeOf(earlier ? [earlier] : [], later ? [later] : []);
  if (!earlier || !later)
    return { name, ...change, onlyIn: later ? "after" : "before", causes: [], findings: [], versions: [], notes: [] };
  const pair = { before: measure(earlier), after: measure(later), noiseMs: change.noiseMs };
  const findings = compareFindings(pair, change.changeMs);
  return {
    name,
    ...change,
    causes: findCauses(pair, causesAmong(findings)),
    findings,
    versions: findVersionChanges(pair),
    notes: notesOf(pair.before, pair.after),
  };
}

export function compare(before: RunTree[], after: RunTree[], threshold?: Threshold): Diff {
  const change = changeOf(before, after);
  const { beforeMs, changeMs, noiseMs } = change;
  const verdict = Math.abs(changeMs) < noiseMs ? "same" : changeMs > 0 ? "slower" : "faster";
  const limitMs = threshold && Math.round("ms" in threshold ? threshold.ms : (beforeMs * threshold.percent) / 100);
  const runs = pairUp(before, after).map(([earlier, later]) => compareRuns(earlier, later));
  return {
    version: DIFF_VERSION,
    ...change,
    verdict,
    threshold: limitMs === undefined ? undefined : { limitMs, exceeded: verdict === "slower" && changeMs > limitMs },
    runs: sort(runs, (run) => -Math.abs(run.changeMs)),
  };
}
