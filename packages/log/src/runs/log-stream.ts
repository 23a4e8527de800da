import type { Tool } from "@tfwalk/model";
import type { EventBody } from "../events/events.ts";
import type { PendingRecord, PluginReading } from "../plugin/state.ts";
import type { Scrubber } from "../scrub/scrubber.ts";
import type { Level } from "../text/head.ts";
import type { Origin } from "../text/stamp.ts";
import type { RunLog } from "./run-log.ts";
import type { Unit } from "./units.ts";

export interface Banner extends Origin {
  runId: string;
  tool: Tool;
  version: string;
  unit?: Unit;
}

/** What the lines after a record's first belong to. */
export type Continuation =
  | { of: "graph" }
  | ({ of: "invalid_graph" } & Origin)
  | { of: "error"; vertex: string; lastLine: number }
  | { of: "errors"; node?: string; vertex?: string }
  | { of: "plugin"; source: string; record?: PendingRecord }
  | { of: "fields"; record: PendingRecord };

/** A graph whose walk has not begun. Most are superseded, so their lines are only read when that is certain. */
export interface HeldGraph {
  rows: string[][];
  /** Raw lines. Never stored: a snapshot turns them into rows first. */
  lines: string[];
  indent: number;
  /** Its lines have names alone. */
  untyped?: true;
  length: number;
}

/** What a process's lines have left half-said. It is stored in snapshots, so it holds scrubbed text only. */
export interface Reading extends PluginReading {
  continuation?: Continuation;
  graph?: HeldGraph;
  /** Each is a module's variable followed by what its argument refers to. */
  moduleArguments?: string[][];
  /** The graph of an apply is being built, and this is in it so far. An apply that plans builds it twice. */
  planned?: "nothing" | "changes" | "all changes";
  walkHasGraph?: true;
  /** A walk has begun, and the next has not been announced. */
  walking?: true;
  /** The log has the lines in which a walk says what is waiting. */
  hasWaitLines?: true;
  transform?: { name: string; sinceUs: number };
  sawSources?: true;
  /** The last line of a scan of the installed providers, and the first two that it found. */
  scan?: Origin & { providers: string[] };
  /** The line after the last that wrote a resource's state, which repeats it. */
  writtenEchoLine?: number;
  lastExpanded?: string;
  /** Open vertices of a test's own graph. */
  testVisits?: string[];
  /** Visits of subgraph roots, which do nothing and are left out. */
  hiddenRoots: number;
  /** Trees count as open work only where there are no visits around them. */
  hasVisits?: true;
  schemaCallsDue: number;
  schemaCallJustSeen?: true;
  crash?: Crash;
}

export interface Crash {
  source?: string;
  message?: string;
  afterBanner?: true;
  linesLeft: number;
  frames: number;
}

/** Every field is there from the start: one added later makes V8 compile the reader again. */
export const blankReading = (): Reading => ({
  hiddenRoots: 0,
  schemaCallsDue: 0,
  dumps: [],
  continuation: undefined,
  graph: undefined,
  moduleArguments: undefined,
  planned: undefined,
  walkHasGraph: undefined,
  walking: undefined,
  hasWaitLines: undefined,
  transform: undefined,
  sawSources: undefined,
  scan: undefined,
  writtenEchoLine: undefined,
  lastExpanded: undefined,
  testVisits: undefined,
  hasVisits: undefined,
  schemaCallJustSeen: undefined,
  crash: undefined,
  lastBuiltIn: undefined,
  longLines: undefined,
  azureSdkLogs: undefined,
  hiddenBy: undefined,
});

/** The lines of one prefix. Runs follow one another in a stream; runs of different streams interleave. */
export interface LogStream {
  key: string;
  shape: string;
  /** The prefix has a stamp and level of its own, so every line looks like a record. */
  prefixHasHead?: boolean;
  run?: RunLog;
  reading: Reading;
  /** A run whose provisioner may have started `run`. */
  outer?: { run: RunLog; reading: Reading };
  /** Runs that were in the middle of their work when another began, and whose end is held back. */
  displaced?: RunLog[];
  /** Several processes have been seen to write these lines at once. */
  shared?: true;
  /** From 0.12 to 0.14 a provisioner logs a banner too, which only the arguments after it give away. */
  doubtfulBanner?: Banner;
}

/** What a line's reader may see and do. */
export interface LineContext {
  readonly scrub: Scrubber;
  readonly level: Level;
  readonly line: number;
  readonly reading: Reading;
  readonly run: RunLog | undefined;
  /** Where the current record began. */
  origin(): Origin;
  emit(body: EventBody, origin?: Origin): void;
  banner(tool: Tool, version: string, message: string): void;
  /** The arguments after a banner: either a run's, or a built-in plugin's. */
  confirmBanner(isRun: boolean): void;
  /** The run's `-chdir`. */
  chdir(directory: string): void;
  /** The current line can only be another process's. */
  overlap(): void;
  /** The current record was written at about this time in UTC, going by an HTTP header. */
  revealUtc(epochMs: number): void;
}

/** Reads a message that begins with a known opening. `rest` is what follows the opening. */
export type MessageReader = (rest: string, context: LineContext) => void;
