// Writes the bundled log again as if Terraform were running now: at its recorded pace, with today's times.
import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";

const STAMP = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g;
const ENTRY_START = new RegExp(`^(?=${STAMP.source})`, "m");

export async function replay(file) {
  const entries = String(gunzipSync(readFileSync(new URL("apply.log.gz", import.meta.url)))).split(ENTRY_START);
  const timeOf = (entry) => Date.parse(entry.match(STAMP)[0]);
  const shiftMs = Date.now() - timeOf(entries[0]);
  for (const entry of entries) {
    const earlyMs = timeOf(entry) + shiftMs - Date.now();
    if (earlyMs > 0) await sleep(earlyMs);
    appendFileSync(
      file,
      entry.replace(STAMP, (stamp) => new Date(Date.parse(stamp) + shiftMs).toISOString()),
    );
  }
}
