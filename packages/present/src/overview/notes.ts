// What a summary could not count.
import type { Summary } from "@tfwalk/analysis/summary/summary-types";
import { counted } from "@tfwalk/model/phrase";

export function summaryNotes({ runs, groups, by, uncounted, notAnalysed }: Omit<Summary, "notes">): string[] {
  const { parts, failures, fixes } = uncounted;
  const lacks = [
    parts > 0 && `the phases of ${counted(parts, "run")}`,
    failures > 0 && `why ${counted(failures, "run")} failed`,
    fixes > 0 && `the fixes of ${counted(fixes, "run")}`,
  ].filter((lack) => lack !== false);
  const why = notAnalysed
    ? `${counted(notAnalysed, "run is", "runs are")} still to be analysed, so ask again.`
    : "History does not have them, as for a run of an earlier release whose spans have expired.";
  return [
    lacks.length > 0 && `This leaves out ${new Intl.ListFormat("en").format(lacks)}. ${why}`,
    runs > 0 &&
      by !== "project" &&
      groups.every(({ name }) => name === undefined) &&
      "History has no value of that attribute for any of these runs.",
  ].filter((note) => note !== false);
}
