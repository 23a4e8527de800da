// A long pause between a job's runs.
import type { JobEvidence } from "../../job/evidence.ts";
import type { Pause } from "../../job/path.ts";
import { lengthOf, toMs } from "../../run/intervals.ts";
import { type RunTree, unitOf } from "../../run/run-tree.ts";
import { listOf, numberOf } from "../../run/span-tree.ts";
import { advise, defineRule } from "../rule.ts";
import { namesOf } from "../shared/names.ts";

export const SHORTEST_PAUSE_MS = 1000;

export const isCoarse = ({ job }: JobEvidence): boolean => job.runs.some((run) => run.coarse);

export const isLongPause = (evidence: JobEvidence, pause: Pause): boolean =>
  toMs(lengthOf(pause)) >= Math.max(evidence.enoughMs, SHORTEST_PAUSE_MS * (isCoarse(evidence) ? 2 : 1));

/** The runs on each side of it, by their numbers. */
export const runsAround = ({ reportOf }: JobEvidence, { follows, precedes }: Pause) => ({
  follows: follows && reportOf(follows).number,
  precedes: precedes && reportOf(precedes).number,
});

/** The Terragrunt hooks that began after the run before a pause, or before the run after it. */
function hooksIn({ job }: JobEvidence, { follows, precedes, startUs, endUs }: Pause) {
  // With whole-second stamps, several runs of a unit can end at the pause's start.
  const endsThere = (run: RunTree) =>
    run === follows ||
    (follows && unitOf(run) === unitOf(follows) && run.span.endUs >= startUs && run.span.endUs < endUs);
  const names = new Set([
    ...job.runs.filter(endsThere).flatMap(({ span }) => listOf(span, "terraform.hooks.after")),
    ...(precedes ? listOf(precedes.span, "terraform.hooks.before") : []),
  ]);
  return names.size > 0 ? namesOf(names) : undefined;
}

export const outsideRuns = defineRule({
  id: "outside_runs",
  kind: "outside_runs",
  find(evidence: JobEvidence) {
    const { job, path } = evidence;
    const mayBeTyped = job.id === undefined && job.runs.every((run) => !run.job && unitOf(run) === undefined);
    return path.pauses
      .filter((pause) => isLongPause(evidence, pause))
      .map((pause) => {
        const { follows, othersRan } = pause;
        // Only a wrapper sees a process end. A log ends at its last line.
        const mayBeInRun = !!follows && !follows.job && numberOf(follows.span, "process.exit.code") === undefined;
        const facts = {
          ...runsAround(evidence, pause),
          command: job.span?.name,
          othersRan,
          mayBeTyped,
          mayBeInRun,
          hooks: hooksIn(evidence, pause),
        };
        const stakeMs = toMs(lengthOf(pause));
        const advice = facts.hooks && advise("speed_up_hook", stakeMs, facts.hooks.names.join(","));
        return { facts, stakeMs, advice, estimated: isCoarse(evidence) };
      });
  },
});
