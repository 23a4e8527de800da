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
/** A run that was not sampled, such as one from a saved log, is stood in for by the latest of this many before it that was. */
const STAND_INS = 5;

/** Either may be unknown, while some run between the two was sampled. */
function mayHoldStep(earlier: RunProfile | undefined, later: RunProfile | undefined): boolean {
  if (!later) return earlier !== undefined;
  return later.providers.some(({ name, version, peakMemoryBytes }) => {
    const then = earlier && providerIn(earlier, name);
    if (!peakMemoryBytes || then?.version === version) return false;
    return !then?.peakMemoryBytes || peaksDiffer(then.peakMemoryBytes, peakMemoryBytes);
  });
}

/** Oldest first, as `runs` are. */
export async function findMemorySteps(
  runs: PastRun[],
  profilesOf: (runs: PastRun[]) => Promise<RunProfile[]>,
): Promise<MemoryStep[]> {
  const among = async (from: number, to: number) =>
    (await profilesOf(runs.slice(Math.max(0, from), to))).filter(({ usage }) => usage);
  const latestAt = async (at: number) => (await among(at, at + 1))[0] ?? (await among(at - STAND_INS, at)).at(-1);
  let bisections = 0;
  async function between(from: number, to: number): Promise<MemoryStep[]> {
    if (from >= to) return [];
    const later = await latestAt(to);
    if (!mayHoldStep(await latestAt(from), later)) return [];
    if (to - from > 1) {
      if (bisections++ >= MOST_BISECTIONS) return [];
      const middle = Math.floor((from + to) / 2);
      const latest = await between(middle, to);
      return [...(await between(from, middle)), ...latest];
    }
    const before = (await among(from - STAND_INS, to)).slice(-NEAR_RUNS);
    const after = await among(to, to + NEAR_RUNS);
    const versions = later && before.length > 0 ? compareVersions({ before, after, noiseMs: 0 }) : [];
    return versions.flatMap((each) => (each.memory ? { ...each, sinceMs: runs[to]?.startedAtMs ?? 0 } : []));
  }
  return between(0, runs.length - 1);
}
