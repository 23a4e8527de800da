// One series: which of its runs count, its steps, and their causes.

import { pairs } from "d3-array";
import { noiseOf } from "../diff/noise.ts";
import type { RunProfile } from "../profile/index.ts";
import { medianOf } from "../profile/sides.ts";
import { isOfOtherBranch, trendRuns } from "./branches.ts";
import { type ChangeFacts, explain, type LevelShift, runsNear } from "./changes.ts";
import { changesAnything, levelOf, likeForLike, paceMatters, type Timed } from "./like-for-like.ts";
import { findMemorySteps, type MemoryStep } from "./memory.ts";
import type { PastRun } from "./past-run.ts";
import { findSteps, LEAST_RUNS } from "./steps.ts";

export type ProfilesOf = (ids: string[]) => Promise<Map<string, RunProfile>>;

/** The runs that are asked about. Those before them are still what a change is measured from. */
export interface Period {
  sinceMs?: number;
  /** Only the latest so many. */
  limit?: number;
}

/** A step in the plain times of applies that lies in their changes, and is none once like is compared with like. */
export interface OtherWork {
  sinceMs: number;
  beforeMs: number;
  afterMs: number;
  /** How many resources they change. */
  changedBefore: number;
  changedAfter: number;
}

export interface TrendFacts {
  /** Those of the period that count, oldest first. */
  runs: PastRun[];
  /** How many of the period were left out for their branch. */
  leftOut: number;
  /** `too_few`: the default branch has too few, so `runs` are of any. `none`: it has none in the period to judge by. */
  defaultRuns?: "too_few" | "none";
  /** How many runs steps were looked for in. */
  searched: number;
  changes: ChangeFacts[];
  otherWork?: OtherWork;
  memorySteps?: MemoryStep[];
}

/** Steps are looked for in this many of a series' latest runs. Comparing applies takes the profile of each. */
const MOST_RUNS = 10_000;
const MOST_APPLIES = 1000;

function levelShiftsOf(timed: Timed[], likeForLike: boolean): LevelShift[] {
  const edges = findSteps(
    timed.map(({ ms }) => ms),
    (ms) => noiseOf(ms, false),
  );
  if (edges.length === 0) return [];
  const levels = pairs([0, ...edges, timed.length], (from, to) => timed.slice(from, to));
  const latestMs = levelOf(levels.at(-1) ?? []);
  return pairs(levels, (before, after) => ({ before, after, latestMs, likeForLike }));
}

const asTheyRan = (runs: PastRun[]): Timed[] => runs.map((run) => ({ run, ms: run.busyMs }));
const beganMs = ({ after }: LevelShift): number => after[0]?.run.startedAtMs ?? 0;

function isAmong({ before, after }: LevelShift, changes: ChangeFacts[]): boolean {
  const ids = new Set([...before.slice(-3), ...after.slice(0, 4)].map(({ run }) => run.id));
  return changes.some(({ change, isLoad }) => !isLoad && ids.has(change.firstRun.id));
}

function otherWorkOf(step: LevelShift): OtherWork | undefined {
  const { before, after } = step;
  const changed = (side: Timed[]) => medianOf(side, ({ run }) => run.profile?.changed);
  const changesMs = (side: Timed[]) => medianOf(side, ({ run }) => run.changesMs);
  const [beforeMs, afterMs] = [levelOf(before), levelOf(after)];
  if ((changesMs(after) - changesMs(before)) / (afterMs - beforeMs) < 0.5) return undefined;
  return { sinceMs: beganMs(step), beforeMs, afterMs, changedBefore: changed(before), changedAfter: changed(after) };
}

/** Only the profiles that are needed are asked for. */
async function changesSince(fromMs: number, runs: PastRun[], profilesOf: ProfilesOf) {
  const applies = changesAnything(runs);
  const searched = runs.slice(applies ? -MOST_APPLIES : -MOST_RUNS).map((run) => ({ ...run }));
  async function addProfiles(wanted: PastRun[]): Promise<void> {
    const lacking = wanted.filter((run) => !run.profile);
    const profiles = lacking.length > 0 ? await profilesOf([...new Set(lacking.map(({ id }) => id))]) : undefined;
    for (const run of lacking) run.profile = profiles?.get(run.id);
  }
  const isAsked = (step: LevelShift) => beganMs(step) >= fromMs;
  if (applies && searched.length >= LEAST_RUNS && paceMatters(searched)) await addProfiles(searched);
  const steps = levelShiftsOf(applies ? likeForLike(searched) : asTheyRan(searched), applies).filter(isAsked);
  await addProfiles(steps.flatMap(runsNear).flat());
  const changes = steps.flatMap((step) => explain(step) ?? []);
  const plain = applies ? levelShiftsOf(asTheyRan(searched), false).findLast(isAsked) : undefined;
  const other = plain && !isAmong(plain, changes) ? plain : undefined;
  if (other) await addProfiles(runsNear(other).flat());
  const first = searched.findIndex(({ startedAtMs }) => startedAtMs >= fromMs);
  const memorySteps = await findMemorySteps(searched.slice(Math.max(0, first - 1)), async (wanted) => {
    await addProfiles(wanted);
    return wanted.flatMap(({ profile }) => profile ?? []);
  });
  return { searched: searched.length, changes, otherWork: other && otherWorkOf(other), memorySteps };
}

/** `all` are the series' successful runs, oldest first. */
export async function findTrend(all: PastRun[], profilesOf: ProfilesOf, period: Period = {}): Promise<TrendFacts> {
  const { sinceMs = Number.NEGATIVE_INFINITY, limit = all.length } = period;
  const inPeriod = (runs: PastRun[]) => runs.filter(({ startedAtMs }) => startedAtMs >= sinceMs);
  const counting = trendRuns(all);
  const runs = inPeriod(counting).slice(-limit);
  const [first] = runs;
  if (!first) return { runs: inPeriod(all).slice(-limit), leftOut: 0, defaultRuns: "none", searched: 0, changes: [] };
  const branches = new Set(runs.map(({ branch, pullRequest }) => pullRequest ?? branch));
  return {
    runs,
    leftOut: inPeriod(all).length - inPeriod(counting).length,
    defaultRuns: branches.size > 1 && runs.some(isOfOtherBranch) ? "too_few" : undefined,
    ...(await changesSince(first.startedAtMs, counting, profilesOf)),
  };
}
