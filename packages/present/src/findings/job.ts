// A job's own findings, and its runs' findings as the job shows them.

import { PART_LABELS } from "@tfwalk/analysis/measure/part-labels";
import type { JobFinding } from "@tfwalk/analysis/report-types";
import type { RuleId } from "@tfwalk/analysis/rules";
import { code, counted, duration, joined, type Phrase, percent, phrase, roughly } from "@tfwalk/model/phrase";
import { whereIs } from "../job/labels.ts";
import { NOTICEABLE_MS } from "../job/run-findings.ts";
import { type Figures, listed, present, type Wordings } from "./wording.ts";

export interface InJob {
  /** Tells a run, by its number, from the job's others: "orders (apply)". */
  labelOf(run: number): Phrase;
}

const share = ({ stakeMs, wholeMs }: Pick<Figures, "stakeMs" | "wholeMs">) => `${percent(stakeMs, wholeMs)} of the job`;
const ownerOfPause = (command?: string) => (command ? code(command) : "the script or Terragrunt");

export const JOB = {
  outside_runs: ({ command, othersRan, mayBeTyped, mayBeInRun, hooks, ...around }, figures) => ({
    title: phrase`${duration(figures.stakeMs)} ${othersRan ? "passed" : "passed outside any run,"} ${whereIs(around, figures.labelOf)}, ${share(figures)}`,
    details: [
      hooks
        ? phrase`Terragrunt ran the ${hooks.count > 1 ? "hooks" : "hook"} ${listed(hooks)} there. It does not log when a hook ends, so some of the time may be Terragrunt's own.`
        : mayBeTyped
          ? phrase`Terraform's log does not show why. It may be a script's own work, or a person between two commands.`
          : phrase`Terraform's log does not show why. Look at what ${ownerOfPause(command)} does there${mayBeInRun ? ", or at what the earlier run did after its last line" : ""}.`,
    ],
    advice:
      hooks &&
      phrase`Terragrunt waits for the ${hooks.count > 1 ? "hooks" : "hook"} ${listed(hooks)}. If the run does not depend on that work, do it in a CI step beside Terragrunt, or list fewer ${code("commands")} for it. That saves ${figures.upTo}.`,
  }),

  short_pauses: ({ pauses, command, longest }, figures) => ({
    title: phrase`${duration(figures.stakeMs)} went to ${counted(pauses, "short pause")} between runs, ${share(figures)}`,
    details: [
      phrase`That time is spent in ${ownerOfPause(command)}, and in starting each process${command ? " through tfwalk's shim" : ""}. The longest, ${duration(longest.ms)}, was ${whereIs(longest, figures.labelOf)}.`,
    ],
  }),

  queued_units: ({ unit, awaited }, figures) => ({
    title: phrase`Units waited their turn for ${duration(figures.stakeMs)}, ${share(figures)}`,
    details: [phrase`${code(unit)}, for one, began only after ${code(awaited)}, which it does not depend on.`],
    advice: phrase`If Terragrunt's ${code("--parallelism")} held the units back, raise it to save ${figures.about}, if the machine can keep up.`,
  }),

  unit_chain: ({ units, longest, orderInferred }, figures) => ({
    title: phrase`${units} units ran one after another for ${duration(figures.stakeMs)}, ${share(figures)}`,
    details: [
      phrase`The longest: ${joined(longest.map(({ unit, ms }) => phrase`${code(unit)} ${duration(ms)}`))}.`,
      orderInferred && phrase`Whether each had to wait for the one before is not known.`,
    ],
  }),

  command_failure({ command, result, exitCode, lastRun }, { labelOf }) {
    const how = result === "failure" ? `failed${exitCode ? ` with exit code ${exitCode}` : ""}` : "was interrupted";
    return {
      title: phrase`${code(command)} ${how}, though no run of Terraform is known to have gone wrong`,
      details: [lastRun && phrase`Its last run was ${labelOf(lastRun)}. Its own output may say why.`],
    };
  },
} satisfies Partial<Wordings<RuleId, InJob>>;

/** A run's finding keeps its own words, and gains those for what it is to the job. */
export function wordInJob(finding: JobFinding, wholeMs: number, labelOf: InJob["labelOf"]): JobFinding {
  const {
    run,
    part,
    stakeMs,
    facts: { rival, summedRuns },
  } = finding;
  if (run === undefined) return finding;
  const title = phrase`${labelOf(run)}: ${finding.title}`;
  const details = present([
    ...finding.details,
    rival &&
      phrase`Shortening this alone would save the job ${rival.gainMs < NOTICEABLE_MS ? "next to nothing" : `no more than ${roughly(rival.gainMs)}`}: ${labelOf(rival.run)} ran beside it for ${duration(rival.sharedMs)}.`,
  ]);
  if (!summedRuns) return { ...finding, title, details };
  if (!part) {
    const total = `The same cause cost ${duration(stakeMs)} across ${summedRuns} runs, ${share({ stakeMs, wholeMs })}`;
    return { ...finding, title: phrase`${total}. The largest share was in ${title}`, details };
  }
  return {
    ...finding,
    title: phrase`${counted(summedRuns, "run")} on the critical path spent ${duration(stakeMs)} on ${PART_LABELS[part]}, ${share({ stakeMs, wholeMs })}`,
    details: [phrase`The largest share was in ${title}.`, ...details],
  };
}
