// The JSON of one series: its figures, and its changes and notes in words.

import { medianOf } from "@tfwalk/analysis/profile/sides";
import { LEAST_RUNS, type OtherWork, type SeriesLabels, type TrendFacts } from "@tfwalk/analysis/trends";
import type { Trend } from "@tfwalk/analysis/trends/trend-types";
import { counted, duration } from "@tfwalk/model/phrase";
import { quantile, sum } from "d3-array";
import { dayOf, loadNote, wordedChange } from "./changes.ts";
import { memoryClause, NO_PROJECT } from "./words.ts";

function otherWorkNote({ sinceMs, beforeMs, afterMs, changedBefore, changedAfter }: OtherWork, zone?: string): string {
  const times = `Since ${dayOf(sinceMs, zone)} runs take ${duration(afterMs)}, against ${duration(beforeMs)} before`;
  const why =
    (changedAfter - changedBefore) * (afterMs - beforeMs) > 0
      ? `the work ${afterMs > beforeMs ? "grew" : "shrank"}: they change ${counted(changedAfter, "resource")}, against ${changedBefore}`
      : "the difference is in their changes, which cannot be compared with the earlier ones";
  return `${times}, but ${why}.`;
}

function notesOn(facts: TrendFacts, zone?: string): string[] {
  const { runs, leftOut, defaultRuns, searched, changes, otherWork, memorySteps = [] } = facts;
  if (defaultRuns === "none") return ["None of these runs is of the default branch, so no change was looked for."];
  return [
    ...(searched < LEAST_RUNS ? [`Too few runs to find a change: at least ${LEAST_RUNS} are needed.`] : []),
    ...(searched < runs.length ? [`Changes were looked for in the last ${counted(searched, "run")}.`] : []),
    ...(leftOut > 0 ? [`Only the default branch counts, which leaves out ${counted(leftOut, "run")}.`] : []),
    ...(defaultRuns ? ["Too few runs are known to be of the default branch, so those of all branches count."] : []),
    ...changes.flatMap(loadNote),
    ...memorySteps.map((step) => `On ${dayOf(step.sinceMs, zone)} ${memoryClause(step)}.`),
    ...(otherWork ? [otherWorkNote(otherWork, zone)] : []),
  ];
}

/** It has the latest `points` runs, for a chart. Its sentences give dates in `zone`. */
export function trendOf(series: SeriesLabels, facts: TrendFacts, points: number, zone?: string): Trend {
  const { runs, changes } = facts;
  return {
    ...series,
    runs: runs.length,
    medianMs: medianOf(runs, (run) => run.busyMs),
    p90Ms: Math.round(quantile(runs, 0.9, (run) => run.busyMs) ?? 0),
    totalMs: sum(runs, (run) => run.busyMs),
    points: runs.slice(-points).map(({ id, startedAtMs, busyMs, commit }) => ({
      id,
      startedAt: new Date(startedAtMs).toISOString(),
      durationMs: busyMs,
      commit,
    })),
    changes: changes.filter(({ isLoad }) => !isLoad).map((change) => wordedChange(change, zone)),
    notes: [...notesOn(facts, zone), ...(series.project === undefined && runs.length > 1 ? [NO_PROJECT] : [])],
  };
}
