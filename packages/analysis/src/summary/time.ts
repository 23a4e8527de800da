// Where the time went.
import { group, sort, sum } from "d3-array";
import type { Summary, SummaryPart, TimeSpent } from "./summary-types.ts";
import type { TalliedRun } from "./tally.ts";

function spentBy(runs: TalliedRun[], beforeMs: number): TimeSpent {
  const partsMs: TimeSpent["wallTimePartsMs"] = {};
  let totalMs = 0;
  for (const { durationMs, tally } of runs) {
    const own = tally?.partsMs ?? { unknown: durationMs };
    for (const part of Object.keys(own) as SummaryPart[]) {
      const ms = (own as typeof partsMs)[part] ?? 0;
      if (ms > 0) partsMs[part] = (partsMs[part] ?? 0) + ms;
      totalMs += ms;
    }
  }
  return { runs: runs.length, failed: sum(runs, (run) => +run.failed), totalMs, beforeMs, wallTimePartsMs: partsMs };
}

function added(all: TimeSpent[]): TimeSpent {
  const partsMs: TimeSpent["wallTimePartsMs"] = {};
  for (const { wallTimePartsMs } of all) {
    for (const [part, ms] of Object.entries(wallTimePartsMs) as [SummaryPart, number][]) {
      partsMs[part] = (partsMs[part] ?? 0) + ms;
    }
  }
  const of = (field: Exclude<keyof TimeSpent, "wallTimePartsMs">) => sum(all, (each) => each[field]);
  const [runs, failed, totalMs, beforeMs] = [of("runs"), of("failed"), of("totalMs"), of("beforeMs")];
  return { runs, failed, totalMs, beforeMs, wallTimePartsMs: partsMs };
}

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
