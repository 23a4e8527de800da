// The words of a summary that the terminal and the page share.
import { PART_LABELS } from "@tfwalk/analysis/measure/part-labels";
import type { SummaryFix, SummaryPart, TimeSpent } from "@tfwalk/analysis/summary/summary-types";
import { counted, duration, percent } from "@tfwalk/model/phrase";
import { sort } from "d3-array";

const HOUR_MS = 3_600_000;

/** Days would read as working days, or as the period's. */
export const hours = (ms: number): string =>
  ms < HOUR_MS
    ? duration(ms)
    : `${(ms / HOUR_MS).toLocaleString("en", { maximumFractionDigits: ms < 100 * HOUR_MS ? 1 : 0 })}h`;

const SIGNED_PERCENT = new Intl.NumberFormat("en", { style: "percent", signDisplay: "exceptZero" });

export const change = ({ totalMs, beforeMs }: TimeSpent): string =>
  beforeMs > 0 ? SIGNED_PERCENT.format(totalMs / beforeMs - 1) : "-";

/** In the order of a run. */
export const phasesIn = ({ wallTimePartsMs }: TimeSpent) =>
  Object.entries({ ...PART_LABELS, unknown: "unknown" })
    .map(([phase, label]) => ({ phase, label, ms: wallTimePartsMs[phase as SummaryPart] ?? 0 }))
    .filter(({ ms }) => ms > 0);

export const longestPhases = (spent: TimeSpent, most: number): string =>
  sort(phasesIn(spent), ({ ms }) => -ms)
    .filter(({ ms }) => ms >= spent.totalMs / 100)
    .slice(0, most)
    .map(({ label, ms }) => `${label} ${percent(ms, spent.totalMs)}`)
    .join(", ");

export const headline = ({ runs, totalMs, failed }: TimeSpent): string =>
  runs === 0
    ? "No stored run matches"
    : `${counted(runs, "run")} took ${hours(totalMs)}, and ${failed > 0 ? failed.toLocaleString("en") : "none"} failed`;

export function periodBefore({ totalMs, beforeMs }: TimeSpent): string {
  if (beforeMs <= 0) return "The period before has no runs.";
  const share = percent(Math.abs(totalMs - beforeMs), beforeMs);
  const than = `${share} ${totalMs > beforeMs ? "more" : "less"} than`;
  return `The total is ${share === "0%" ? "about the same as" : than} the ${hours(beforeMs)} of the period before.`;
}

export const TITLES = { failures: "Failures, by cause", fixes: "Fixes, by estimated saving" };

export const retried = (passed: number): string =>
  `${passed.toLocaleString("en")} passed when the same commit ran again`;

export const overlapAmong = (fixes: SummaryFix[]): string[] =>
  new Set(fixes.map(({ project }) => project)).size < fixes.length
    ? ["The fixes of one project may save the same time, so their savings do not add up."]
    : [];
