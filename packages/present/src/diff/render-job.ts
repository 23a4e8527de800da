// The part of a diff that is about the job.

import type { Diff, JobCause, JobDiff } from "@tfwalk/analysis/diff/diff-types";
import { code, joined, type Phrase, phrase, signed } from "@tfwalk/model/phrase";
import type { Table } from "../report/tables.ts";
import { causeCells } from "./cause-cells.ts";

const CAUSES_SHOWN = 10;
const RUNS_NAMED = 5;

function cellsOf(cause: JobCause, among: JobCause[]): (Phrase | string)[] {
  const { kind, name, unit, runName = "" } = cause;
  if (kind === "run" || kind === "outside_runs" || kind === "order") {
    const labels = {
      run: code(name),
      outside_runs: name ? phrase`time outside runs, mainly ${code(name)}` : phrase`time outside runs`,
      order: phrase`operations on the critical path`,
    };
    return [labels[kind], ...causeCells({ ...cause, kind: "phase" }).slice(1)];
  }
  const [label = "", ...figures] = causeCells({ ...cause, kind }, among);
  return [phrase`${code(unit ?? runName)}: ${label}`, ...figures];
}

export const jobCausesTable = ({ causes }: JobDiff): Table => ({
  title: "What changed the job",
  columns: ["job's time", "before", "after"],
  rows: causes.slice(0, CAUSES_SHOWN).map((cause) => ({ cells: cellsOf(cause, causes) })),
});

export function jobNotes({ runs }: Diff, job: JobDiff): Phrase[] {
  const harmless = runs.filter(
    (run) => run.jobEffectMs === 0 && Math.abs(run.changeMs) >= 2 * Math.max(job.noiseMs, run.noiseMs),
  );
  const listed = joined(harmless.slice(0, RUNS_NAMED).map((run) => phrase`${code(run.name)} ${signed(run.changeMs)}`));
  const more = harmless.length > RUNS_NAMED ? ` and ${harmless.length - RUNS_NAMED} more` : "";
  return [
    ...(job.verdict !== "same" && job.causes.length === 0
      ? [phrase`No single thing changed the job by more than noise.`]
      : []),
    ...(harmless.length > 0
      ? [phrase`Also changed, but off the critical path and so not a cause: ${listed}${more}.`]
      : []),
    ...job.notes.map((note) => phrase`${note}`),
  ];
}
