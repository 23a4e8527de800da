// Whose runs say what is usual. A branch's own runs have its slowness, and those of other branches were never accepted.

import { group } from "d3-array";
import { type PastRun, USUAL_RUNS } from "./past-run.ts";

export const LEAST_BASELINE_RUNS = 5;
/** Of the default branch, and again of other branches: how many of a series' latest runs a baseline is chosen from. */
export const LOOK_BACK_RUNS = 100;

export type Branch = Pick<PastRun, "branch" | "pullRequest">;

const hasNoBranch = ({ branch, pullRequest }: Branch): boolean => branch === undefined && pullRequest === undefined;

const isSameBranch = (a: Branch, b: Branch): boolean =>
  (a.branch !== undefined && a.branch === b.branch) || (a.pullRequest !== undefined && a.pullRequest === b.pullRequest);

/**
 * The default branch's runs, and those with no branch. Nothing if only other branches' runs are left to go by: a few
 * old logs that were traced once must not stand for the default branch for ever.
 */
function mainline(runs: PastRun[]): PastRun[] | undefined {
  const accepted = runs.filter((run) => !isOfOtherBranch(run));
  const isKnown =
    standForDefaultBranch(accepted) ||
    accepted.length === runs.length ||
    runs.slice(-LOOK_BACK_RUNS).filter(hasNoBranch).length >= LEAST_BASELINE_RUNS;
  return isKnown ? accepted : undefined;
}

/** One plan by hand on the default branch must not turn off a gate whose runs are all of pull requests. */
export const standForDefaultBranch = (accepted: Pick<PastRun, "onDefaultBranch">[]): boolean =>
  accepted.length >= LEAST_BASELINE_RUNS && accepted.some((run) => run.onDefaultBranch);

export interface Members {
  members: PastRun[];
  /** Too few earlier runs are known to be of the default branch. */
  ofOtherBranches: boolean;
}

/** Of the series' earlier runs, oldest first, those that a run of this branch is compared with. */
export function membersFor(own: Branch, earlier: PastRun[]): Members {
  const others = earlier.filter((run) => run.onDefaultBranch || !isSameBranch(run, own));
  const accepted = mainline(others);
  if (accepted) return { members: accepted.slice(-USUAL_RUNS), ofOtherBranches: false };
  // One pull request that is pushed often must not outvote the rest.
  const byPullRequest = group(others, (run) => run.pullRequest ?? run);
  const counting = new Set([...byPullRequest.values()].flatMap((runs) => runs.slice(-LEAST_BASELINE_RUNS)));
  return { members: others.filter((run) => counting.has(run)).slice(-USUAL_RUNS), ofOtherBranches: true };
}

/** The runs that a trend is drawn from: the default branch's, or all if it has too few, as where only pull requests plan. */
export function trendRuns(runs: PastRun[]): PastRun[] {
  const accepted = mainline(runs) ?? [];
  return accepted.length >= LEAST_BASELINE_RUNS ? accepted : runs;
}

export const isOfOtherBranch = (run: PastRun): boolean => !run.onDefaultBranch && !hasNoBranch(run);

/** The one branch, other than the default, that all of `later` are of and most of `earlier` are not. */
export function soleBranch(earlier: PastRun[], later: PastRun[]): Branch | undefined {
  const [first] = later;
  if (!first || !later.every((run) => isOfOtherBranch(run) && isSameBranch(run, first))) return undefined;
  const isSeriesOwn = earlier.filter((run) => isSameBranch(run, first)).length * 2 > earlier.length;
  const shared = (name: keyof Branch) => (later.every((run) => run[name] === first[name]) ? first[name] : undefined);
  // Such a series is all of one branch, which may be a default branch that nothing names, or the head of every pull request.
  const mayBeUsual = first.pullRequest === undefined ? first.onDefaultBranch === undefined : !shared("pullRequest");
  if (isSeriesOwn && mayBeUsual) return undefined;
  return { branch: shared("branch"), pullRequest: shared("pullRequest") };
}
