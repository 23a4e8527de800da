import type { Configuration } from "@tfwalk/analysis/config";
import {
  adviseParallelism,
  answer,
  canReplay,
  describeOpen,
  findSlowest,
  floorOf,
  isWhatRan,
  type Measures,
  measure,
  notesOf,
  predict,
  SLOWEST_KEPT,
  splitPath,
  totalProviders,
  totalRetries,
  usageOf,
  whatIfNotes,
} from "@tfwalk/analysis/measure";
import type { RunReport, WhatIfQuestion } from "@tfwalk/analysis/report-types";
import { findAll } from "@tfwalk/analysis/rules";
import { jobIdOf, lazily, lengthOf, type RunTree, resourceText, toMs } from "@tfwalk/analysis/run";
import { printable, textOf } from "@tfwalk/analysis/run/span-tree";
import { floorUs } from "@tfwalk/analysis/schedule";
import { type NameOf, ownAttributes } from "@tfwalk/model";
import { sort } from "d3-array";
import { wordFinding } from "../findings/findings.ts";
import { fixesOf } from "./fixes.ts";

export interface Analysis {
  measures: Measures;
  report: RunReport;
}

export interface AnalysisOptions {
  /** The values of `-parallelism` to predict. By default: half, the same, double and the one advised. */
  parallelism?: number[];
  questions?: WhatIfQuestion[];
  /** Used only if the log bears out that it is what ran. */
  configuration?: Configuration;
  /** The user named the configuration, so it is taken unless the log contradicts it. */
  configurationNamed?: boolean;
}

const OTHER_CONFIGURATION = "The configuration differs from the one that ran, so it was not used.";

function configurationFor(run: RunTree, { configuration, configurationNamed = false }: AnalysisOptions) {
  return configuration && isWhatRan(configuration, run, configurationNamed) ? configuration : undefined;
}

const describeWalks = ({ run, paths, throttledUs }: Measures): RunReport["walks"] =>
  [...paths].map(([walk, path]) => {
    const steps = lazily(() => splitPath(run, walk, path, throttledUs));
    return {
      walk: walk.name,
      startMs: toMs(walk.span.startUs - run.span.startUs),
      durationMs: toMs(lengthOf(walk.span)),
      floorMs: toMs(floorUs(walk.schedule)),
      resources: walk.resources.length,
      orderInferred: walk.schedule.orderInferred,
      get criticalPath() {
        return steps();
      },
    };
  });

export function analyse(run: RunTree, number: number, options: AnalysisOptions = {}): Analysis {
  const { parallelism: settings, questions = [] } = options;
  const configuration = configurationFor(run, options);
  const measures = measure(run);
  const advice = adviseParallelism(measures);
  const { parallelism } = run;
  const usual = [Math.ceil(parallelism / 2), parallelism, parallelism * 2, advice?.parallelism ?? parallelism];
  const attribute = (name: NameOf<string>) => textOf(run.span, name);
  const findings = findAll(measures, { slots: advice, configuration }).map((each) =>
    wordFinding(each, measures.durationMs),
  );
  // A screen shows these only beside some findings.
  const slowest = lazily(() => findSlowest(run));
  const whatIf = lazily(() =>
    (settings ?? (canReplay(run) ? sort(new Set(usual)) : [])).map((setting) => predict(run, setting)),
  );
  const report: RunReport = {
    number,
    id: run.id,
    traceId: run.traceId,
    jobId: jobIdOf(run),
    project: resourceText(run, "terraform.project"),
    commit: resourceText(run, "vcs.ref.head.revision"),
    pullRequest: resourceText(run, "vcs.change.id"),
    attributes: Object.fromEntries(Object.entries(ownAttributes(run.resource)).map((entry) => entry.map(printable))),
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
    overlaps: run.overlaps,
    fixes: fixesOf(findings, measures.durationMs),
    findings,
    wallTimePartsMs: measures.partsMs,
    usage: usageOf(run),
    walks: describeWalks(measures),
    get slowest() {
      return slowest();
    },
    providers: totalProviders(run),
    retries: totalRetries(measures.losses),
    openCount: measures.open.length,
    open: measures.open.slice(0, SLOWEST_KEPT).map((span) => describeOpen(run, span)),
    get whatIf() {
      return whatIf();
    },
    floor: floorOf(run),
    whatIfChanged: questions.flatMap((question) => answer(run, question, configuration) ?? []),
    whatIfNotes: whatIfNotes(measures, findings),
    notes: [...notesOf(run), ...(options.configurationNamed && !configuration ? [OTHER_CONFIGURATION] : [])],
  };
  return { measures, report };
}
