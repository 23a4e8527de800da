// Decides what each line is (a record, a prefixed record, JSON, or none of those) and whose.

import { isInWarning, mayBePrinted, readPrintedDetail, readPrintedLine } from "../core/printed-lines.ts";
import { readBackendMessage } from "../core/state-lines.ts";
import { endOwnWork } from "../core/tasks.ts";
import { readNamedLogger } from "../plugin/plugin-lines.ts";
import { followClock } from "../runs/clock.ts";
import { mayNameHook, readHookLine } from "../runs/hooks.ts";
import type { LogStreams } from "../runs/log-streams.ts";
import { endsAtNextLine } from "../runs/own-work.ts";
import { leaveBareErrors, leaveFinishedRun } from "../runs/run-boundaries.ts";
import { noteStamp } from "../runs/run-id.ts";
import { addCaveat, timeOf } from "../runs/run-log.ts";
import { mayDescribeStack, readStackLine } from "../runs/units.ts";
import { revealZone } from "../runs/zone.ts";
import { endsQuote, leaveOutQuote, openEnvelope, parseObject } from "../text/envelopes.ts";
import { blankHead, findRecord, type Head, readHead, wrapsRecord } from "../text/head.ts";
import { hasOneOf, startsAt } from "../text/openings.ts";
import { endOfContent, isOfProvisioner, matchPrefix, NO_PREFIX, prefixOf } from "../text/prefix.ts";
import { isCoreRecord, readJsonHead, readJsonRecord } from "./json-record.ts";
import { endContinuation, hasNamedLogger, readContinuation, readCoreMessage } from "./messages.ts";

const SECOND_US = 1e6;
/** What a process logs after releasing its state follows within this. */
const LONGEST_EXIT_US = 250_000;
/** A continuation line follows its record closely, whatever else is writing. */
const RECENT_STREAMS = 16;

// A head is read aside first: a line that turns out to be no record must not change the time.
const candidate: Head = blankHead();

/** Says whether the line was part of a Terraform log. */
export function routeLine(text: string, start: number, end: number, streams: LogStreams): boolean {
  if (streams.envelopes.quoting) {
    if (!endsQuote(text.slice(start, end))) return true;
    streams.envelopes.quoting = undefined;
  }
  const bare = readHead(text, start, end, candidate) && !wrapsRecord(text, candidate, end);
  if (bare && (!streams.stream.prefixHasHead || isBanner(text, candidate.messageAt))) {
    streams.recordAfter(NO_PREFIX);
    readTextRecord(text, end, streams);
    return true;
  }
  if (start === end && !streams.reading.continuation) return false;
  const line = text.slice(start, end);
  return routeEnvelope(line, streams) ?? routeOtherLine(line, streams);
}

/** The dumps of subgraphs are not read, and are most of the lines that have no head. */
export const isDumpRow = (line: string): boolean => line.includes(" - *") && !line.includes(":");

function routeEnvelope(line: string, streams: LogStreams): boolean | undefined {
  const { envelopes } = streams;
  const mayBeBody =
    !envelopes.inUse && streams.run !== undefined && (streams.reading.continuation !== undefined || isDumpRow(line));
  const opened = mayBeBody ? undefined : openEnvelope(line, envelopes);
  if (!mayBeBody && mayDescribeStack(line)) {
    for (const inner of opened?.lines ?? [line])
      envelopes.stack = readStackLine(inner, streams.scrub, envelopes.stack) ?? envelopes.stack;
  }
  if (!mayBeBody && mayNameHook(line)) for (const inner of opened?.lines ?? [line]) readHookLine(inner, streams);
  if (envelopes.inUse) leaveOutQuote(line, opened, envelopes);
  if (!opened || !(envelopes.inUse || opened.lines.some((inner) => findRecord(inner, 0, candidate) >= 0)))
    return undefined;
  envelopes.inUse = true;
  let inLog = false;
  streams.directory = opened.directory;
  for (const inner of opened.lines) inLog = routeOtherLine(inner, streams) || inLog;
  streams.directory = undefined;
  if (opened.restamped && streams.run) addCaveat(streams.run, "restamped", streams.origin().line);
  return inLog;
}

function routeOtherLine(line: string, streams: LogStreams): boolean {
  const continued = withoutKnownPrefix(line, streams);
  // A quoted body or a relayed stream can hold whole log lines, which are not this log's.
  const quoted = continued.startsWith("  | ");
  const from = streams.stream.prefixHasHead ? line.length - continued.length : 0;
  const at = quoted || !line.includes(":") ? -1 : findRecord(line, from, candidate);
  if (at >= 0) {
    const prefix = line.slice(0, at);
    const end = endOfContent(line, prefix);
    const object = line[at] === "{" ? parseObject(line.slice(at, end)) : undefined;
    if (line[at] !== "{" || object) streams.recordAfter(prefixOf(line, at));
    if (line[at] !== "{") {
      readTextRecord(line, end, streams, isOfProvisioner(prefix));
      return true;
    }
    if (object && readJsonHead(object, candidate)) {
      beginRecord(
        streams,
        isBanner(object["@message"], 0)
          ? "another_run"
          : isCoreRecord(object) && !isAside(object["@message"], 0)
            ? "core"
            : "background",
      );
      readJsonRecord(object, streams);
      return true;
    }
  }
  const inLog = streams.reading.continuation?.of === "graph" && continued.includes(" - ");
  readContinuation(continued, streams);
  readPrintedDetail(continued, streams);
  if (!inLog && !isInWarning(continued, streams) && mayBePrinted(continued)) {
    if (continued === line && streams.all.length > 1) streams.select("");
    if (streams.all.length === 1 || streams.isSelected) readPrintedLine(continued, streams);
  }
  return inLog;
}

