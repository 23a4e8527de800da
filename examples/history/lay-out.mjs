// Puts the recorded runs in a state directory, as saved traces. They were recorded within minutes of each other, so
// their dates are spread over the last four weeks, and each says so in an attribute. All else is as it was recorded.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { groups, min } from "d3-array";

const HOUR_MS = 3_600_000;
const [OLDEST_MS, NEWEST_MS] = [27 * 24 * HOUR_MS, 2 * HOUR_MS];
const TIME = /(?<=[tT]imeUnixNano":")\d+/g;
const RESOURCE = '"resource":{"attributes":[';
const MARK = JSON.stringify({ key: "example", value: { stringValue: "date moved" } });

export function layOutHistory(state) {
  const text = String(brotliDecompressSync(readFileSync(new URL("runs.jsonl.br", import.meta.url))));
  const recorded = text.trimEnd().split("\n").map(JSON.parse);
  const directory = path.join(state, "traces");
  mkdirSync(directory, { recursive: true });
  for (const [place, [, runs]] of groups(recorded, ({ project }) => project).entries()) {
    for (const [index, { trace }] of runs.entries()) {
      const ageMs = NEWEST_MS + (OLDEST_MS - NEWEST_MS) * (1 - (index + 1) / runs.length) + place * 1.7 * HOUR_MS;
      const startMs = Math.round(Date.now() - ageMs);
      const shiftNs = BigInt(startMs - Math.round(min(trace.match(TIME), Number) / 1e6)) * 1_000_000n;
      const moved = trace.replace(TIME, (ns) => BigInt(ns) + shiftNs).replaceAll(RESOURCE, `${RESOURCE}${MARK},`);
      const stamp = new Date(startMs).toISOString().replace(/[-:]|\.\d+/g, "");
      writeFileSync(path.join(directory, `${stamp}-${/"traceId":"(\w{6})/.exec(trace)[1]}.jsonl`), moved);
    }
  }
}
