import { sort } from "d3-array";
import { withFittingAdvice } from "../advice/fit.ts";
import { possibleIn } from "../advice/possible.ts";
import { withRemedy } from "../advice/remedies.ts";
import type { Measures } from "../measure/measures.ts";
import { sourceOf } from "../measure/source.ts";
import type { UnwordedFinding } from "../report-types.ts";
import { spanRefOf } from "../run/run-tree.ts";
import { nameOf, stepOf, type TreeSpan } from "../run/span-tree.ts";
import type { Candidate, Evidence, Rule } from "./rule.ts";
import { COST_RULES, FAILURE_RULES, LAST_RULES } from "./rules.ts";
import { addUpWalks } from "./shared/add-up.ts";
import { quoteAbout } from "./shared/quote.ts";
import { waitedFor } from "./shared/waited-for.ts";

const MIN_SHARE = 0.05;
const MIN_STAKE_MS = 200;
/** Between whole-second stamps, one second may be no time at all. */
const MIN_COARSE_STAKE_MS = 1500;
/** Of two things in turn, running them together saves half. A cause that is worth less does not lead its symptom. */
const MIN_SHARE_OF_SYMPTOM = 0.45;
/** A fix leads work whose speeding up would gain less, unless it is a trifle beside that work. */
const MIN_SHARE_OF_RIVALLED = 0.2;

function savesMore(other: Candidate, { advice }: Candidate): boolean {
  if (other.gainMs === undefined || !advice) return false;
  const ownMs = other.advice?.id === advice.id ? 0 : (other.advice?.savingMs ?? 0);
  return advice.savingMs > Math.max(other.gainMs, ownMs, other.stakeMs * MIN_SHARE_OF_RIVALLED);
}

function isSymptom(other: Candidate, cause: Candidate): boolean {
  if (cause.stakeMs < other.stakeMs * MIN_SHARE_OF_SYMPTOM) return false;
  if (other.span && cause.affected?.has(other.span)) return true;
  return (other.symptomOf ?? other.rule.symptomOf ?? []).includes(cause.rule.id) && (cause.explains?.(other) ?? true);
}

/** What times only suggest is not said beside what was measured of the same work. */
function measuresGuess({ rule, stakeMs, affected }: Candidate, guess: Candidate): boolean {
  if (!guess.measuredBy?.includes(rule.id) || stakeMs < guess.stakeMs * MIN_SHARE_OF_SYMPTOM) return false;
  const members = guess.members ?? [];
  return members.filter((span) => affected?.has(span)).length > members.length / 2;
}

/** By the time at stake, but with each cause above its symptoms. */
function rank(candidates: Candidate[]): Candidate[] {
  const ranked: Candidate[] = [];
  for (const cause of sort(candidates, (each) => -each.stakeMs)) {
    const symptom = ranked.findIndex((other) => isSymptom(other, cause) || savesMore(other, cause));
    ranked.splice(symptom < 0 ? ranked.length : symptom, 0, cause);
  }
  return ranked;
}

function apply(rules: Rule[], evidence: Evidence, leastMs = 0, earlier: Candidate[] = []): Candidate[] {
  const found = [...earlier];
  for (const rule of rules)
    found.push(...rule.find(evidence, found).flatMap((match) => (match.stakeMs >= leastMs ? { ...match, rule } : [])));
  return found;
}

const testStepOf = (span: TreeSpan | undefined): string | undefined =>
  span && (stepOf(span) === "test_run" ? span.name : testStepOf(span.parent));

/** With the line that it quotes, and with advice that fits. */
function complete(evidence: Evidence, found: Candidate): Candidate {
  const { run, durationMs } = evidence;
  const { rule, span, members, facts } = found;
  const quote = rule.quotes && span && !run.overlaps ? quoteAbout(run, members ?? [span]) : undefined;
  // What a process waited for does not say why it died.
  const mayHaveWaited = rule.quotes || (rule.kind !== "crash" && FAILURE_RULES.some(({ id }) => id === rule.id));
  const wait = mayHaveWaited && span ? waitedFor(run, span) : undefined;
  const block = span?.type === "vertex" ? nameOf(span).block : undefined;
  // Any other finding adds up the work of several blocks.
  const isOfOne =
    span?.type === "walk" || rule.kind === "slow_resource" || rule.kind === "failure" || rule.kind === "unfinished";
  const testStep = isOfOne ? testStepOf(span?.parent) : undefined;
  const fitting = withFittingAdvice(evidence, {
    ...possibleIn(durationMs, found),
    facts: { block, quote, waitedFor: wait, testStep, ...facts },
  });
  return fitting.advice ? fitting : withFittingAdvice(evidence, withRemedy(evidence, fitting, quote));
}

/** What is too small to matter, or to measure, is left out. */
export function findAll(
  measures: Measures,
  options: Partial<Pick<Evidence, "slots" | "configuration" | "enoughMs" | "isShown">>,
  wanted: (rule: Rule) => boolean = () => true,
): UnwordedFinding[] {
  const { run, busyMs } = measures;
  // A long wait for a person must not hide what the machine did.
  const enoughMs = options.enoughMs ?? Math.max(busyMs * MIN_SHARE, run.coarse ? MIN_COARSE_STAKE_MS : MIN_STAKE_MS);
  const evidence: Evidence = { ...measures, ...options, enoughMs };
  const sure = COST_RULES.filter((rule) => wanted(rule) && (!run.overlaps || rule.sureDespiteOverlap));
  const [failures, costs] = [apply(FAILURE_RULES, evidence), apply(sure, evidence, enoughMs)];
  const explained = new Set([...failures, ...costs].flatMap((each) => each.members ?? []));
  const news = costs.filter((cost) => {
    const {
      rule: { id },
      span,
    } = cost;
    if (costs.some((other) => measuresGuess(other, cost))) return false;
    if (id === "slow_resource" && span && explained.has(span)) return false;
    return (
      id === "retries" ||
      id === "connecting" ||
      !failures.some((each) => each.rule.kind === "unfinished" && span && each.span === span)
    );
  });
  const all = apply(failures.length === 0 && !run.overlaps ? LAST_RULES.filter(wanted) : [], evidence, 0, news);
  const completed = (candidates: Candidate[]) => candidates.map((each) => complete(evidence, each));
  return [...completed(failures), ...rank(addUpWalks(completed(all)))].map(
    ({ rule, kind, part, stakeMs, advice, estimated, span, source, facts }) => ({
      rule: rule.id,
      kind: kind ?? rule.kind,
      part,
      stakeMs,
      advice,
      estimated,
      span: span && spanRefOf(run, span),
      source: source ?? (span && sourceOf(options.configuration, span)),
      facts,
    }),
  );
}