/** Cuts a prefix of a shape that some stream's last record had, and moves to the stream that it names. */
function withoutKnownPrefix(line: string, streams: LogStreams): string {
  let tried = "";
  for (let at = streams.all.length - 1; at >= Math.max(0, streams.all.length - RECENT_STREAMS); at--) {
    const shape = streams.all[at]?.shape;
    if (!shape || shape === tried) continue;
    tried = shape;
    const prefix = matchPrefix(line, shape);
    if (prefix === undefined) continue;
    if (streams.all.length > 1) streams.select(prefixOf(line, prefix.length).key);
    return line.slice(prefix.length, endOfContent(line, prefix));
  }
  return line;
}

/** A run's first lines. OpenTofu, and Terraform 0.15 and 1.0, each log one before their version. */
export const BANNER_OPENINGS = [
  "Terraform version",
  "OpenTofu version",
  "OpenTelemetry: ",
  "Adding temp file log sink",
  "Invalid log level",
];
const isBanner = hasOneOf(BANNER_OPENINGS);

/** Lines that do not show that core has moved on. */
const isAside = hasOneOf([
  // Blocked vertices log while it waits.
  "dag/walk",
  // A request is told twice.
  "HTTP client ",
  "HTTP response ",
  // A provider's package has yet to be unpacked and hashed.
  "expired openpgp key",
  "Provider signed by ",
  // Up to 0.14 a provisioner writes this to the same file, as a debug record at any level.
  "plugin address",
]);

/** Up to 0.14 a provisioner writes to the same file, at every level. */
function readTextRecord(text: string, end: number, streams: LogStreams, fromProvisioner = false): void {
  const at = candidate.messageAt;
  const relayed = hasNamedLogger(text, at);
  beginRecord(
    streams,
    isBanner(text, at)
      ? "another_run"
      : relayed || fromProvisioner
        ? "background"
        : isAside(text, at)
          ? "aside"
          : "core",
  );
  if (startsAt(text, "backend-", at)) readBackendMessage(text.slice(text.indexOf(": ", at) + 2, end), streams);
  if (relayed) readNamedLogger(text, at, end, streams);
  else readCoreMessage(text, at, end, candidate.stamp.offsetMinutes !== undefined, streams);
}

/** What any record tells, whatever it says: the last one is over, time has passed, and the level is at least this. */
function beginRecord(streams: LogStreams, writer: "core" | "aside" | "background" | "another_run"): void {
  endContinuation(streams);
  const { level, stamp } = candidate;
  if (writer !== "another_run" && stamp.wallUs - streams.head.stamp.wallUs > LONGEST_EXIT_US) leaveFinishedRun(streams);
  leaveBareErrors(streams, candidate);
  const { head, run } = streams;
  head.level = level;
  head.stamp.wallUs = stamp.wallUs;
  head.stamp.offsetMinutes = stamp.offsetMinutes;
  // The next run may begin days later, and a doubtful banner may turn out to be its.
  if (!run || writer === "another_run" || streams.stream.doubtfulBanner) return;

  noteStamp(run, stamp);
  if (stamp.offsetMinutes !== undefined && stamp.offsetMinutes !== run.offsetMinutes && !run.zoneAssumed) {
    revealZone(streams.zones, run, stamp.offsetMinutes);
  }
  const walking =
    run.openVertices > 0 &&
    (streams.reading.hasWaitLines === true || (run.level === "trace" && stamp.offsetMinutes === undefined));
  const caveat = followClock(run, stamp, walking, streams.timezone);
  if (caveat && (caveat !== "clock_jumped" || streams.reading.hasWaitLines))
    addCaveat(run, caveat, streams.origin().line);
  const timeUs = timeOf(run, stamp);
  const quietMs = Math.round((timeUs - run.latestUs) / 1000);
  if (timeUs > run.latestUs) run.latestUs = timeUs;
  if (timeUs - run.latestEventUs >= SECOND_US) streams.emit({ kind: "tick", ...(quietMs >= 1000 && { quietMs }) });
  if (writer === "background") return;
  if (writer === "core" && endsAtNextLine(run)) endOwnWork(streams);
  if (writer === "core" && run.waitingFor === "approval") streams.emit({ kind: "step" });
  if (run.level !== level && run.level !== "trace" && (level === "trace" || level === "debug")) {
    run.level = level;
    streams.emit({ kind: "level", level });
  }
}
