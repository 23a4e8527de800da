// Where runs begin and end. A log has no end line and no process id, so this is all by banners and prefixes.

import type { Tool } from "@tfwalk/model";
import { afterBackendCall, beforeBackendCall } from "../core/backend-calls.ts";
import type { EventBody, LogEvent, RunEnd } from "../events/events.ts";
import { LIMITS, UnreadableLogError } from "../limits.ts";
import { endRecord } from "../plugin/structured.ts";
import { stirAt, takeQuotes } from "../quotes/quotes.ts";
import type { ReaderOptions, RunEvents } from "../reader-types.ts";
import { endEverything } from "../routing/messages.ts";
import { hash } from "../scrub/hash.ts";
import { noteHiddenKeys } from "../scrub/hidden-keys.ts";
import { noteGraphName } from "../scrub/log-knowledge.ts";
import type { Scrubber } from "../scrub/scrubber.ts";
import type { Envelopes } from "../text/envelopes.ts";
import { blankHead, type Level } from "../text/head.ts";
import type { LinePosition } from "../text/lines.ts";
import { NO_PREFIX, type Prefix } from "../text/prefix.ts";
import type { Origin, Stamp } from "../text/stamp.ts";
import { beginsRun, trackActivity } from "./activity.ts";
import { takeHooks } from "./hooks.ts";
import { type Banner, blankReading, type LineContext, type LogStream, type Reading } from "./log-stream.ts";
import { trackWorking } from "./overlap.ts";
import { trackOwnWork } from "./own-work.ts";
import { endDisplaced, isAnothers, proveOverlap, resumeOuterAt, succeed } from "./run-boundaries.ts";
import { settleId } from "./run-id.ts";
import { addCaveat, addEvent, isBusy, openRunLog, type RunLog, timeOf } from "./run-log.ts";
import { unitAt, unitName } from "./units.ts";
import { assumeZone, revealZone, type Zones } from "./zone.ts";

export interface LogStreamsState {
  /** The last is the one that spoke last. */
  /** Stored under this name. */
  lanes: LogStream[];
  runs: number;
  lastStamp: Stamp;
  zones: Zones;
  envelopes: Envelopes;
}

const blankStream = (key: string): LogStream => ({ key, shape: "", reading: blankReading() });
const HEAD_SHAPE = /0000[-/]00[-/]00[a ]00:00:00[-+.:0a]{0,16} \[a{4,5} ?\] +$/;
const QUARTER_HOUR_MS = 15 * 60_000;

export class LogStreams implements LineContext {
  readonly scrub: Scrubber;
  readonly head = blankHead();
  readonly all: LogStream[];
  readonly zones: Zones;
  readonly envelopes: Envelopes;
  stream: LogStream;
  runs: number;
  /** Where Terragrunt says that the current line was written. */
  directory?: string;
  /** That of the last record. It is raw, so no snapshot has it. */
  prefix: Prefix = NO_PREFIX;
  /** The stream that the current line's prefix names, whether or not there is one yet. */
  #key = "";
  #derivingAt?: Origin;
  readonly #options: ReaderOptions;
  readonly #position: LinePosition;
  #ended: RunEvents[] = [];

  constructor(options: ReaderOptions, scrub: Scrubber, position: LinePosition, saved?: LogStreamsState) {
    this.#options = options;
    this.#position = position;
    this.scrub = scrub;
    this.all = saved?.lanes ?? [blankStream("")];
    this.stream = this.all.at(-1) ?? blankStream("");
    this.runs = saved?.runs ?? 0;
    this.zones = saved?.zones ?? { waiting: [], eventsHeld: 0 };
    this.envelopes = saved?.envelopes ?? {};
    if (saved) this.head.stamp = saved.lastStamp;
  }

  get level(): Level {
    return this.head.level;
  }

  get reading(): Reading {
    return this.stream.reading;
  }

  get run(): RunLog | undefined {
    return this.stream.run;
  }

  get line(): number {
    return this.#position.lines;
  }

  get timezone(): string | undefined {
    return this.#options.timezone;
  }

  get openRuns(): RunLog[] {
    return this.all.flatMap(({ run, outer }) => [...(outer ? [outer.run] : []), ...(run ? [run] : [])]);
  }

  /** A prefix that no banner has had is taken for noise, and its line stays in the current stream. */
  select(key: string): void {
    this.#key = key;
    if (key === this.stream.key) return;
    const stream = this.all.find((candidate) => candidate.key === key);
    if (stream) this.#enter(stream);
  }

