// What a summary could not count.
import type { Summary } from "@tfwalk/analysis/summary/summary-types";
import { counted, percent } from "@tfwalk/model/phrase";

/** A smaller gap may be no more than a night or a weekend. */
const LEAST_COVERED = 0.9;

/** `firstMs` is when the oldest stored run began. */
export function summaryNotes(summary: Omit<Summary, "notes">, firstMs = Number.NEGATIVE_INFINITY): string[] {
  const { runs, groups, by, uncounted, notAnalysed, from, to } = summary;
  const [coveredMs, periodMs] = [Date.parse(from) - firstMs, Date.parse(to) - Date.parse(from)];
  const { parts, failures, fixes } = uncounted;
  const lacks = [
    parts > 0 && `the phases of ${counted(parts, "run")}`,
    failures > 0 && `why ${counted(failures, "run")} failed`,
    fixes > 0 && `the fixes of ${counted(fixes, "run")}`,
  ].filter((lack) => lack !== false);
  const why = notAnalysed
    ? `${counted(notAnalysed, "run is", "runs are")} still to be analysed, so try again later.`
    : "The history lacks that data, as it does when a run was stored by an earlier release and its spans have expired.";
  return [
    coveredMs < LEAST_COVERED * periodMs &&
      `History covers only the last ${percent(coveredMs, periodMs)} of the period before, so a rise may not be real.`,
    lacks.length > 0 && `This leaves out ${new Intl.ListFormat("en").format(lacks)}. ${why}`,
    runs > 0 &&
      by !== "project" &&
      groups.every(({ name }) => name === undefined) &&
      "History has no value of that attribute for any of these runs.",
  ].filter((note) => note !== false);
}
