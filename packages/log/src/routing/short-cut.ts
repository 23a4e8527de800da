// The usual line of a large log has the same prefix, or none, and the same head as the line before, and four in five say
// nothing that tfwalk uses. This decides both on the bytes. Whatever it is not sure of takes the long way, which gives the same result.

import { holdDumpLine } from "../core/graph-lines.ts";
import { readNamedLogger } from "../plugin/plugin-lines.ts";
import { RECORD_OPENINGS } from "../plugin/structured.ts";
import { SDK_OPENING, TRACE_OPENINGS } from "../plugin/trace-openings.ts";
import { LONGEST_DISORDER_US } from "../runs/clock.ts";
import type { LogStreams } from "../runs/log-streams.ts";
import { endsAtNextLine } from "../runs/own-work.ts";
import { MINUTE_US } from "../runs/run-log.ts";
import { ByteOpenings } from "../text/byte-openings.ts";
import { HeadPattern } from "../text/head-pattern.ts";
import type { ShortCut } from "../text/lines.ts";
import { BANNER_OPENINGS, isDumpRow } from "./line-router.ts";
import { BACKEND_OPENING, coreLines, endContinuation, PLUGIN_OPENINGS, readCoreMessage } from "./messages.ts";

const readers = Object.entries(coreLines).map(([opening, read]) => ({ length: opening.length, read }));
const coreOpenings = new ByteOpenings([
  ...Object.keys(coreLines),
  ...PLUGIN_OPENINGS,
  ...BANNER_OPENINGS,
  BACKEND_OPENING,
]);
const FIRST_LONG_WAY = readers.length + PLUGIN_OPENINGS.length;
/** The one that is not read comes first. */
const pluginOpenings = new ByteOpenings([SDK_OPENING, ...RECORD_OPENINGS, ...TRACE_OPENINGS]);
const [SPACE, DIGIT_TWO, BRACE] = [..." 2{"].map((character) => character.charCodeAt(0));

function isUsedPluginLine(text: string, view: DataView, at: number, end: number): boolean {
  const colon = text.indexOf(":", at);
  return colon >= 0 && pluginOpenings.find(view, colon + 2, end) > 0;
}

/** A row of a graph's dump, of which OpenTofu writes one after each transform. With no colon it can hold no record. */
function readDumpRow(line: string, streams: LogStreams): boolean | undefined {
  const { continuation, crash } = streams.reading;
  if (crash || streams.all.length > 1 || !isDumpRow(line)) return undefined;
  if (continuation === undefined) return false;
  if (continuation.of !== "graph") return undefined;
  holdDumpLine(line, streams);
  return true;
}

export function shortCutFor(streams: LogStreams): ShortCut {
  const pattern = new HeadPattern();

  return (text, view, lineStart, end) => {
    const { stream, head, prefix } = streams;
    const { run } = stream;
    if (run === undefined || run.level !== "trace" || run.waitingFor !== undefined) return undefined;
    if (stream.doubtfulBanner !== undefined || stream.prefixHasHead || streams.envelopes.inUse) return undefined;
    if (stream.shape !== prefix.shape || stream.key !== prefix.key) return undefined;
    if (!prefix.isPlain || !prefix.isAt(text, lineStart)) return undefined;
    const start = lineStart + prefix.length;
    if (view.getUint8(start) === SPACE) return readDumpRow(text.slice(start, end), streams);
    if (run.clock?.shiftUs || run.fineStamps || endsAtNextLine(run)) return undefined;
    if (!pattern.read(text, view, start, end) || pattern.offsetMinutes !== run.offsetMinutes) return undefined;
    const at = start + pattern.length;
    const first = view.getUint8(at);
    // After a digit or a brace there may be another record, to which this head is only a prefix.
    if (first === DIGIT_TWO || first === BRACE || first === SPACE) return undefined;
    const opening = coreOpenings.find(view, at, end);
    const timeUs = pattern.wallUs - pattern.offsetMinutes * MINUTE_US;
    if (
      opening >= FIRST_LONG_WAY ||
      timeUs - run.latestEventUs >= 1e6 ||
      run.latestUs - timeUs > LONGEST_DISORDER_US ||
      stream.outer !== undefined
    )
      return undefined;

    streams.select(prefix.key);
    endContinuation(streams);
    if (timeUs > run.latestUs) run.latestUs = timeUs;
    head.level = pattern.level;
    head.stamp.wallUs = pattern.wallUs;
    head.stamp.offsetMinutes = pattern.offsetMinutes;
    const isDebug = pattern.level === "debug";
    if (opening >= readers.length) {
      if (isDebug || isUsedPluginLine(text, view, at, end)) readNamedLogger(text, at, end, streams);
    } else if (opening >= 0) {
      const { length, read } = readers[opening] as (typeof readers)[number];
      read(text.slice(at + length, end).trimEnd(), streams);
    } else if (isDebug) {
      readCoreMessage(text, at, end, true, streams);
    }
    return true;
  };
}
