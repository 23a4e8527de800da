// What no run's own report can show: the pauses between runs, and their order.
import { greatest, rollups, sort, sum } from "d3-array";
import { replayedAdvice } from "../findings/candidate.ts";
import { code, counted, duration, joined, type Phrase, percent, phrase } from "../format/phrase.ts";
import type { JobFinding } from "../report-types.ts";
import { lengthOf, toMs } from "../run/intervals.ts";
import { unitOf } from "../run/run-tree.ts";
import { numberOf, textOf } from "../run/span-tree.ts";
import type { JobEvidence } from "./evidence.ts";
import { isErrand, isOperation } from "./job.ts";
import { knowsOrder } from "./order.ts";
import type { Pause } from "./path.ts";
import { replayJob } from "./replay.ts";

const SHORTEST_PAUSE_MS = 1000;
const MIN_SHARE_OF_SHORT_PAUSES = 0.2;
const MANY_UNITS = 3;
const UNITS_NAMED = 3;

export function whereIs({ follows, precedes }: Pause, labelOf: JobEvidence["labelOf"]): Phrase {
  if (follows && precedes) return phrase`between ${labelOf(follows)} and ${labelOf(precedes)}`;
  if (precedes) return phrase`before ${labelOf(precedes)}`;
  return follows ? phrase`after ${labelOf(follows)}` : phrase``;
}

export function findPauses({ job, path, durationMs, enoughMs, labelOf }: JobEvidence): JobFinding[] {
  const estimated = job.runs.some((run) => run.coarse);
  const msOf = (pause: Pause) => toMs(lengthOf(pause));
  const isLong = (pause: Pause) => msOf(pause) >= Math.max(enoughMs, SHORTEST_PAUSE_MS * (estimated ? 2 : 1));
  const owner = job.span ? code(job.span.name) : phrase`the script or Terragrunt`;
  const mayBeTyped = job.id === undefined && job.runs.every((run) => !run.job && unitOf(run) === undefined);
  const findings = path.pauses.filter(isLong).map((pause): JobFinding => {
    const what = pause.othersRan ? "passed" : "passed outside any run,";
    // Only a wrapper sees a process end. A log ends at its last line.
    const orSilence =
      pause.follows && !pause.follows.job && numberOf(pause.follows.span, "process.exit.code") === undefined;
    return {
      kind: "outside_runs",
      stakeMs: msOf(pause),
      title: phrase`${duration(msOf(pause))} ${what} ${whereIs(pause, labelOf)}, ${percent(msOf(pause), durationMs)} of the job`,
      details: [
        mayBeTyped
          ? phrase`Terraform's log cannot say what for: a script's own work, or a person between two commands.`
          : phrase`Terraform's log cannot say what for. Look at what ${owner} does there${orSilence ? ", or at what the earlier run did after its last line" : ""}.`,
      ],
      estimated,
    };
  });
  const short = path.pauses.filter((pause) => !isLong(pause));
  const stakeMs = sum(short, msOf);
  const longest = greatest(short, msOf);
  if (!longest || stakeMs < Math.max(SHORTEST_PAUSE_MS, durationMs * MIN_SHARE_OF_SHORT_PAUSES)) return findings;
  const title = phrase`${duration(stakeMs)} went to ${counted(short.length, "short pause")} between runs, ${percent(stakeMs, durationMs)} of the job`;
  const details = [
    phrase`That time is spent in ${owner}, and in starting each process${job.span ? " through tfwalk's shim" : ""}. The longest, ${duration(msOf(longest))}, was ${whereIs(longest, labelOf)}.`,
  ];
  return [...findings, { kind: "outside_runs", stakeMs, title, details, estimated }];
}

/** Only for one pass over a stack whose every dependency is known. */
export function findQueuedUnits({ job, order, path, durationMs, enoughMs }: JobEvidence): JobFinding[] {
  const operations = job.runs.filter(isOperation);
  const isOnePass = new Set(operations.map(unitOf)).size === operations.length;
  if (!isOnePass || !job.runs.every((run) => isErrand(run) || knowsOrder(run))) return [];
  const first = greatest(path.runs.keys(), (run) => order.get(run)?.queuedUs ?? 0);
  const stakeMs = durationMs - replayJob(job, order, { unlimited: true });
  const awaited = first && order.get(first)?.awaited;
  if (!first || !awaited || stakeMs < Math.max(enoughMs, SHORTEST_PAUSE_MS)) return [];
  return [
    {
      kind: "parallelism",
      stakeMs,
      unit: unitOf(first),
      title: phrase`Units waited their turn for ${duration(stakeMs)}, ${percent(stakeMs, durationMs)} of the job`,
      details: [
        phrase`${code(unitOf(first) ?? "")}, for one, began only after ${code(unitOf(awaited) ?? "")}, which it does not depend on.`,
      ],
      advice: replayedAdvice(
        stakeMs,
        (saving) =>
          phrase`If Terragrunt's ${code("--parallelism")} held them back, lifting it would save ${saving}, given a machine that keeps up.`,
      ),
      estimated: true,
    },
  ];
}

/** For a job that no one thing explains. */
export function findChain({ job, path, durationMs }: JobEvidence): JobFinding[] {
  const onPath = [...path.runs].filter(([run]) => unitOf(run) !== undefined && !isErrand(run));
  const totals = rollups(
    onPath,
    (runs) => toMs(sum(runs, ([, times]) => lengthOf(times))),
    ([run]) => unitOf(run) ?? "",
  );
  if (totals.length < MANY_UNITS) return [];
  const stakeMs = sum(totals, ([, ms]) => ms);
  const longest = sort(totals, ([, ms]) => -ms).slice(0, UNITS_NAMED);
  const details = [phrase`The longest: ${joined(longest.map(([unit, ms]) => phrase`${code(unit)} ${duration(ms)}`))}.`];
  if (!onPath.every(([run]) => knowsOrder(run)))
    details.push(phrase`Whether each had to wait for the one before is not known.`);
  const title = phrase`${totals.length} units ran one after another for ${duration(stakeMs)}, ${percent(stakeMs, durationMs)} of the job`;
  return [
    { kind: "chain", stakeMs, unit: longest[0]?.[0], title, details, estimated: job.runs.some((run) => run.coarse) },
  ];
}

/** For a command that went wrong though none of its runs is known to have. */
export function findOwnTrouble({ job, durationMs, labelOf }: JobEvidence): JobFinding[] {
  const commands = new Set(job.runs.flatMap((run) => run.job ?? []));
  return [...commands].flatMap((span): JobFinding[] => {
    const result = textOf(span, "terraform.result");
    if (result !== "failure" && result !== "cancellation") return [];
    const exitCode = numberOf(span, "process.exit.code");
    const last = job.runs.findLast((run) => run.job === span);
    const how = result === "failure" ? `failed${exitCode ? ` with exit code ${exitCode}` : ""}` : "was interrupted";
    const title = phrase`${code(span.name)} ${how}, though no run of Terraform is known to have gone wrong`;
    const details = last ? [phrase`Its last run was ${labelOf(last)}. Its own output may say why.`] : [];
    return [
      { kind: result === "failure" ? "failure" : "interrupted", stakeMs: durationMs, title, details, estimated: false },
    ];
  });
}
