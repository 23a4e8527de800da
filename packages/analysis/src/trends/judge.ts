// One run against its baseline and a threshold, with the causes of a difference.

import type { Diff, RunDiff, Threshold } from "../diff/diff-types.ts";
import { noiseOf, verdictOf } from "../diff/noise.ts";
import { compareProfiles } from "../profile/compare-profiles.ts";
import type { Sides } from "../profile/sides.ts";
import { isBadResult } from "../run/index.ts";
import { type Baseline, baselineOf } from "./baseline.ts";
import { changesAnything } from "./like-for-like.ts";
import { type Machine, machineOf } from "./machine.ts";
import type { PastRun, SeriesLabels } from "./past-run.ts";
import { type Work, workOf } from "./work.ts";

export interface NamedRun extends PastRun, SeriesLabels {
  result: string;
  comparable?: boolean;
}

export type Doubt = NonNullable<Baseline["doubt"]> | "failed" | "flawed_log";

export interface Judgement extends Omit<Baseline, "doubt">, Pick<RunDiff, "causes" | "versions"> {
  doubt?: Doubt;
  threshold?: Diff["threshold"];
  /** The time that this likely cost does not count against the threshold. */
  machine?: Machine;
  work?: Work;
}

/** A run that did not succeed may have done less or waited for a timeout. In a shared log its end may be another's. */
function flawOf({ result, comparable }: NamedRun): Doubt | undefined {
  if (isBadResult(result)) return "failed";
  return comparable === false ? "flawed_log" : undefined;
}

/** `earlier` are the series' successful runs before this one, oldest first. */
export function judge(run: NamedRun, earlier: PastRun[], limit?: Threshold): Judgement {
  const baseline = baselineOf(run, earlier);
  const doubt = flawOf(run) ?? baseline.doubt;
  const { threshold } = verdictOf(baseline, limit);
  const plain = { ...baseline, threshold, causes: [], versions: [] };
  if (doubt) return { ...plain, verdict: "unknown", doubt, threshold: threshold && { ...threshold, exceeded: false } };
  const { members, verdict, beforeMs, afterMs, changeMs, noiseMs } = baseline;
  const before = members.flatMap((each) => each.profile ?? []);
  if (!run.profile || before.length === 0) return plain;

  const likeForLike = changesAnything([run, ...members]);
  const sides: Sides = { before, after: [run.profile], noiseMs: noiseOf(run.busyMs, run.profile.coarse), likeForLike };
  const { causes, versions } = compareProfiles(sides);
  if (verdict === "same") return { ...plain, versions };
  const explained = { ...plain, causes, versions, work: workOf(sides, causes, beforeMs, afterMs) };
  const machine = verdict === "slower" ? machineOf(sides, changeMs) : undefined;
  if (!machine || machine.effectMs <= 0) return explained;
  const rest = { beforeMs, afterMs, changeMs: changeMs - machine.effectMs, noiseMs };
  return { ...explained, machine, threshold: verdictOf(rest, limit).threshold };
}
