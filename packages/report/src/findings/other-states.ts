// A backend's requests during a plan are for other states: the run's own was read before it began.
import { greatest } from "d3-array";
import { code, counted, duration, phrase } from "../format/phrase.ts";
import { readsOnly } from "../measure/wall-time.ts";
import { coveredUs, lengthOf, toMs } from "../run/intervals.ts";
import type { RunTree } from "../run/run-tree.ts";
import { type TreeSpan, textOf } from "../run/span-tree.ts";
import { boundedAdvice, type Candidate, type Evidence } from "./candidate.ts";
import { tookOfRun } from "./wording.ts";

/** The release of a lock may make two, and below trace level looks the same. */
const MIN_REQUESTS = 3;

export function otherStateCalls({ walks, spans }: RunTree): TreeSpan[] {
  const plan = walks.find(readsOnly);
  if (!plan) return [];
  const untilUs = walks[walks.indexOf(plan) + 1]?.span.startUs ?? Number.POSITIVE_INFINITY;
  const calls = spans.filter(
    (span) =>
      span.type === "http" &&
      span.parent?.type !== "step" &&
      textOf(span, "terraform.backend") !== undefined &&
      ["GET", "HEAD"].includes(textOf(span, "http.request.method") ?? "") &&
      span.startUs >= plan.span.startUs &&
      span.startUs < untilUs,
  );
  return calls.length >= MIN_REQUESTS ? calls : [];
}

/** At trace level the data sources themselves have findings. */
export function findOtherStates(evidence: Evidence): Candidate[] {
  const calls = evidence.run.traced ? [] : otherStateCalls(evidence.run);
  const span = greatest(calls, lengthOf);
  if (!span) return [];
  const stakeMs = toMs(coveredUs(calls));
  return [
    {
      kind: "phase",
      stakeMs,
      title: phrase`Reading other states, most likely for ${code("terraform_remote_state")}, ${tookOfRun(evidence, stakeMs, true)}`,
      details: [
        phrase`The slowest of ${counted(calls.length, "request")} was ${code(span.name)} (line ${String(span.line)}), at ${duration(toMs(lengthOf(span)))}.`,
        phrase`${code("TF_LOG=trace")} would name the data sources.`,
      ],
      advice: boundedAdvice(
        stakeMs,
        (saving) =>
          phrase`If modules each read the same state, read it once and pass the values in, to save ${saving}.`,
      ),
      estimated: true,
      span,
    },
  ];
}
