import { sum } from "d3-array";
import type { RunReport, WhatIf } from "../report-types.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import { once } from "../run/once.ts";
import type { RunTree } from "../run/run-tree.ts";
import { isUnfinished, outcomeOf, type TreeSpan, textOf } from "../run/span-tree.ts";
import type { Schedule } from "../schedule/schedule.ts";
import { floorUs, predictUs } from "../schedule/what-if.ts";
import type { Measures } from "./measures.ts";
import { processorFloorUs } from "./usage.ts";

export const THROTTLING_NOTE = "The run was throttled, so more throttling may undo the gain.";

export function withWalkLengths(
  run: RunTree,
  lengthUs: (schedule: Schedule, walk: TreeSpan) => number,
): RunReport["floor"] {
  const lengths = run.walks.map((walk) => lengthUs(walk.schedule, walk.span));
  const changeUs = sum(lengths) - sum(run.walks, (walk) => walk.schedule.measuredUs);
  return { walkMs: toMs(lengths.at(-1) ?? 0), runMs: toMs(lengthOf(run.span) + changeUs) };
}

/** The same, with no walk quicker than its cores allow. */
const withCores = (run: RunTree, lengthUs: (schedule: Schedule) => number): RunReport["floor"] =>
  withWalkLengths(run, (schedule, walk) => Math.max(lengthUs(schedule), processorFloorUs(run, walk)));

export const predict = (run: RunTree, parallelism: number): WhatIf => ({
  parallelism,
  ...withCores(run, (schedule) => predictUs(schedule, parallelism)),
});

export const floorOf = (run: RunTree): RunReport["floor"] => withCores(run, floorUs);

export const canReplay = (run: RunTree): boolean =>
  textOf(run.span, "terraform.command") !== "init" && run.walks.some((walk) => walk.schedule.tasks.length > 0);

export const lacksEdges = (run: RunTree): boolean =>
  run.walks.some((walk) => walk.schedule.orderInferred && walk.resources.length > 1);

/** Some of the graph was never worked on, so a whole run would take longer than its replay. */
export const stoppedEarly = once((run: RunTree): boolean =>
  run.spans.some((span) => isUnfinished(span) || outcomeOf(span) === "skipped" || outcomeOf(span) === "error"),
);

export function whatIfNotes({ run, durationMs, losses }: Measures, findings: { rule: string }[]): string[] {
  if (!canReplay(run)) return ["The log has no resources to replay."];
  const notes: string[] = [];
  if (losses.some((loss) => loss.throttled)) notes.push(THROTTLING_NOTE);
  if (findings.some(({ rule }) => rule === "shared_stall") && floorOf(run).runMs < durationMs * 0.95)
    notes.push("The stall would have held the work in more slots too, so the gain may be less, or none.");
  if (lacksEdges(run))
    notes.push("The log has no dependency edges, so a gain from a higher -parallelism cannot be shown.");
  if (stoppedEarly(run)) notes.push("The run stopped early; only the work that it reached is replayed.");
  return notes;
}
