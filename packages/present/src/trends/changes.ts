// One step of a series, in sentences.

import { printable } from "@tfwalk/analysis/run/span-tree";
import type { ChangeFacts } from "@tfwalk/analysis/trends";
import type { TrendChange } from "@tfwalk/analysis/trends/trend-types";
import { duration } from "@tfwalk/model/phrase";
import { reasonsOf } from "./reasons.ts";
import { branchName, machineEvidence } from "./words.ts";

/** In the reader's zone, or else in UTC. The server's own means nothing to its callers. */
export function dayOf(at: number | string, timeZone = "UTC"): string {
  const partsOf = (date: Date) => date.toLocaleDateString("en-US", { timeZone, dateStyle: "medium" }).split(/,? /);
  const [month, day, year] = partsOf(new Date(at));
  return `${day} ${month}${year === partsOf(new Date())[2] ? "" : ` ${year}`}`;
}

const shortCommit = (commit: string): string => printable(commit).slice(0, /^[0-9a-f]+$/.test(commit) ? 7 : 40);

export function loadNote({ change, machine, isLoad, isCurrent }: ChangeFacts): string[] {
  if (!machine || !isLoad || !isCurrent) return [];
  const times = `The last ${change.runsAfter} runs took ${duration(change.afterMs)}, against ${duration(change.beforeMs)} before`;
  return [
    `${times}. That is ${machine.measured ? "down to" : "likely the load on"} the machine: ${machineEvidence(machine)}.`,
  ];
}

export function wordedChange(facts: ChangeFacts, zone?: string): TrendChange {
  const { change, isCurrent, newCommit, sameCommit, hasProfiles, machine } = facts;
  const [before, after, isSlower] = [
    duration(change.beforeMs),
    duration(change.afterMs),
    change.direction === "slower",
  ];
  const since = `${dayOf(change.firstRun.startedAt, zone)}${newCommit ? ` (commit ${shortCommit(newCommit)})` : ""}`;
  const [way, branch] = [isSlower ? "up" : "down", branchName(change)];
  const text = isCurrent
    ? `${after}, ${way} from ${before} since ${since}`
    : `went ${way} from ${before} to ${after} on ${since}`;
  const reasons = [
    ...(machine
      ? [
          `${machine.measured ? "A" : "Likely a"} ${isSlower ? "slower or busier" : "faster or idler"} machine: ${machineEvidence(machine)}.`,
        ]
      : []),
    ...(hasProfiles ? reasonsOf(change) : ["The history keeps too little detail of these runs to say why."]),
    ...(sameCommit ? [`The runs on both sides are of commit ${shortCommit(sameCommit)}.`] : []),
    ...(branch ? [`All ${change.runsAfter} runs since are of ${branch}.`] : []),
  ];
  return { ...change, text: `${text}${change.likeForLike ? ", for the same amount of changes" : ""}.`, reasons };
}
