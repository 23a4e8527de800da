import type { VersionChange } from "../diff/diff-types.ts";
import { areAlike } from "../diff/noise.ts";
import type { ProfileProvider, RunProfile } from "./profile-types.ts";
import { medianOf } from "./sides.ts";

/** A peak varies with when garbage is collected, and a small provider may end before it is sampled at its largest. */
const NOTABLE = { ratio: 1.5, bytes: 50 * 2 ** 20 };

export const peaksDiffer = (a: number, b: number): boolean =>
  Math.max(a, b) >= Math.max(Math.min(a, b) * NOTABLE.ratio, Math.min(a, b) + NOTABLE.bytes);

export const providerIn = (profile: RunProfile, name: string): ProfileProvider | undefined =>
  profile.providers.find((each) => each.name === name);

/** More resources, changes or aliases take more memory with any version. */
export function memoryChange(name: string, before: RunProfile[], after: RunProfile[]): VersionChange["memory"] {
  const both = (read: (profile: RunProfile) => number | undefined): [number, number] => [
    medianOf(before, read),
    medianOf(after, read),
  ];
  const [beforeBytes, afterBytes] = both((profile) => providerIn(profile, name)?.peakMemoryBytes);
  const isSameWork =
    areAlike(...both((profile) => profile.refreshed + profile.changed)) &&
    areAlike(...both((profile) => providerIn(profile, name)?.launches));
  const isKnown = beforeBytes > 0 && afterBytes > 0;
  return isKnown && isSameWork && peaksDiffer(beforeBytes, afterBytes) ? { beforeBytes, afterBytes } : undefined;
}
