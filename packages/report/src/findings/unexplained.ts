// What no other finding accounts for. It is said to be so, rather than left out or guessed at.
import { changesResources } from "@tfwalk/model";
import { greatest, least, sum } from "d3-array";
import { code, counted, duration, type Phrase, percent, phrase } from "../format/phrase.ts";
import { expensiveEvaluations } from "../measure/evaluations.ts";
import { callsOf } from "../measure/totals.ts";
import { coveredUs, type Interval, lengthOf, subtract, toMs } from "../run/intervals.ts";
import type { RunTree } from "../run/run-tree.ts";
import { numberOf, stepOf, type TreeSpan } from "../run/span-tree.ts";
import type { Candidate, Evidence } from "./candidate.ts";
import { walksSlowForSize } from "./own-work.ts";
import { describeLoad } from "./slots.ts";
import { timeOf, tookOfRun } from "./wording.ts";

/** Every process has shorter gaps than this. */
const MIN_GAP_US = 500_000;

/** Where the log is silent during a gap. */
function placeInLog(run: RunTree, gap: Interval): Phrase {
  const silences = run.span.events.flatMap((event) => {
    const [ms, line] = [numberOf(event, "terraform.silence_ms"), numberOf(event, "terraform.log.line")];
    if (!ms || !line) return [];
    return { ms, line, sharedUs: Math.min(gap.endUs, event.timeUs + ms * 1000) - Math.max(gap.startUs, event.timeUs) };
  });
  const silence = greatest(silences, ({ sharedUs }) => sharedUs);
  if (silence && silence.sharedUs >= lengthOf(gap) / 3) {
    return phrase`The log is silent for ${duration(silence.ms)} before line ${String(silence.line)}.`;
  }
  const before =
    greatest(
      run.spans.filter((span) => span.endUs <= gap.startUs),
      (span) => span.line,
    ) ?? run.span;
  const after = least(
    run.spans.filter((span) => span.startUs >= gap.endUs && span.line > before.line),
    (span) => span.line,
  );
  const until = after ? `line ${after.line}` : "the end";
  return phrase`It lies between line ${String(before.line)} and ${until} of the log.`;
}

function whenOf({ walks, traced }: RunTree, gap: Interval): { when: Phrase; hint?: Phrase } {
  const within = walks.find(({ span }) => span.startUs <= gap.startUs && gap.endUs <= span.endUs);
  if (within) return { when: phrase` in the ${code(within.name)} walk` };
  const earlier = walks.findLast(({ span }) => span.endUs <= gap.startUs);
  // Below trace level, a walk is last heard of at its last change or call, and may go on long after.
  if (earlier && !traced && earlier.span.endUs === gap.startUs && !changesResources(earlier.name)) {
    return {
      when: phrase` in or after the ${code(earlier.name)} walk`,
      hint: phrase`At this level Terraform logs nothing while it evaluates expressions, whether one costly or very many.`,
    };
  }
  if (earlier) return { when: phrase` after the ${code(earlier.name)} walk` };
  if (walks.length === 0) return { when: phrase`` };
  return {
    when: phrase` before the first walk`,
    hint: phrase`There Terraform loads the configuration, checks its providers' checksums and sets up the backend.`,
  };
}

export function findUnexplained({ run, durationMs }: Evidence): Candidate[] {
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
  const stakeMs = toMs(coveredUs(gaps));
  const { when, hint } = whenOf(run, longest);
  const isAll = lengthOf(longest) >= coveredUs(gaps) * 0.9;
  const details = [
    ...(isAll
      ? []
      : [phrase`The longest of ${counted(gaps.length, "gap")} is ${duration(toMs(lengthOf(longest)))}${when}.`]),
    placeInLog(run, longest),
    ...(hint ? [hint] : []),
    ...(run.traced ? [] : [phrase`${code("TF_LOG=trace")} may show more.`]),
  ];
  const title = phrase`The log does not explain ${timeOf(stakeMs, run.coarse)}${isAll ? when : ""}, ${percent(stakeMs, durationMs)} of the run`;
  return [{ kind: "unexplained", stakeMs, title, details, estimated: run.coarse }];
}

/** A long walk that the other findings leave mostly unaccounted for. */
export function findSpreadWork(evidence: Evidence, found: Candidate[]): Candidate[] {
  const { run, durationMs, busyMs, partsMs, estimated, enoughMs } = evidence;
  const walk = greatest(run.walks, (each) => lengthOf(each.span));
  if (!walk) return [];
  const stakeMs = Math.min(toMs(lengthOf(walk.span)), partsMs.refresh + partsMs.changes + partsMs.validate);
  const restMs = durationMs - sum(found, (each) => each.stakeMs);
  if (Math.min(stakeMs, restMs) < Math.max(enoughMs, 1000, busyMs / 2)) return [];
  const calls = callsOf(walk.spans);
  const details =
    walk.resources.length > 0
      ? [phrase`No one thing in it stands out.`, describeLoad(walk)]
      : [
          phrase`The log names no resource in it.`,
          calls.length > 0
            ? phrase`Its ${counted(calls.length, "API call")} took ${duration(toMs(coveredUs(calls)))}.`
            : placeInLog(run, walk.span),
          ...(run.traced ? [] : [phrase`${code("TF_LOG=trace")} would show what it did.`]),
        ];
  const title = phrase`The ${code(walk.name)} walk ${tookOfRun(evidence, stakeMs, estimated)}`;
  return [{ kind: "phase", stakeMs, title, details, estimated, span: walk.span }];
}
