// A date is a different stretch of time in each zone.
import { DAY_MS } from "@tfwalk/model";

/** Every zone's offset is a multiple of this, and at most 14 hours. */
const [STEP_MS, MOST_AHEAD_MS] = [15 * 60_000, 14 * 3_600_000];

export function isZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

/** The first moment of a date such as 2026-12-24, or of one that is `later` days on. A change of clocks may skip midnight. */
export function startOfDay(date: string, timeZone = "UTC", later = 0): number {
  const utcMs = Date.parse(date) + later * DAY_MS;
  const dayAt = new Intl.DateTimeFormat("en", { timeZone, day: "numeric" }).format;
  const daysBefore = [1, 2].map((days) => new Date(utcMs - days * DAY_MS).getUTCDate());
  let ms = utcMs - MOST_AHEAD_MS;
  while (daysBefore.includes(Number(dayAt(ms)))) ms += STEP_MS;
  return ms;
}
