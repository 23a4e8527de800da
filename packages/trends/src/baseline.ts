// One run against the runs of its series before it.
import type { Change, RunDiff, Threshold, Verdict } from "@tfwalk/report/diff-types";
import { compareDigests, counted, duration, judge, noiseOf, printable, type Sides } from "@tfwalk/report/explain";
import { max } from "d3-array";
import { spreadOf } from "./levels.ts";
import { changesAnything, levelOf, pacer, restMs, type Timed } from "./like-for-like.ts";
import { machineOf } from "./machine.ts";
import type { PastRun } from "./past-run.ts";
import { findSteps } from "./steps.ts";
import { USUAL_RUNS } from "./usual.ts";
import { workOf, workSentence } from "./work.ts";

/** A baseline is chosen from this many of the series' latest runs. */
export const LOOK_BACK_RUNS = 100;
export const LEAST_BASELINE_RUNS = 5;
/** A run this many spreads from the median is not there by chance. */
const SPREADS = 3;

/**
 * A pull request's own earlier runs have its slowness, and would make it usual. Those of others were never accepted,
 * so they count only where there is little else, as under Atlantis.
 */
export function membersFor(run: Pick<PastRun, "pullRequest">, earlier: PastRun[]): PastRun[] {
  const others = earlier.filter(({ pullRequest }) => pullRequest === undefined || pullRequest !== run.pullRequest);
  const merged = others.filter(({ pullRequest }) => pullRequest === undefined);
  return (merged.length >= LEAST_BASELINE_RUNS ? merged : others).slice(-USUAL_RUNS);
}

/** Each member as if it had made this run's changes. Where those have no usual time, they count as they took. */
function timedLike(run: PastRun, members: PastRun[]): { all: Timed[]; paced: boolean } {
  const paceOf = pacer(members);
  const changed = (each: PastRun) => each.digest?.changed ?? 0;
  // Many changes at once slow each other.
  const isComparable = members.filter((each) => changed(each) * 1.5 + 2 >= changed(run)).length >= 3;
  const pace = isComparable ? paceOf(run.digest) : undefined;
  const changesMs = (each: PastRun) => (pace ? (run.changesMs / pace) * (paceOf(each.digest) ?? 1) : run.changesMs);
  return { all: members.map((each) => ({ run: each, ms: restMs(each) + changesMs(each) })), paced: pace !== undefined };
}

/** How far from the median chance can take a run, as a share of it. The fewer the runs, the less sure that is. */
function reachOf(residuals: number[]): number {
  const farthest = max(residuals, Math.abs) ?? 0;
  return Math.min(spreadOf(residuals) * SPREADS, farthest * 1.5) * (1 + 3 / Math.max(1, residuals.length));
}

export interface Standing extends Change {
  verdict: Verdict;
  members: PastRun[];
  /** The series got slower, and the runs before it were left out. */
  stepped: boolean;
  /** The time of its changes was compared too. */
  paced: boolean;
}

/** `earlier` are the series' successful runs before this one, oldest first. It needs no digests. */
export function standingOf(run: PastRun, earlier: PastRun[]): Standing {
  const { all, paced } = timedLike(run, membersFor(run, earlier));
  const noiseAt = (ms: number) => noiseOf(ms, run.digest?.coarse ?? false);
  // A slowdown that has been merged is not the next pull request's.
  const step =
    findSteps(
      all.map(({ ms }) => ms),
      noiseAt,
    ).at(-1) ?? 0;
  const since = levelOf(all.slice(step)) > levelOf(all.slice(0, step)) ? step : 0;
  const timed = all.slice(since);
  const beforeMs = levelOf(timed);
  const residuals = [all.slice(0, since), timed].flatMap((level) => {
    const levelMs = levelOf(level) || 1;
    return level.map(({ ms }) => ms / levelMs - 1);
  });
  const changeMs = run.busyMs - beforeMs;
  const spreadMs = beforeMs * reachOf(residuals);
  const change = {
    beforeMs,
    afterMs: run.busyMs,
    changeMs,
    noiseMs: Math.max(noiseAt(beforeMs), Math.round(spreadMs)),
  };
  const verdict = all.length < LEAST_BASELINE_RUNS ? "unknown" : judge(change).verdict;
  return { ...change, verdict, members: timed.map((each) => each.run), stepped: since > 0, paced };
}

export interface Held extends Omit<RunDiff, "name" | "baseline">, ReturnType<typeof judge> {
  runs: number;
}

const PACED = "The median is what the earlier runs would have taken with this run's changes.";
const NOT_PACED =
  "Its changes are unlike those of the earlier runs, so the median includes them as they took, and only the rest is compared.";

function notesOn(run: PastRun, earlier: PastRun[], { members, stepped, paced, verdict }: Standing): string[] {
  const own = earlier.filter(({ pullRequest }) => pullRequest !== undefined && pullRequest === run.pullRequest).length;
  const ownNote = `The baseline leaves out ${counted(own, "earlier run")} of pull request ${printable(run.pullRequest ?? "")}.`;
  const isJudged = verdict !== "unknown";
  return [
    isJudged
      ? ""
      : `Too little history: a baseline takes ${LEAST_BASELINE_RUNS} earlier successful runs of the series, and there ${members.length === 1 ? "is 1" : `are ${members.length}`}.`,
    own > 0 ? ownNote : "",
    stepped ? `The series got slower ${counted(members.length, "run")} ago, so only those are the baseline.` : "",
    isJudged && run.changesMs > 0 ? (paced ? PACED : NOT_PACED) : "",
  ].filter(Boolean);
}

/** A run that did not succeed may have done less or waited for a timeout, so it is not judged. */
export function holdAgainst(run: PastRun, succeeded: boolean, earlier: PastRun[], threshold?: Threshold): Held {
  const standing = standingOf(run, earlier);
  const { members, stepped, paced, verdict, ...change } = standing;
  const notes = notesOn(run, earlier, standing);
  const held = { ...change, runs: members.length, causes: [], versions: [], findings: [], notes };
  if (!succeeded) notes.unshift("The run did not succeed, so it is not judged.");
  if (!succeeded || verdict === "unknown") {
    const limit = judge(change, threshold).threshold;
    return { ...held, verdict: "unknown", threshold: limit && { ...limit, exceeded: false } };
  }
  const before = members.flatMap((each) => each.digest ?? []);
  if (!run.digest || before.length === 0) return { ...held, ...judge(change, threshold) };

  const likeForLike = changesAnything([run, ...members]);
  const sides: Sides = { before, after: [run.digest], noiseMs: noiseOf(run.busyMs, run.digest.coarse), likeForLike };
  const inferred = verdict === "slower" ? machineOf(sides) : undefined;
  const machine = inferred && inferred.effectMs > 0 ? inferred : undefined;
  if (machine) {
    change.noiseMs += machine.effectMs;
    notes.push(
      `The machine was likely slower or busier: ${machine.evidence}. ${duration(machine.effectMs)} of the noise allows for that.`,
    );
  }
  const judged = judge(change, threshold);
  if (machine && judged.threshold)
    judged.threshold.exceeded &&= change.changeMs - machine.effectMs > judged.threshold.limitMs;
  const { causes, versions } = compareDigests(sides);
  const work = judged.verdict === "same" ? undefined : workOf(sides, causes, change.beforeMs, change.afterMs);
  if (work) notes.push(workSentence(work));
  return { ...held, ...change, ...judged, causes: judged.verdict === "same" ? [] : causes, versions };
}
