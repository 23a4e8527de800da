// One step of a series, explained from the runs on each side of it.

import { areAlike, noiseOf } from "../diff/noise.ts";
import { compareProfiles } from "../profile/compare-profiles.ts";
import { medianOf, type Sides } from "../profile/sides.ts";
import { soleBranch } from "./branches.ts";
import { middle } from "./levels.ts";
import { levelOf, restMs, type Timed } from "./like-for-like.ts";
import { type Machine, machineOf } from "./machine.ts";
import type { PastRun } from "./past-run.ts";
import type { TrendChange } from "./trend-types.ts";
import { workOf } from "./work.ts";

/** The runs on each side from which causes are drawn. */
const NEAR_RUNS = 12;
/** A machine that has been slow for less time is only busy. */
const MACHINE_LASTS_MS = 24 * 3_600_000;

export interface LevelShift {
  before: Timed[];
  after: Timed[];
  /** What the series has been since its last step. */
  latestMs: number;
  likeForLike: boolean;
}

export interface ChangeFacts {
  change: Omit<TrendChange, "text" | "reasons">;
  /** The series is still at its later level. */
  isCurrent: boolean;
  /** The commit that came with it, or else the one that the runs on both sides share. */
  newCommit?: string;
  sameCommit?: string;
  /** Both sides have profiles, so causes could be looked for. */
  hasProfiles: boolean;
  /** Where the machine accounts for most of it. */
  machine?: Machine;
  /** That has not lasted, so the step says nothing of the project. */
  isLoad: boolean;
}

export const runsNear = ({ before, after }: LevelShift): [PastRun[], PastRun[]] => [
  before.slice(-NEAR_RUNS).map(({ run }) => run),
  after.slice(0, NEAR_RUNS).map(({ run }) => run),
];

/** Many changes at once slow each other, so a step that came with more of them must also show outside them. */
function isLargerChange({ before, after, likeForLike }: LevelShift, changeMs: number): boolean {
  const changedIn = (side: Timed[]) => medianOf(side, ({ run }) => run.profile?.changed);
  const restIn = (side: Timed[]) => middle(side.map(({ run }) => restMs(run)));
  const ratio = (changedIn(after) + 1) / (changedIn(before) + 1);
  const cameWithIt =
    Math.sign(Math.log(ratio)) === Math.sign(changeMs) &&
    !areAlike(Math.sqrt(ratio), 1) &&
    Math.abs(changedIn(after) - changedIn(before)) > 2;
  return likeForLike && cameWithIt && (restIn(after) - restIn(before)) / changeMs < 0.5;
}

/** Nothing where the step is noise, or only larger changes. */
export function explain(step: LevelShift): ChangeFacts | undefined {
  const { before, after, latestMs, likeForLike } = step;
  const [beforeMs, afterMs] = [levelOf(before), levelOf(after)];
  const changeMs = afterMs - beforeMs;
  if (isLargerChange(step, changeMs)) return undefined;
  const [earlier, later] = runsNear(step);
  const { id, startedAtMs, commit } = later[0] as PastRun;
  const profilesOf = (runs: PastRun[]) => runs.flatMap((run) => run.profile ?? []);
  const coarse = profilesOf([...earlier, ...later]).some((profile) => profile.coarse);
  const noiseMs = noiseOf(Math.max(beforeMs, afterMs), coarse);
  if (Math.abs(changeMs) < noiseMs) return undefined;
  const sides: Sides = { before: profilesOf(earlier), after: profilesOf(later), noiseMs, likeForLike };
  const hasProfiles = sides.before.length > 0 && sides.after.length > 0;
  const { causes, versions } = hasProfiles ? compareProfiles(sides) : { causes: [], versions: [] };
  const found = hasProfiles ? machineOf(sides, changeMs) : undefined;
  const machine =
    found && (found.measured || versions.length === 0) && found.effectMs / changeMs >= 0.5 ? found : undefined;
  const since = after.map(({ run }) => run);
  return {
    change: {
      direction: changeMs > 0 ? "slower" : "faster",
      firstRun: { id, startedAt: new Date(startedAtMs).toISOString(), commit },
      beforeMs,
      afterMs,
      runsBefore: before.length,
      runsAfter: after.length,
      holds: (latestMs - beforeMs) / changeMs > 0.5,
      likeForLike: likeForLike || undefined,
      ...soleBranch(earlier, since),
      work: hasProfiles ? workOf(sides, causes, beforeMs, afterMs) : undefined,
      causes,
      versions,
    },
    isCurrent: latestMs === afterMs,
    newCommit: commit === earlier.at(-1)?.commit ? undefined : commit,
    sameCommit: [...earlier.slice(-3), ...later.slice(0, 3)].every((run) => run.commit === commit) ? commit : undefined,
    hasProfiles,
    machine,
    isLoad: machine !== undefined && (since.at(-1)?.startedAtMs ?? 0) - startedAtMs < MACHINE_LASTS_MS,
  };
}
