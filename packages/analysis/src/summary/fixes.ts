// Which fixes would save most, of those that still apply.
import { bisectLeft, bisectRight, flatGroup, group, groups, max, pairs, rollup, sort, sum } from "d3-array";
import type { SummaryFix } from "./summary-types.ts";
import type { TalliedRun } from "./tally.ts";

export type UnwordedFix = Omit<SummaryFix, "text" | "textParts" | "source">;

type ModeOf = (run: TalliedRun) => string;

/** Runs with the same of these three are of one kind. */
const seriesOf = (run: TalliedRun): string => run.series;
const ownMode: ModeOf = (run) => run.mode;
const traitsOf = (run: TalliedRun) => run.tally?.traits;
const startOf = (run: TalliedRun): number => run.startedAtMs;

/** Whoever takes the advice to skip the refresh starts another series, whose mode has that flag. */
const refreshedOrNot: ModeOf = ({ mode }) =>
  mode
    .split(" ")
    .filter((flag) => flag !== "normal" && flag !== "-refresh=false")
    .join(" ");

/** By kind, when each of the runs began that would have shown a fix. */
function witnessesAmong(runs: TalliedRun[], modeOf: ModeOf) {
  const able = runs.filter((run) => run.comparable && run.tally?.savingsMs);
  const timesOf = (own: TalliedRun[]) => ({
    all: own.map(startOf),
    merged: own.filter((run) => !run.proposed).map(startOf),
  });
  return { modeOf, byKind: rollup(able, timesOf, seriesOf, modeOf, traitsOf) };
}

/**
 * Since it was last advised, more runs of some kind have gone without it than ever did before. So one run will do
 * where every run had it, and a cause that comes and goes takes more. A pull request does not mend the default branch.
 */
function isGone(advised: TalliedRun[], { modeOf, byKind }: ReturnType<typeof witnessesAmong>): boolean {
  const merged = advised.filter((run) => !run.proposed);
  const lastMs = max(advised, startOf) ?? 0;
  return flatGroup(advised, seriesOf, modeOf, traitsOf).some(([series, mode, traits, own]) => {
    const times = byKind.get(series)?.get(mode)?.get(traits)?.[merged.length > 0 ? "merged" : "all"] ?? [];
    const gaps = pairs([...own.map(startOf), lastMs], (a, b) => bisectLeft(times, b) - bisectRight(times, a));
    return times.length - bisectRight(times, lastMs) > Math.max(0, max(gaps) ?? 0);
  });
}

function fixesOfProject(project: string, runs: TalliedRun[]): UnwordedFix[] {
  const usual = witnessesAmong(runs, ownMode);
  const all = runs.flatMap((run) => Object.entries(run.tally?.savingsMs ?? {}).map(([id, ms]) => ({ run, id, ms })));
  return groups(all, ({ id }) => id).flatMap(([id, same]) => {
    const [advised, savingMs] = [same.map(({ run }) => run), sum(same, ({ ms }) => ms)];
    const witnesses = id === "skip_refresh" ? witnessesAmong(runs, refreshedOrNot) : usual;
    if (savingMs === 0 || isGone(advised, witnesses)) return [];
    const lastRunId = (advised.at(-1) as TalliedRun).id;
    return { id, project: project || undefined, runs: advised.length, savingMs, lastRunId };
  });
}

/** The runs are oldest first. */
export const rankedFixes = (runs: TalliedRun[]): UnwordedFix[] =>
  sort(
    [...group(runs, (run) => run.project)].flatMap(([project, own]) => fixesOfProject(project, own)),
    (fix) => -fix.savingMs,
  );
