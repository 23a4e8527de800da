// What a summary could not count.
import type { Summary } from "@tfwalk/analysis/summary/summary-types";
import { counted } from "@tfwalk/model/phrase";

/** `waiting` runs have not been analysed yet, and are among those of `uncounted`. */
export function summaryNotes({ runs, groups, by, uncounted }: Omit<Summary, "notes">, waiting: number): string[] {
  const { parts, failures, fixes } = uncounted;
  const lacks = [
    parts > 0 && `the phases of ${counted(parts, "run")}`,
    failures > 0 && `why ${counted(failures, "run")} failed`,
    fixes > 0 && `the fixes of ${counted(fixes, "run")}`,
  ].filter((lack) => lack !== false);
  const why =
    waiting > 0
      ? `${counted(waiting, "run is", "runs are")} still to be analysed, so ask again.`
      : "History does not have them, as for a run of an earlier release whose spans have expired.";
  return [
    lacks.length > 0 && `This leaves out ${new Intl.ListFormat("en").format(lacks)}. ${why}`,
    runs > 0 &&
      by !== "project" &&
      groups.every(({ name }) => name === undefined) &&
      "History has no value of that attribute for any of these runs.",
  ].filter((note) => note !== false);
}
