// When several runs are one job.
import { commonProject, isOperationCommand, jobResult, type RunResult } from "@tfwalk/model";
import { max, min, pairs } from "d3-array";
import { type Interval, merge } from "../run/intervals.ts";
import { commandOf, jobIdOf, type RunTree, resourceText, unitOf } from "../run/run-tree.ts";
import { type TreeSpan, textOf } from "../run/span-tree.ts";

export interface Job extends Interval {
  id?: string;
  /** The wrapped command, if one started every run. */
  span?: TreeSpan;
  /** All its wrapped commands. */
  commands: TreeSpan[];
  /** In the order in which they began. */
  runs: RunTree[];
}

/** Several logs or ids were named by the user, perhaps as one job. Live runs only happen to be going on together. */
export type RunsOrigin = "oneInput" | "severalInputs" | "live";

/** Finding what each run waited for takes time by the square of their number. */
const MAX_RUNS = 5000;
const MINUTE_US = 60e6;
/** The longest pause in a job that nothing but its times holds together. */
const LONGEST_PAUSE_US = { repeating: MINUTE_US, oneInput: 15 * MINUTE_US, severalInputs: 24 * 60 * MINUTE_US };

/** Terragrunt and wrapper scripts run these on their own account. */
export const isAuxiliary = (run: RunTree): boolean => /^(version|output)$/.test(commandOf(run) ?? "");

export const isOperation = (run: RunTree): boolean => isOperationCommand(commandOf(run));

/** The same operation twice is more often a second try, or the next day's, than a second step. */
function repeatsItself(runs: RunTree[]): boolean {
  const series = runs
    .filter((run) => isOperation(run) || commandOf(run) === undefined)
    .map((run) =>
      JSON.stringify([
        resourceText(run, "terraform.project"),
        unitOf(run),
        textOf(run.span, "terraform.workspace"),
        commandOf(run),
      ]),
    );
  return new Set(series).size < series.length;
}

function sharedBy<Value>(runs: RunTree[], of: (run: RunTree) => Value | undefined): Value | undefined {
  const [first, ...others] = new Set(runs.map(of));
  return others.length === 0 ? first : undefined;
}

/** That of the wrapped command, or else the directories that every run's project begins with. */
export const projectOf = ({ runs }: Job): string | undefined =>
  commonProject(runs.map((run) => run.jobProject ?? resourceText(run, "terraform.project")));

export function resultOf({ commands, runs }: Job): RunResult {
  const of = (span: TreeSpan) => textOf(span, "terraform.result") ?? "unknown";
  // As in the file that a killed tfwalk leaves.
  const lacksCommand = runs.some((run) => !run.job && textOf(run.span, "terraform.job.command"));
  return jobResult(
    [...commands.map(of), ...(lacksCommand ? ["unknown"] : [])],
    runs.map((run) => ({
      result: of(run.span),
      command: commandOf(run),
      inCommand: !!run.job,
      overlaps: run.overlaps,
    })),
  );
}

function extentOf(spans: Interval[]): Interval {
  return { startUs: min(spans, (span) => span.startUs) ?? 0, endUs: max(spans, (span) => span.endUs) ?? 0 };
}

/** The job from its first run to its last, as a log shows it. */
export const withinRuns = (job: Job): Job => ({ ...job, ...extentOf(job.runs.map(({ span }) => span)) });

function closeInTime(runs: RunTree[], origin: RunsOrigin): RunTree[] {
  if (origin === "live") return [];
  const main = runs.filter((run) => !isAuxiliary(run));
  const repeats = repeatsItself(main);
  if (repeats && new Set(main.flatMap((run) => jobIdOf(run) ?? [])).size > 1) return [];
  const limitUs = LONGEST_PAUSE_US[repeats ? "repeating" : origin];
  const busy = merge(main.map(({ span }) => ({ startUs: span.startUs, endUs: span.endUs + 1 })));
  if (pairs(busy).some(([earlier, later]) => later.startUs - earlier.endUs > limitUs)) return [];
  // Where Terragrunt replaces the stamps of its units, its errands keep theirs, which can be years away.
  const { startUs, endUs } = extentOf(busy);
  const isNear = ({ span }: RunTree) => span.endUs >= startUs - MINUTE_US && span.startUs <= endUs + MINUTE_US;
  return runs.filter(isNear);
}

export function jobOf(all: RunTree[], origin: RunsOrigin = "oneInput"): Job | undefined {
  if (all.length > MAX_RUNS) return undefined;
  const [id, span] = [sharedBy(all, jobIdOf), sharedBy(all, (run) => run.job)];
  const runs = id || span ? all : closeInTime(all, origin);
  const commands = [...new Set(runs.flatMap((run) => (id && run.jobSpans) || (run.job ?? [])))];
  if (commands.length === 0 && runs.filter((run) => !isAuxiliary(run)).length < 2) return undefined;
  return {
    id,
    span: commands.length === 1 ? span : undefined,
    commands,
    runs,
    ...extentOf([...commands, ...runs.map((run) => run.span)]),
  };
}
