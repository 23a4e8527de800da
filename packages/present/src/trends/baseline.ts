// The words for one run's judgement.
import { type Doubt, type Judgement, LEAST_BASELINE_RUNS, type Machine, type NamedRun } from "@tfwalk/analysis/trends";
import { counted, duration } from "@tfwalk/model/phrase";
import { branchName, machineSentence, NO_PROJECT, workSentence } from "./words.ts";

const PACED = "The median is adjusted to what the earlier runs would have taken with this run's resource changes.";
const NOT_PACED =
  "The median is not adjusted for this run's resource changes: it includes the time that the earlier runs spent on theirs.";

const DOUBTS: Record<Doubt, (judgement: Judgement) => string> = {
  failed: () => "the run did not succeed",
  flawed_log: () => "the run shared its log with another, or lacks part of it",
  too_few_runs: ({ members }) =>
    `too little history (${members.length} of the ${LEAST_BASELINE_RUNS} earlier runs that a baseline needs)`,
  too_varied: ({ afterMs, rangeMs: [least, most] }) =>
    `the earlier runs vary too much (${duration(least)} to ${duration(most)}) to say whether ${duration(afterMs)} is slow`,
};

/** Why it is not judged, as a clause. */
export const doubtOf = (judgement: Judgement): string | undefined =>
  judgement.doubt && DOUBTS[judgement.doubt](judgement);

function historyNotes(run: NamedRun, { members }: Judgement): string[] {
  const own = run.onDefaultBranch ? undefined : branchName(run);
  return [
    own ? `The baseline is the default branch's successful runs of the series. Those of ${own} never count.` : "",
    own && run.onDefaultBranch === undefined && run.pullRequest === undefined
      ? "If that is the default branch, say so with terraform.default_branch in OTEL_RESOURCE_ATTRIBUTES."
      : "",
    members.length === 0 ? "If this is not the first run, check that the history is kept from job to job." : "",
  ];
}

export const allowanceFor = (machine: Machine): string =>
  `${machineSentence(machine)} A threshold allows ${duration(machine.effectMs)} for that.`;

export function notesOn(run: NamedRun, judgement: Judgement): string[] {
  const { doubt, members, ofOtherBranches, stepped, paced, slowMembers, verdict, machine, work } = judgement;
  if (doubt) return doubt === "too_few_runs" ? historyNotes(run, judgement).filter(Boolean) : [];
  return [
    ofOtherBranches &&
      "Too few earlier runs are known to be of the default branch, so the baseline is other branches' runs.",
    members.some(({ presumed }) => presumed) &&
      `Until the series has ${LEAST_BASELINE_RUNS} runs of its own, the baseline has runs from before the upgrade, whose state and mode are not known.`,
    stepped && `The series got ${stepped} ${counted(members.length, "run")} ago, so only those are the baseline.`,
    verdict === "slower" &&
      slowMembers > 1 &&
      `${slowMembers} of the ${members.length} earlier runs were slow too, so the cause may not be new.`,
    run.changesMs > 0 && (paced ? PACED : NOT_PACED),
    machine && !machine.measured && allowanceFor(machine),
    work && workSentence(work),
    run.project === undefined && NO_PROJECT,
  ].filter((note) => typeof note === "string");
}
