// An estimate in sentences, which the page shares. It needs nothing of Node.

import type { Basis, Estimate, EstimatedChange } from "@tfwalk/analysis/estimate/estimate-types";
import { code, counted, joined, type Phrase, phrase, roughly, some } from "@tfwalk/model/phrase";

/** One change is worth naming if it is this much of the apply. */
const LEADING_SHARE = 0.25;

const WHOSE: Record<Basis, string> = {
  resource: "of its own",
  block: "of its block",
  project: "of its type in this project",
  all: "of its type in all projects",
};

const GOING_BY: Record<Basis, string> = {
  resource: "the resource's own history",
  block: "its block's other instances",
  project: "its type in this project",
  all: "its type in all projects",
};

const rounded = (ms: number): string => roughly(ms).replace("about ", "");

export const basisOf = ({ action, basis, samples }: EstimatedChange): string =>
  basis ? `${counted(samples, action)} ${WHOSE[basis]}` : "no history";

/** Where nobody asked for it, an estimate is shown only if it has changes with some history. */
export const isWorthTelling = ({ changes, bases }: Estimate): boolean => changes > 0 && Object.keys(bases).length > 0;

function timeSentence({ estimateMs, lowMs, highMs, changes, unknown, bases, parallelism }: Estimate): Phrase {
  if (changes === 0 && unknown.length === 0)
    return phrase`The plan changes no resource, so its apply takes ${roughly(estimateMs)}.`;
  const what = phrase`to apply ${counted(changes, "change")} at ${code(`-parallelism=${parallelism}`)}`;
  if (unknown.length > 0) {
    // What is unknown may be quick, and half of all applies would then beat the middle.
    const isAll = rounded(lowMs) === rounded(estimateMs) || Object.keys(bases).length === 0;
    return phrase`At least ${rounded(lowMs)} ${what}.${isAll ? "" : ` The changes that have history take ${roughly(estimateMs)}.`}`;
  }
  const range = rounded(lowMs) === rounded(highMs) ? "" : ` (${rounded(lowMs)} to ${rounded(highMs)})`;
  return phrase`About ${rounded(estimateMs)}${range} ${what}.`;
}

function leadingSentences({ criticalPath, estimateMs }: Estimate): Phrase[] {
  const [longest] = criticalPath.toSorted((a, b) => b.durationMs - a.durationMs);
  if (!longest || longest.durationMs < estimateMs * LEADING_SHARE) return [];
  const time = rounded(Math.min(longest.durationMs, estimateMs));
  return [phrase`${code(longest.name)} is ${time} of that, based on ${basisOf(longest)}.`];
}

function turnsSentences({ takingTurns }: Estimate): Phrase[] {
  return takingTurns > 1
    ? [
        phrase`It assumes that ${counted(takingTurns, "action")} are held to a limit on concurrency, as earlier ones seemed to.`,
      ]
    : [];
}

function unknownSentences({ unknownByAction }: Estimate): Phrase[] {
  const lists = Object.entries(unknownByAction).map(
    ([action, names]) => phrase`the ${action}${names.length > 1 ? "s" : ""} of ${some(names)}`,
  );
  return lists.length > 0 ? [phrase`Not counted, for lack of history: ${joined(lists, "; ")}.`] : [];
}

function basesSentences({ bases }: Estimate): Phrase[] {
  const used = (Object.keys(GOING_BY) as Basis[]).filter((basis) => bases[basis]);
  const [only] = used;
  if (!only) return [];
  if (used.length === 1) return [phrase`Times are based on ${GOING_BY[only]}.`];
  return [
    phrase`Times are based on ${joined(used.map((basis) => phrase`${GOING_BY[basis]} (${bases[basis] ?? 0})`))}.`,
  ];
}

export const briefSentences = (estimate: Estimate): Phrase[] =>
  [timeSentence, leadingSentences, turnsSentences, unknownSentences].flatMap((say) => say(estimate));

export const describeEstimate = (estimate: Estimate): Phrase =>
  joined([...briefSentences(estimate), ...basesSentences(estimate)], " ");