  /** The current line is a record, and has this before it. */
  recordAfter(prefix: Prefix): void {
    this.select(prefix.key);
    this.stream.shape = prefix.shape;
    this.prefix = prefix;
  }

  /** Whether the current line's prefix, or its lack of one, is that of the current stream. */
  get isSelected(): boolean {
    return this.#key === this.stream.key;
  }

  #enter(stream: LogStream): void {
    const at = this.all.indexOf(stream);
    if (at >= 0) this.all.splice(at, 1);
    this.all.push(stream);
    this.stream = stream;
  }

  origin(): Origin {
    const { wallUs, offsetMinutes } = this.head.stamp;
    return { stamp: { wallUs, offsetMinutes, end: 0 }, line: this.#position.lines };
  }

  /** What follows from a record has that record's time and line, however late the record is seen to be whole. */
  #deriveAt(origin: Origin | undefined, derive: () => void): void {
    this.#derivingAt = origin;
    derive();
    this.#derivingAt = undefined;
  }

  /** Only the next line shows that a backend's record is whole, and after a hang or a last save none comes. */
  endBackendRecords(): void {
    const current = this.stream;
    for (const stream of [...this.all]) {
      const { continuation } = stream.reading;
      if (continuation?.of !== "fields" || continuation.record.facts.provider !== undefined) continue;
      this.stream = stream;
      endRecord(continuation.record, this);
    }
    this.stream = current;
  }

  emit(body: EventBody, origin: Origin | undefined = this.#derivingAt): void {
    if (this.stream.outer) resumeOuterAt(this, body);
    if (!this.stream.run && beginsRun(body)) this.#beginMidRun(origin ?? this.origin());
    const run = this.stream.run;
    if (!run || isAnothers(this, run, body)) return;
    if (body.kind === "http" && body.backend) this.#deriveAt(origin, () => beforeBackendCall(body, this));
    const stamp = origin?.stamp ?? this.head.stamp;
    const line = origin?.line ?? this.#position.lines;
    addEvent(run, body, timeOf(run, stamp), line, stamp.offsetMinutes === undefined);
    trackWorking(run, body);
    stirAt(body, run);
    if (trackActivity(run, body as LogEvent, this.reading)) this.overlap();
    trackOwnWork(run, body as LogEvent);
    if (body.kind === "http_end") this.#deriveAt(origin, () => afterBackendCall(body, this));
    noteHiddenKeys(body, this);
    noteGraphName(body, this.scrub.known, this.reading.hasVisits === true);
    if (run.fineStamps && run.unsent.length >= LIMITS.eventsAwaitingId) settleId(run, this.#options.fileIdentity);
    if (run.offsetMinutes === undefined && ++this.zones.eventsHeld >= LIMITS.eventsAwaitingZone) this.assumeZones();
  }

  banner(tool: Tool, version: string, message: string): void {
    if (this.#key !== this.stream.key) this.#addStream();
    this.stream.prefixHasHead = HEAD_SHAPE.test(this.stream.shape);
    const unit = this.directory === undefined ? undefined : unitAt(this.directory, this.scrub, this.envelopes.stack);
    const banner = { ...this.origin(), runId: this.#runId(message), tool, version, unit };
    if (this.stream.run && /^0\.1[234]\./.test(version)) this.stream.doubtfulBanner = banner;
    else this.#begin(banner);
  }

  confirmBanner(isRun: boolean): void {
    const banner = this.stream.doubtfulBanner;
    this.stream.doubtfulBanner = undefined;
    if (banner && isRun) this.#begin(banner);
    if (this.run) this.run.awaitsArguments = undefined;
  }

  chdir(directory: string): void {
    const name = this.#options.ignoreChdir ? undefined : unitName(directory, this.scrub);
    if (name) this.emit({ kind: "unit", name });
  }

  overlap(): void {
    proveOverlap(this);
  }

  revealUtc(epochMs: number): void {
    const minutes = Math.round((this.head.stamp.wallUs / 1000 - epochMs) / QUARTER_HOUR_MS) * 15;
    if (this.run && this.run.offsetMinutes === undefined && Math.abs(minutes) <= 14 * 60)
      revealZone(this.zones, this.run, minutes + 0);
  }

  /** Stops waiting for the log to reveal its zone. */
  assumeZones(): void {
    this.zones.eventsHeld = 0;
    for (const run of [...this.zones.waiting, ...this.openRuns]) assumeZone(this.zones, run, this.#options.timezone);
  }

  /** Stops waiting for the lines that would tell a run from others of its second. */
  settleIds(): void {
    for (const run of this.openRuns) settleId(run, this.#options.fileIdentity);
  }

  endAll(end: RunEnd): void {
    for (const stream of [...this.all]) {
      this.stream = stream;
      this.#endStream(end);
    }
    this.all.splice(0, this.all.length - 1);
    this.assumeZones();
  }

  /** The events read since the last call, but for those that still wait for their zone. */
  takeEvents(): RunEvents[] {
    const batches = this.#ended;
    this.#ended = [];
    const { waiting } = this.zones;
    while (waiting[0]?.offsetMinutes !== undefined) batches.push(takeUnsent(waiting.shift() as RunLog));
    for (const run of [...this.all.flatMap(({ displaced }) => displaced ?? []), ...this.openRuns]) {
      if (run.offsetMinutes !== undefined && !run.fineStamps && run.unsent.length > 0) batches.push(takeUnsent(run));
    }
    return batches;
  }

  #addStream(): void {
    if (this.all.length >= LIMITS.openRuns) {
      const idle = this.all.find(({ run }) => !run || !isBusy(run));
      if (!idle)
        throw new UnreadableLogError(`more than ${LIMITS.openRuns} runs are at work at line ${this.#position.lines}`);
      this.stream = idle;
      this.#endStream({ reason: "next_run" });
      this.all.splice(this.all.indexOf(idle), 1);
    }
    // An empty stream would take lines that have lost their prefix, and make a run of them.
    if (!this.stream.run && this.all.includes(this.stream)) this.all.splice(this.all.indexOf(this.stream), 1);
    this.#enter({ ...blankStream(this.#key), shape: this.stream.shape });
  }

  #runId(firstLine: string): string {
    return hash([this.#options.source, this.#position.offset, this.head.stamp.wallUs, firstLine].join("\n"), 32);
  }

  #begin(banner: Banner): void {
    const open = () => {
      this.stream.reading = blankReading();
      const run = this.#open(banner.runId, { kind: "start", tool: banner.tool, version: banner.version }, banner);
      if (!banner.version.startsWith("0.6.")) run.awaitsArguments = true;
      if (/^0\.(?!15\.)/.test(banner.version)) run.plainErrors = true;
      if (banner.unit) this.emit({ kind: "unit", ...banner.unit }, banner);
      for (const name of takeHooks(this)) this.emit({ kind: "hook", name, before: true }, banner);
    };
    succeed(this, () => endEverything(this), open);
  }

  #beginMidRun(origin: Origin): void {
    const run = this.#open(this.#runId(""), { kind: "start" }, origin);
    addCaveat(run, "starts_mid_run", origin.line);
  }

  #open(id: string, start: Extract<EventBody, { kind: "start" }>, { stamp, line }: Origin): RunLog {
    const run = openRunLog(id);
    if (stamp.offsetMinutes !== undefined) revealZone(this.zones, run, stamp.offsetMinutes);
    else run.fineStamps = [];
    this.stream.run = run;
    if (this.openRuns.length === 1) {
      this.scrub.useKeyRules();
      this.scrub.known.forgetGraph();
    }
    this.runs++;
    addEvent(run, start, timeOf(run, stamp), line, stamp.offsetMinutes === undefined);
    return run;
  }

  #endStream(end: RunEnd): void {
    endEverything(this);
    const { run, outer } = this.stream;
    endDisplaced(this, () => true);
    if (run) this.endRun(run, end);
    if (outer) this.endRun(outer.run, { reason: "next_run" });
    Object.assign(this.stream, {
      run: undefined,
      outer: undefined,
      doubtfulBanner: undefined,
      reading: blankReading(),
    });
  }

  endRun(run: RunLog, end: RunEnd): void {
    settleId(run, this.#options.fileIdentity);
    if (this.zones.lastMinutes !== undefined) assumeZone(this.zones, run, undefined);
    for (const quote of takeQuotes(run, end.silentMs ?? 0, this.scrub))
      addEvent(run, { kind: "quote", ...quote }, run.latestUs, this.#position.lines, false);
    addEvent(run, { kind: "end", ...end }, run.latestUs, this.#position.lines, false);
    if (run.offsetMinutes !== undefined) {
      this.#ended.push(takeUnsent(run));
      return;
    }
    this.zones.waiting.push(run);
    if (++this.zones.eventsHeld >= LIMITS.eventsAwaitingZone) this.assumeZones();
  }
}

function takeUnsent(run: RunLog): RunEvents {
  const batch = { runId: run.id, first: run.sent, events: run.unsent };
  run.sent += run.unsent.length;
  run.unsent = [];
  return batch;
}
