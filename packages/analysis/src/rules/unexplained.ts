// What no other finding accounts for. It is said to be so, rather than left out or guessed at.

import { changesResources } from "@tfwalk/model";
import { greatest, least } from "d3-array";
import { expensiveEvaluations } from "../measure/evaluations.ts";
import { walksSlowForSize } from "../measure/filled-walks.ts";
import { coveredUs, type Interval, lengthOf, overlapUs, subtract, toMs } from "../run/intervals.ts";
import type { RunTree } from "../run/run-tree.ts";
import { numberOf, stepOf, type TreeSpan } from "../run/span-tree.ts";
import { defineRule, type Evidence, onlyOne } from "./rule.ts";

/** Every process has shorter gaps than this. */
const MIN_GAP_US = 500_000;

/** Where the log is silent during a gap. */
export function linesOf(run: RunTree, gap: Interval): { silentMs?: number; fromLine?: number; toLine?: number } {
  const silences = run.span.events.flatMap((event) => {
    const [ms, line] = [numberOf(event, "terraform.silence_ms"), numberOf(event, "terraform.log.line")];
    if (!ms || !line) return [];
    return { ms, line, sharedUs: overlapUs(gap, { startUs: event.timeUs, endUs: event.timeUs + ms * 1000 }) };
  });
  const silence = greatest(silences, ({ sharedUs }) => sharedUs);
  if (silence && silence.sharedUs >= lengthOf(gap) / 3) return { silentMs: silence.ms, toLine: silence.line };
  const before =
    greatest(
      run.spans.filter((span) => span.endUs <= gap.startUs),
      (span) => span.line,
    ) ?? run.span;
  const after = least(
    run.spans.filter((span) => span.startUs >= gap.endUs && span.line > before.line),
    (span) => span.line,
  );
  return { fromLine: before.line, toLine: after?.line };
}

function whenOf({ walks, traced }: RunTree, gap: Interval) {
  const within = walks.find(({ span }) => span.startUs <= gap.startUs && gap.endUs <= span.endUs);
  if (within) return { is: "in", walk: within.name } as const;
  const earlier = walks.findLast(({ span }) => span.endUs <= gap.startUs);
  if (!earlier) return walks[0] && ({ is: "before", walk: walks[0].name } as const);
  // Below trace level, a walk is last heard of at its last change or call, and may go on long after.
  const mayGoOn = !traced && earlier.span.endUs === gap.startUs && !changesResources(earlier.name);
  return { is: mayGoOn ? "in_or_after" : "after", walk: earlier.name } as const;
}

function find({ run }: Evidence) {
  const holdsOthers = (span: TreeSpan) => span.children.some(({ type }) => type === "vertex" || type === "walk");
  // A walk whose log has no vertices is not idle between its calls.
  const explained = run.spans.filter((span) =>
    span.type === "walk" ? !run.traced || !holdsOthers(span) : !holdsOthers(span) && stepOf(span) !== "test_run",
  );
  const evaluations = expensiveEvaluations(run).flatMap(([, each]) => each);
  const gaps = subtract([run.span], [...explained, ...evaluations, ...walksSlowForSize(run)]).filter(
    (gap) => lengthOf(gap) >= (run.coarse ? MIN_GAP_US * 4 : MIN_GAP_US),
  );
  const longest = greatest(gaps, lengthOf);
  if (!longest) return [];
  const facts = {
    gaps: gaps.length,
    longestMs: toMs(lengthOf(longest)),
    mostlyOne: lengthOf(longest) >= coveredUs(gaps) * 0.9,
    when: whenOf(run, longest),
    lines: linesOf(run, longest),
    traced: run.traced,
  };
  return [{ facts, stakeMs: toMs(coveredUs(gaps)), estimated: run.coarse }];
}

export const unexplained = defineRule({ id: "unexplained", kind: "unexplained", find, identity: onlyOne });
