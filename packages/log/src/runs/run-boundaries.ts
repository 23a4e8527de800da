// How the runs of one stream follow, displace and resume each other.
import type { EventBody, RunEnd } from "../events/events.ts";
import { LIMITS } from "../limits.ts";
import type { Head } from "../text/head.ts";
import type { LogStream, Reading } from "./log-stream.ts";
import {
  isForeign,
  isInterleaved,
  isOver,
  LONGEST_HELD_US,
  LONGEST_WALKING_SILENCE_US,
  mayGoOn,
  ownerAmong,
  trackWorking,
  wouldEndOthersWork,
} from "./overlap.ts";
import { addCaveat, addEvent, isBusy, MINUTE_US, type RunLog, timeOf } from "./run-log.ts";

/** The line being read, and its stream. */
interface Cursor {
  readonly stream: LogStream;
  readonly head: Head;
  readonly line: number;
  endRun(run: RunLog, end: RunEnd): void;
}

/** Says of the stream's run that it overlaps another, or else follows one that was cut off. */
function suspectOverlap({ stream, line }: Cursor): void {
  if (stream.run) addCaveat(stream.run, "overlapping_runs", line);
}

export function proveOverlap(cursor: Cursor): void {
  const { stream, line } = cursor;
  suspectOverlap(cursor);
  if (!stream.run) return;
  stream.shared = true;
  for (const run of [stream.run, stream.outer?.run, ...(stream.displaced ?? [])]) {
    if (run) addCaveat(run, "interleaved", line);
  }
  endDisplaced(cursor, (run) => !run.working);
}

export function endDisplaced(cursor: Cursor, isDue: (run: RunLog) => boolean): void {
  const { displaced = [] } = cursor.stream;
  const held = displaced.filter((run) => !isDue(run));
  cursor.stream.displaced = held.length > 0 ? held : undefined;
  for (const run of displaced.filter(isDue)) cursor.endRun(run, { reason: "next_run" });
}

/** Another run takes over the stream. This one ends now, unless later lines may show that it went on. */
function displace(cursor: Cursor, run: RunLog, reading: Reading): void {
  const { stream } = cursor;
  const nowUs = timeOf(run, cursor.head.stamp);
  endDisplaced(cursor, (each) => nowUs - each.latestUs > LONGEST_HELD_US);
  const hasRoom = (stream.displaced?.length ?? 0) < LIMITS.openRuns;
  if (hasRoom && (run.working || !isInterleaved(run)) && mayGoOn(run, reading, nowUs))
    stream.displaced = [...(stream.displaced ?? []), run];
  else cursor.endRun(run, { reason: "next_run" });
}

/** A walk logs every five seconds, so after a longer silence the outer run was cut off. */
function isInProvisioner({ stream, head }: Cursor, before: RunLog): boolean {
  const nowUs = timeOf(before, head.stamp);
  if (before.provisioning.length > 0) return mayGoOn(before, stream.reading, nowUs);
  const followsOne = stream.outer !== undefined && before.caveats.includes("in_provisioner");
  return followsOne && nowUs - before.latestUs <= LONGEST_WALKING_SILENCE_US;
}

/** Makes way for the run that `open` begins. `finishReading` takes in what the one before has left half-said. */
export function succeed(cursor: Cursor, finishReading: () => void, open: () => void): void {
  const { stream } = cursor;
  const before = stream.run;
  const maybeNested = before !== undefined && before.provisioning.length > 0;
  const inProvisioner = before !== undefined && isInProvisioner(cursor, before);
  if (maybeNested) {
    if (stream.outer) displace(cursor, stream.outer.run, stream.outer.reading);
    stream.outer = { run: before, reading: stream.reading };
  } else if (before) {
    finishReading();
    displace(cursor, before, stream.reading);
  }
  open();
  if (inProvisioner && stream.run) addCaveat(stream.run, "in_provisioner", cursor.line);
  // A run that was told "no" ends at its question.
  const busy = before && !maybeNested && isBusy(before) && before.waitingFor !== "approval";
  if (busy || (before?.awaitsArguments && before.lastWalk === undefined)) suspectOverlap(cursor);
}

function resume(cursor: Cursor, outer: NonNullable<LogStream["outer"]>): void {
  const { stream } = cursor;
  if (stream.run) displace(cursor, stream.run, stream.reading);
  Object.assign(stream, { run: outer.run, reading: outer.reading, outer: undefined });
  suspectOverlap(cursor);
}

/** The outer run is back when a line names the resource whose provisioner it was running. */
export function resumeOuterAt(cursor: Cursor, body: EventBody): void {
  const { outer, run } = cursor.stream;
  const name =
    body.kind === "work" ? body.address : body.kind === "visited" || body.kind === "tree_end" ? body.name : undefined;
  if (!outer || name === undefined || (run && run.openVertices > 0) || !outer.run.provisioning.includes(name)) return;
  resume(cursor, outer);
}

/** After a pause, a line cannot be from a run that has released its state. */
export function leaveFinishedRun(cursor: Cursor): void {
  const { outer, run } = cursor.stream;
  if (outer && run && isOver(run) && !isInterleaved(run)) resume(cursor, outer);
}

/** Errors that are further apart are more often of two runs than of one. */
const LONGEST_BETWEEN_ERRORS_US = 15 * MINUTE_US;

/** At TF_LOG=error a run has no banner, so only a pause tells its errors from those of the next. */
export function leaveBareErrors(cursor: Cursor, next: Head): void {
  const { stream, head } = cursor;
  const { run } = stream;
  if (head.level !== "error" || next.level !== "error" || !run?.failed) return;
  const isBare = run.caveats.includes("starts_mid_run") && run.level === "info" && !run.operations && !run.lastWalk;
  if (!isBare || isBusy(run) || timeOf(run, next.stamp) - run.latestUs <= LONGEST_BETWEEN_ERRORS_US) return;
  stream.run = undefined;
  cursor.endRun(run, { reason: "next_run" });
}

/** Deals with an event that another process wrote, and says whether the stream's run is not to have it. */
export function isAnothers(cursor: Cursor, run: RunLog, body: EventBody): boolean {
  const { displaced, shared, outer } = cursor.stream;
  if (!displaced && !shared && !outer) return false;
  const owner = ownerAmong([...(displaced ?? []), ...(outer ? [outer.run] : [])], run, body);
  if (owner) {
    const { stamp } = cursor.head;
    addEvent(owner, body, timeOf(owner, stamp), cursor.line, stamp.offsetMinutes === undefined);
    trackWorking(owner, body);
  }
  if (owner || ((displaced || shared) && isForeign(run, body))) proveOverlap(cursor);
  return owner !== undefined || wouldEndOthersWork(run, body);
}
