// Whether runs took longer because the machine was busy or small. Wrapped runs measure that; from logs it is inferred.

import { median, mode, sort, sum } from "d3-array";
import { areAlike } from "../diff/noise.ts";
import { compareVersions } from "../profile/compare-profiles.ts";
import type { ProfileUsage, RunProfile } from "../profile/profile-types.ts";
import { medianOf, type Sides } from "../profile/sides.ts";

/** Work that waits for nothing but the processor, and that unrelated code does. */
const LOCAL_PARTS = ["startup", "graphBuild", "providerInit", "validate", "planRender", "other"] as const;
const LEAST_PARTS = 3;
const MEASURABLE_MS = 3;
const NOTABLE = 1.25;
/** Of a resource's time, at most this is taken to be computing. The rest is waiting. */
const COMPUTING_MS = 50;

/**
 * How many times as long at least three of Terraform's local tasks took on the later side, or else 1.
 * A change of code or of a service slows one of them; a busy or smaller machine slows all.
 */
function factorOf({ before, after }: Sides): number {
  const ratioOf = (read: (profile: RunProfile) => number | undefined) => {
    const [earlier, later] = [medianOf(before, read), medianOf(after, read)];
    return Math.min(earlier, later) >= MEASURABLE_MS ? later / earlier : [];
  };
  const ratios = LOCAL_PARTS.flatMap((part) => ratioOf((profile) => profile.partsMs[part]));
  const sizeOf = (profiles: RunProfile[]) => medianOf(profiles, (profile) => profile.refreshed);
  if (!areAlike(sizeOf(before), sizeOf(after))) return 1;
  const ranked = sort(ratios);
  const [slowed = 1, quickened = 1] = [ranked.at(-LEAST_PARTS), ranked.at(LEAST_PARTS - 1)];
  return slowed >= NOTABLE ? slowed : quickened <= 1 / NOTABLE ? quickened : 1;
}

function computingMs({ partsMs, refreshed, changed }: RunProfile): number {
  const inWalks = Math.min((partsMs.refresh ?? 0) + (partsMs.changes ?? 0), (refreshed + changed) * COMPUTING_MS);
  return inWalks + sum([...LOCAL_PARTS, "evaluation"] as const, (part) => partsMs[part]);
}

/** The medians of one side. */
type Measured = Omit<ProfileUsage, "peakMemoryBytes">;

export interface Machine {
  /** The change in wall time that it would bring about. */
  effectMs: number;
  /** How many times as long Terraform's own small tasks took. */
  factor: number;
  /** The runs' usage, and which of its figures show the change. Without it, the machine is inferred from `factor`. */
  measured?: { before: Measured; after: Measured; signs: ("cores" | "starvedMs" | "cpuMs")[] };
}

/** Where most of the runs were sampled. */
function usageIn(profiles: RunProfile[]): Measured | undefined {
  const all = profiles.flatMap(({ usage }) => usage ?? []);
  if (all.length * 2 <= profiles.length) return undefined;
  const cores = mode(all, (usage) => usage.cores);
  return {
    cores,
    quota: all.some((usage) => usage.cores === cores && usage.quota),
    cpuMs: medianOf(all, (usage) => usage.cpuMs),
    boundMs: medianOf(all, (usage) => usage.boundMs),
    starvedMs: median(all, (usage) => usage.starvedMs),
  };
}

/** What the later side lost to its machine. More processor time is more work, unless all of Terraform's tasks slowed. */
function lossOf(sides: Sides, before: Measured, after: Measured) {
  const cpuRatio = (after.cpuMs + 1) / (before.cpuMs + 1);
  const factor = cpuRatio >= NOTABLE && compareVersions(sides).length === 0 ? Math.min(cpuRatio, factorOf(sides)) : 1;
  const [slowing, oldWork] = [Math.max(1, factor), Math.min(1, 1 / cpuRatio)];
  const queuedMs = (after.starvedMs ?? 0) * oldWork - (before.starvedMs ?? Number.POSITIVE_INFINITY);
  const lostMs = {
    // Go starts no more threads than it has cores, so fewer cores need not show as a queue.
    cores: Math.max(0, after.boundMs * oldWork * (1 - after.cores / before.cores)),
    starvedMs: cpuRatio < NOTABLE * slowing || after.cores < before.cores ? Math.max(0, queuedMs) : 0,
    cpuMs: (slowing - 1) * Math.min(before.cpuMs, medianOf(sides.before, computingMs)),
  };
  return {
    ms: Math.max(lostMs.cores, lostMs.starvedMs) + lostMs.cpuMs,
    signs: (["cores", "starvedMs", "cpuMs"] as const).filter((sign) => lostMs[sign] >= sides.noiseMs),
  };
}

/** How much of a change in wall time the runs' usage puts down to the machine, if any. */
export function measuredMachine(sides: Sides, changeMs: number): Machine | undefined {
  const [before, after] = [usageIn(sides.before), usageIn(sides.after)];
  if (!before || !after || Math.abs(changeMs) < sides.noiseMs) return undefined;
  const { ms, signs } =
    changeMs > 0
      ? lossOf(sides, before, after)
      : lossOf({ ...sides, before: sides.after, after: sides.before }, after, before);
  if (signs.length === 0) return undefined;
  const effectMs = Math.sign(changeMs) * Math.round(Math.min(ms, Math.abs(changeMs)));
  return { effectMs, factor: factorOf(sides), measured: { before, after, signs } };
}

export function machineOf(sides: Sides, changeMs: number): Machine | undefined {
  const measured = measuredMachine(sides, changeMs);
  // Only the queue for a core shows other work on the machine.
  if (measured || [sides.before, sides.after].every((side) => usageIn(side)?.starvedMs !== undefined)) return measured;
  const factor = factorOf(sides);
  if (factor === 1) return undefined;
  return { effectMs: Math.round((factor - 1) * medianOf(sides.before, computingMs)), factor };
}
