// Whether each run that is stored was usual for its series. `tfwalk diff --baseline` must give the same verdict.

import { baselineOf, needsProfiles } from "@tfwalk/analysis/trends/baseline";
import { LEAST_BASELINE_RUNS, LOOK_BACK_RUNS, membersFor } from "@tfwalk/analysis/trends/branches";
import type { ComparedRun } from "@tfwalk/present/summary";
import { loadProfiler, type Recording } from "@tfwalk/store/history/record";

/** By then Terraform has started, and mostly waits. */
const PRELOAD_AFTER_MS = 1500;
/** Profiles are made at the end of a run only from this many bytes of stored spans, so that its exit is not held up. */
const MAX_PROFILED_BYTES = 128 * 1024;

/** `coarse`: its log has whole-second stamps. Nothing for a run that is not comparable, has no project, or has too little history. */
export async function compared(history: Recording, runId: string, coarse: boolean): Promise<ComparedRun | undefined> {
  const [run] = await history.findRuns(runId);
  if (run.project === undefined || !run.comparable) return undefined;
  const earlier = await history.latestOfSeries(run, { beforeMs: run.startedAtMs, own: run, limit: LOOK_BACK_RUNS });
  const { members } = membersFor(run, earlier);
  if (members.length < LEAST_BASELINE_RUNS) return undefined;
  const ids = needsProfiles(run, members) ? [run, ...members.toReversed()].map(({ id }) => id) : [];
  const profiles = ids.length > 0 ? await history.profilesWithin(ids, MAX_PROFILED_BYTES) : new Map();
  if (!profiles) return { run };
  const profiled = <Run extends { id: string }>(each: Run) => ({ ...each, profile: profiles.get(each.id) });
  const baseline = baselineOf(profiled(run), earlier.map(profiled), coarse);
  return baseline.verdict === "unknown" ? undefined : { run, baseline };
}

/** The code that compares an apply's changes takes 0.1 s to load, which is better spent while Terraform works. */
export const preloadComparison = (): void =>
  void setTimeout(() => loadProfiler().catch(() => {}), PRELOAD_AFTER_MS).unref();
