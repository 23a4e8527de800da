import { tzOffset } from "@date-fns/tz/tzOffset";

export function checkTimezone(name: string): void {
  if (Number.isNaN(tzOffset(name, new Date(0)))) {
    throw new Error(`"${name}" is not a time zone. Give a name such as Europe/Berlin, or an offset such as +05:30.`);
  }
}

/** Minutes east of UTC when the zone's clocks showed `wallUs`. */
export function offsetAtWallTime(zone: string, wallUs: number): number {
  const wallMs = wallUs / 1000;
  return Math.round(tzOffset(zone, new Date(wallMs - tzOffset(zone, new Date(wallMs)) * 60_000)));
}
