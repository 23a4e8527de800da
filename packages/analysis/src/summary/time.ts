// Where the time went.
import { group, sort, sum } from "d3-array";
import type { Summary, SummaryPart, TimeSpent } from "./summary-types.ts";
import type { TalliedRun } from "./tally.ts";

type PartsMs = TimeSpent["wallTimePartsMs"];

function addParts(all: PartsMs[]): PartsMs {
  const sums = new Map<string, number>();
  for (const partsMs of all) {
    for (const part in partsMs) sums.set(part, (sums.get(part) ?? 0) + (partsMs[part as SummaryPart] ?? 0));
  }
  return Object.fromEntries([...sums].filter(([, ms]) => ms > 0));
}

const spentBy = (runs: TalliedRun[], beforeMs: number): TimeSpent => ({
  runs: runs.length,
  failed: sum(runs, (run) => +run.failed),
  totalMs: sum(runs, (run) => run.durationMs),
  beforeMs,
  wallTimePartsMs: addParts(runs.map(({ tally, durationMs }) => tally?.partsMs ?? { unknown: durationMs })),
});

const added = (all: TimeSpent[]): TimeSpent => ({
  runs: sum(all, (each) => each.runs),
  failed: sum(all, (each) => each.failed),
  totalMs: sum(all, (each) => each.totalMs),
  beforeMs: sum(all, (each) => each.beforeMs),
  wallTimePartsMs: addParts(all.map((each) => each.wallTimePartsMs)),
});

/** A group that had runs only in the period before is there too. */
export function timeSpent(
  runs: TalliedRun[],
  beforeMs: ReadonlyMap<string, number>,
  limit: number,
): TimeSpent & Pick<Summary, "groups" | "rest"> {
  const byName = group(runs, (run) => run.group);
  const all = [...new Set([...byName.keys(), ...beforeMs.keys()])].map((name) => ({
    name: name || undefined,
    ...spentBy(byName.get(name) ?? [], beforeMs.get(name) ?? 0),
  }));
  const ranked = sort(
    all,
    (each) => -each.totalMs,
    (each) => -each.beforeMs,
    (each) => each.name,
  );
  const rest = ranked.slice(limit);
  return {
    ...added(all),
    groups: ranked.slice(0, limit),
    rest: rest.length > 0 ? { groups: rest.length, ...added(rest) } : undefined,
  };
}
