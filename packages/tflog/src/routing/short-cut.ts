// The usual line of a large log has no prefix and the same head as the line before, and four in five say nothing that
// tfwalk uses. This decides both on the bytes. Whatever it is not sure of takes the long way, which gives the same result.

import { POLL_OPENINGS, readNamedLogger } from "../plugin/plugin-lines.ts";
import { RECORD_OPENINGS } from "../plugin/structured.ts";
import { LONGEST_DISORDER_US } from "../runs/clock.ts";
import type { Lanes } from "../runs/lanes.ts";
import { endsAtNextLine } from "../runs/own-work.ts";
import { MINUTE_US } from "../runs/run-log.ts";
import { ByteTrie } from "../text/byte-trie.ts";
import { HeadPattern } from "../text/head-pattern.ts";
import type { ShortCut } from "../text/lines.ts";
import { BANNER_OPENINGS } from "./line-router.ts";
import { BACKEND_OPENING, coreLines, endContinuation, PLUGIN_OPENINGS, readCoreMessage } from "./messages.ts";

const readers = Object.entries(coreLines).map(([opening, read]) => ({ length: opening.length, read }));
// After a digit or a brace there may be another record, to which this head is only a prefix.
const longWay = [...BANNER_OPENINGS, BACKEND_OPENING, "2", "{", " "];
const coreTrie = new ByteTrie([...Object.keys(coreLines), ...PLUGIN_OPENINGS, ...longWay]);
const FIRST_LONG_WAY = readers.length + PLUGIN_OPENINGS.length;
const pluginTrie = new ByteTrie([...RECORD_OPENINGS, ...POLL_OPENINGS]);
const COLON = 58;

function isUsedPluginLine(bytes: Uint8Array, at: number, end: number): boolean {
  let colon = at;
  while (colon < end && bytes[colon] !== COLON) colon++;
  return pluginTrie.find(bytes, colon + 2, end) >= 0;
}

export function shortCutFor(lanes: Lanes): ShortCut {
  const pattern = new HeadPattern();

  return (text, bytes, view, start, end) => {
    const { lane, head } = lanes;
    const { run } = lane;
    const plain = lane.shape === "" && lane.key === "" && lane.doubtfulBanner === undefined && !lane.prefixHasHead;
    if (!plain || run === undefined || run.level !== "trace" || run.waitingFor !== undefined) return false;
    if (run.clock?.shiftUs || endsAtNextLine(run)) return false;
    if (!pattern.read(text, view, start, end) || pattern.offsetMinutes !== run.offsetMinutes) return false;
    const at = start + pattern.length;
    const opening = coreTrie.find(bytes, at, end);
    const timeUs = pattern.wallUs - pattern.offsetMinutes * MINUTE_US;
    if (
      opening >= FIRST_LONG_WAY ||
      timeUs - run.latestEventUs >= 1e6 ||
      run.latestUs - timeUs > LONGEST_DISORDER_US ||
      lane.outer !== undefined
    )
      return false;

    lanes.select("");
    endContinuation(lanes);
    if (timeUs > run.latestUs) run.latestUs = timeUs;
    head.level = pattern.level;
    head.stamp.wallUs = pattern.wallUs;
    head.stamp.offsetMinutes = pattern.offsetMinutes;
    const isDebug = pattern.level === "debug";
    if (opening >= readers.length) {
      if (isDebug || isUsedPluginLine(bytes, at, end)) readNamedLogger(text, at, end, lanes);
    } else if (opening >= 0) {
      const { length, read } = readers[opening] as (typeof readers)[number];
      read(text.slice(at + length, end).trimEnd(), lanes);
    } else if (isDebug) {
      readCoreMessage(text, at, end, true, lanes);
    }
    return true;
  };
}
