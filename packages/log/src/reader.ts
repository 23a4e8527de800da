import type { Observation } from "@tfwalk/model";
import { readHeldLines } from "./core/held-graph.ts";
import type { RunEnd } from "./events/events.ts";
import { scrubObservation } from "./events/observations.ts";
import { scrubLastLines } from "./quotes/quotes.ts";
import type { ReaderOptions, ReaderStats, RunEvents } from "./reader-types.ts";
import { routeLine } from "./routing/line-router.ts";
import { shortCutFor } from "./routing/short-cut.ts";
import { LogStreams, type LogStreamsState } from "./runs/log-streams.ts";
import { mayBeBusy } from "./runs/overlap.ts";
import { ownActivity } from "./runs/own-work.ts";
import { addCaveat, addEvent, isBusy, type RunLog } from "./runs/run-log.ts";
import type { KeyRules } from "./scrub/keys.ts";
import type { KnownFromLog } from "./scrub/log-knowledge.ts";
import { Scrubber } from "./scrub/scrubber.ts";
import { type LinePosition, LineSplitter } from "./text/lines.ts";

export const SNAPSHOT_VERSION = 3;
/** A line that is half written may be about to end the silence. */
const HALF_LINE_TIMEOUT_MS = 5000;
const ZONE_TIMEOUT_MS = 1500;
/** Core writes all the lines of a record at once. */
const RECORD_TIMEOUT_MS = 250;
/** A stamp may have whole seconds. */
const LONGEST_WRITE_MS = 2000;

const isBehind = ({ latestUs }: RunLog, writtenAtMs: number | undefined): boolean =>
  writtenAtMs !== undefined && Math.abs(writtenAtMs - latestUs / 1000) > LONGEST_WRITE_MS;

/** Plain JSON with no raw text in it. Reading goes on from `offset`. */
export interface ReaderSnapshot extends LinePosition, LogStreamsState {
  version: typeof SNAPSHOT_VERSION;
  /** Those of the open runs, whose keys must not change. */
  keyRules?: KeyRules;
  known?: KnownFromLog;
}

/** Reads a log, cut into chunks anywhere, into the scrubbed events of its runs. */
export class LogReader {
  readonly #splitter: LineSplitter;
  readonly #streams: LogStreams;
  #cutLinesNoted: number;

  /** A snapshot that was stored must come through `restoreSnapshot`. */
  constructor(options: ReaderOptions, saved?: ReaderSnapshot) {
    const copy = saved && structuredClone(saved);
    const { offset, lines, cutLines, sinceRecord, zeroBytes, encoding } = copy ?? ({} as ReaderSnapshot);

    this.#splitter = new LineSplitter(
      (text, start, end) => this.#readLine(text, start, end),
      copy && { offset, lines, cutLines, sinceRecord, zeroBytes, encoding },
    );
    const scrub = new Scrubber(options, (view) => this.#splitter.decode(view), copy?.known);
    if (copy?.lanes.some(({ run, outer }) => run ?? outer)) scrub.useKeyRules(copy.keyRules);
    this.#streams = new LogStreams(options, scrub, this.#splitter.position, copy);
    this.#splitter.shortCut = shortCutFor(this.#streams);
    this.#cutLinesNoted = this.#splitter.position.cutLines;
  }

  /** Whether something is known to be under way: a vertex, a provider, a question, or Terraform's own work. */
  get busy(): boolean {
    return this.#streams.openRuns.some((run) => !run.printed && (isBusy(run) || ownActivity(run) === "busy"));
  }

  /** Whether a finished log and one that goes on would look alike, as in a save, a download, or before the first walk. */
  get mayBeBusy(): boolean {
    return this.#streams.openRuns.some(mayBeBusy);
  }

  get openRuns(): number {
    return this.#streams.openRuns.length;
  }

