import { DAY_MS } from "@tfwalk/model";
import { seriesMarks, withMode } from "@tfwalk/model/series-words";
import { NO_PROJECT, type SeriesKey } from "@tfwalk/model/stored-run";

export { NO_PROJECT };

/** Its command and mode, its workspace unless that is the usual one, and what tells it from those `among` which it is. */
export function seriesWords(key: SeriesKey, among: readonly SeriesKey[] = []): string {
  const { command = "run", workspace = "default", mode } = key;
  const marks = seriesMarks(key, among).join(", ");
  return `${withMode(command, mode)}${workspace === "default" ? "" : ` in ${workspace}`}${marks && ` (${marks})`}`;
}

export const seriesName = (key: SeriesKey, among?: readonly SeriesKey[]): string =>
  `${key.project ?? NO_PROJECT} ${seriesWords(key, among)}`;

export const RESULT_WORDS: Record<string, string> = {
  success: "succeeded",
  failure: "failed",
  cancellation: "interrupted",
  incomplete: "unfinished",
  unknown: "not known",
};

const DAY = { day: "numeric", month: "short" } as const;
const TIME = { hour: "2-digit", minute: "2-digit" } as const;
const formatOf = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat("en-GB", options).format;

// All of these are in the browser's time zone.
export const dayOf = formatOf(DAY);
export const timeOf = formatOf(TIME);
export const secondOf = formatOf({ ...TIME, second: "2-digit" });
const [thisYear, otherYear] = [formatOf({ ...DAY, ...TIME }), formatOf({ ...DAY, year: "numeric" })];

export function whenOf(stamp: string): string {
  const date = new Date(stamp);
  return Date.now() - date.getTime() < 330 * DAY_MS ? thisYear(date) : otherYear(date);
}

export const shortCommit = (commit: string): string => commit.slice(0, 7);
