import type { NameOf } from "@tfwalk/model";
import { sort } from "d3-array";
import { findAll } from "./findings/findings.ts";
import { adviseParallelism } from "./findings/slots.ts";
import { splitPath } from "./measure/critical-path.ts";
import { type Measures, measure } from "./measure/measures.ts";
import { describeOpen } from "./measure/open-work.ts";
import { canReplay, floorOf, predict, whatIfNotes } from "./measure/predictions.ts";
import { totalRetries } from "./measure/retries.ts";
import { findSlowest, SLOWEST_KEPT, totalProviders } from "./measure/totals.ts";
import type { RunReport } from "./report-types.ts";
import { lengthOf, toMs } from "./run/intervals.ts";
import type { RunTree } from "./run/run-tree.ts";
import { isInferred, listOf, textOf } from "./run/span-tree.ts";
import { floorUs } from "./schedule/what-if.ts";

export interface Analysis {
  measures: Measures;
  report: RunReport;
}

function notesOf(run: RunTree): string[] {
  const notes = [...listOf(run.span, "terraform.notes")];
  if (run.coarse) notes.push("The log has whole-second stamps, so times are estimates, good to about 1s.");
  if (
    run.traced &&
    !run.coarse &&
    run.walks.some((walk) => walk.resources.some((span) => isInferred(span) && lengthOf(span) > 1e6))
  ) {
    notes.push("The log lacks the start or end of some resources, so their times are estimates.");
  }
  return notes;
}

/** `settings` are the values of `-parallelism` to predict. By default: half, the same, double and the one advised. */
export function analyse(run: RunTree, number: number, settings?: number[]): Analysis {
  const measures = measure(run);
  const advice = adviseParallelism(measures);
  const { parallelism } = run;
  const usual = [Math.ceil(parallelism / 2), parallelism, parallelism * 2, advice?.parallelism ?? parallelism];
  const attribute = (name: NameOf<string>) => textOf(run.span, name);
  const report: RunReport = {
    number,
    name: run.span.name,
    tool: attribute("terraform.tool"),
    version: attribute("terraform.version"),
    command: attribute("terraform.command"),
    workspace: attribute("terraform.workspace"),
    unit: attribute("terraform.unit"),
    result: attribute("terraform.result") ?? "unknown",
    startedAt: new Date(run.span.startUs / 1000).toISOString(),
    durationMs: measures.durationMs,
    parallelism,
    estimated: measures.estimated,
    findings: findAll(measures, advice),
    wallTimeMs: measures.wallTimeMs,
    walks: [...measures.paths].map(([walk, path]) => ({
      walk: walk.name,
      startMs: toMs(walk.span.startUs - run.span.startUs),
      durationMs: toMs(lengthOf(walk.span)),
      floorMs: toMs(floorUs(walk.schedule)),
      resources: walk.resources.length,
      orderInferred: walk.schedule.orderInferred,
      criticalPath: splitPath(run, walk, path, measures.throttledUs),
    })),
    slowest: findSlowest(run),
    providers: totalProviders(run),
    retries: totalRetries(measures.losses),
    openCount: measures.open.length,
    open: measures.open.slice(0, SLOWEST_KEPT).map((span) => describeOpen(run, span)),
    whatIf: (settings ?? (canReplay(run) ? sort(new Set(usual)) : [])).map((setting) => predict(run, setting)),
    floor: floorOf(run),
    whatIfNotes: whatIfNotes(measures),
    notes: notesOf(run),
  };
  return { measures, report };
}
