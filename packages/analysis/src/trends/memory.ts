// Providers whose memory changed with their version. That need not make a run slower, so it is looked for apart from steps.

import type { VersionChange } from "../diff/diff-types.ts";
import { compareVersions } from "../profile/compare-profiles.ts";
import type { RunProfile } from "../profile/index.ts";
import { peaksDiffer, providerIn } from "../profile/memory.ts";
import type { PastRun } from "./past-run.ts";

export interface MemoryStep extends VersionChange {
  sinceMs: number;
}

/** A profile may have to be made from a run's spans, so the runs are bisected, at most this many times. */
const MOST_BISECTIONS = 40;
const NEAR_RUNS = 3;

/** The earlier run may not have been sampled, while some between the two were. */
const mayHoldStep = (earlier: RunProfile | undefined, later: RunProfile): boolean =>
  later.providers.some(({ name, version, peakMemoryBytes }) => {
    const then = earlier && providerIn(earlier, name);
    if (!peakMemoryBytes || then?.version === version) return false;
    return !then?.peakMemoryBytes || peaksDiffer(then.peakMemoryBytes, peakMemoryBytes);
  });

/** Oldest first, as `runs` are. */
export async function findMemorySteps(
  runs: PastRun[],
  profilesOf: (runs: PastRun[]) => Promise<RunProfile[]>,
): Promise<MemoryStep[]> {
  const among = (from: number, to: number) => profilesOf(runs.slice(Math.max(0, from), to));
  let bisections = 0;
  async function between(from: number, to: number): Promise<MemoryStep[]> {
    const [later] = from < to ? await among(to, to + 1) : [];
    if (!later?.usage || !mayHoldStep((await among(from, from + 1))[0], later)) return [];
    if (to - from > 1) {
      if (bisections++ >= MOST_BISECTIONS) return [];
      const middle = Math.floor((from + to) / 2);
      const latest = await between(middle, to);
      return [...(await between(from, middle)), ...latest];
    }
    const [before, after] = [await among(to - NEAR_RUNS, to), await among(to, to + NEAR_RUNS)];
    const versions = before.length > 0 ? compareVersions({ before, after, noiseMs: 0 }) : [];
    return versions.flatMap((each) => (each.memory ? { ...each, sinceMs: runs[to]?.startedAtMs ?? 0 } : []));
  }
  return between(0, runs.length - 1);
}