  get stats(): ReaderStats {
    const { lines, cutLines } = this.#splitter.position;
    return { lines, cutLines, runs: this.#streams.runs };
  }

  /** The id of the run whose process is writing the log, unless several are. A provisioner's run is part of it. */
  get soleRunId(): string | undefined {
    const [stream, ...others] = this.#streams.all;
    const run = stream?.outer?.run ?? stream?.run;
    // Until its id is settled it may get another.
    return others.length > 0 || stream?.displaced?.length || run?.fineStamps ? undefined : run?.id;
  }

  /** Adds what was seen of an open run's processes to its events. */
  observe(runId: string, observations: Observation[]): RunEvents[] {
    const run = this.#streams.openRuns.find(({ id }) => id === runId);
    if (!run) return [];
    for (const observation of observations) {
      const body = scrubObservation(observation, this.#streams.scrub, run.clock?.shiftUs ?? 0);
      addEvent(run, body, run.latestEventUs, this.#splitter.position.lines, false);
    }
    return this.#streams.takeEvents();
  }

  push(chunk: Uint8Array): RunEvents[] {
    this.#splitter.push(chunk);
    return this.#streams.takeEvents();
  }

  /** For a live log, at its end: nothing has been written for `silentMs`. Give `writtenAtMs` unless Terraform is the writer. */
  heartbeat(silentMs: number, writtenAtMs?: number): RunEvents[] {
    if (this.#splitter.midLine && silentMs < HALF_LINE_TIMEOUT_MS) return [];
    if (silentMs >= RECORD_TIMEOUT_MS) this.#streams.endBackendRecords();
    const runs = this.#streams.openRuns;
    if (silentMs >= ZONE_TIMEOUT_MS) {
      this.#streams.assumeZones();
      this.#streams.settleIds();
    }
    const released = this.#streams.takeEvents();
    const beats = runs
      .filter((run) => run.sent > 0)
      .map((run) => ({
        runId: run.id,
        first: run.sent,
        events: [],
        // The receiver counts from the last event, and lines that made none may have followed it.
        silentMs: Math.round(silentMs + (run.latestUs - run.latestEventUs) / 1000),
        ...(isBehind(run, writtenAtMs) && { behind: true as const }),
      }));
    return [...released, ...beats];
  }

  /** Lines of the open runs are missing from here on, or were just now, as after a truncation or on a full disk. */
  noteLostLines(): RunEvents[] {
    for (const run of this.#streams.openRuns) addCaveat(run, "lines_lost", this.#splitter.position.lines);
    return this.#streams.takeEvents();
  }

  /** Ends the open runs. Later lines can begin others. */
  endRuns(end: RunEnd): RunEvents[] {
    this.#streams.endAll(end);
    return this.#streams.takeEvents();
  }

  /** The input is over, so a last line with no newline is whole. */
  finish(end: RunEnd = { reason: "end_of_log" }): RunEvents[] {
    this.#splitter.finish();
    return this.endRuns(end);
  }

  snapshot(): ReaderSnapshot {
    const { all: lanes, runs, zones, envelopes, head, scrub } = this.#streams;
    for (const { reading, outer, run, displaced = [] } of lanes) {
      for (const each of [run, outer?.run, ...displaced]) scrubLastLines(each, scrub);
      for (const graph of [reading.graph, outer?.reading.graph]) if (graph) readHeldLines(graph, scrub);
    }
    // Before the first whole line there is nothing to keep, and the byte-order mark is read again.
    const position = this.#splitter.position;
    const start = position.lines === 0 ? { offset: 0, encoding: undefined } : {};
    return structuredClone({
      version: SNAPSHOT_VERSION,
      ...position,
      ...start,
      lanes,
      runs,
      zones,
      envelopes,
      lastStamp: head.stamp,
      keyRules: this.openRuns > 0 ? scrub.keyRules : undefined,
      known: scrub.known.snapshot(),
    });
  }

  #readLine(text: string, start: number, end: number): boolean {
    const inLog = routeLine(text, start, end, this.#streams);
    const { cutLines } = this.#splitter.position;
    if (cutLines > this.#cutLinesNoted) {
      this.#cutLinesNoted = cutLines;
      if (this.#streams.run) this.#streams.emit({ kind: "cut_line" });
    }
    return inLog;
  }
}
