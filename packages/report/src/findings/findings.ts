import { isDeepStrictEqual } from "node:util";
import { sort } from "d3-array";
import type { Measures } from "../measure/measures.ts";
import type { Finding } from "../report-types.ts";
import { findBareWalks, findProviderInit, findRetries, findSlowPhases } from "./overheads.ts";
import { type adviseParallelism, findOwnWork, findQueueing } from "./slots.ts";
import { findSlowWork } from "./slow-work.ts";
import { findTrouble } from "./trouble.ts";

const MIN_SHARE = 0.05;
const MIN_STAKE_MS = 200;
/** Between whole-second stamps, one second may be no time at all. */
const MIN_COARSE_STAKE_MS = 1500;

/** Ranked by the wall time at stake. What is too small to matter, or to measure, is left out. */
export function findAll(measures: Measures, advice: ReturnType<typeof adviseParallelism>): Finding[] {
  const { run, durationMs, wallTimeMs } = measures;
  // A long wait for a person must not hide what the machine did.
  const busyMs = durationMs - wallTimeMs.approval;
  const enoughMs = Math.max(busyMs * MIN_SHARE, run.coarse ? MIN_COARSE_STAKE_MS : MIN_STAKE_MS);
  const slow = [
    ...findSlowWork(measures),
    ...findQueueing(measures, advice),
    ...findOwnWork(run),
    ...findRetries(measures),
    ...findProviderInit(measures),
    ...findSlowPhases(measures),
    ...findBareWalks(measures),
  ].filter((finding) => finding.stakeMs >= enoughMs);
  const trouble = findTrouble(measures);
  const isNews = ({ kind, span }: Finding) =>
    kind !== "slow_resource" || !trouble.some((each) => isDeepStrictEqual(each.span, span));
  return [...trouble, ...sort(slow.filter(isNews), (finding) => -finding.stakeMs)];
}
