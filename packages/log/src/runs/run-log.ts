// One run's events: their numbers, their times, and enough about them to tell whether the run is at work.

import type { LogLevel } from "@tfwalk/model";
import type { Caveat, EventBody, LogEvent } from "../events/events.ts";
import type { Quotes } from "../quotes/state.ts";
import type { Stamp } from "../text/stamp.ts";
import type { OwnWork } from "./own-work-state.ts";

export const MINUTE_US = 60e6;

export interface RunLog {
  id: string;
  /** Present until `id` is settled, and no event is handed out before. */
  fineStamps?: number[];
  /** Events that have been handed out. */
  sent: number;
  unsent: LogEvent[];
  /** The latest time of any line, and of any event. */
  latestUs: number;
  latestEventUs: number;
  /** Until it is known, events with zoneless stamps wait in `unsent`, timed as if in UTC. */
  offsetMinutes?: number;
  zoneAssumed?: true;
  level: LogLevel;
  caveats: Caveat[];
  /** Arguments follow a banner at once, so another banner before them is another process. */
  awaitsArguments?: true;
  command?: string;
  lastWalk?: string;
  /** A process starts one. More means that two share the log. */
  operations: number;
  openVertices: number;
  liveProcesses: number;
  waitingFor?: "state_lock" | "approval";
  /** Addresses whose provisioner is running, and so may start a Terraform of their own. */
  provisioning: string[];
  /** Some of the resources that are being read or changed. */
  working?: string[];
  /** Its open vertices that have the name of a resource at work in a run that it displaced. */
  namesakes?: string[];
  /** It has released the state, which is the last thing that an operation does. */
  unlocked?: true;
  lockOnce?: true;
  /** It prints its errors with no bar before them. */
  plainErrors?: true;
  /** What it has printed of its result, and has not gone on from. */
  printed?: "error" | "success";
  /** The first error that it printed, while the lines behind this bar may yet name a cause. */
  lacksCause?: { bar: string; summary: string };
  /** The warning that it last printed: the bar before its lines, and the last line with text since. */
  warning?: { bar: string; line: number };
  /** It has logged an error, so it will have no further walk. */
  failed?: true;
  /** Work that nothing else shows to be open: built-in changes below trace level, and providers at info level. */
  unended?: number;
  /** A server executes it. */
  remote?: true;
  own?: OwnWork;
  quotes?: Quotes;
  clock?: ClockSteps;
  /** Its blocks' places have been read from an earlier graph. */
  placed?: true;
  testRun?: string;
}

/** Every field is there from the start: one added later makes V8 compile the reader again. */
export const openRunLog = (id: string): RunLog => ({
  id,
  sent: 0,
  unsent: [],
  latestUs: 0,
  latestEventUs: 0,
  level: "info",
  caveats: [],
  operations: 0,
  openVertices: 0,
  liveProcesses: 0,
  provisioning: [],
  fineStamps: undefined,
  offsetMinutes: undefined,
  zoneAssumed: undefined,
  awaitsArguments: undefined,
  command: undefined,
  lastWalk: undefined,
  waitingFor: undefined,
  working: undefined,
  namesakes: undefined,
  unlocked: undefined,
  lockOnce: undefined,
  plainErrors: undefined,
  printed: undefined,
  lacksCause: undefined,
  warning: undefined,
  failed: undefined,
  unended: undefined,
  remote: undefined,
  own: undefined,
  quotes: undefined,
  clock: undefined,
  placed: undefined,
  testRun: undefined,
});

export const isBusy = (run: RunLog): boolean =>
  run.openVertices > 0 || run.liveProcesses > 0 || run.waitingFor !== undefined;

/** The stamp in UTC. Once a zone was assumed it holds for every stamp, so that the run is shifted but never torn. */
export function timeOf(run: RunLog, stamp: Stamp): number {
  return (
    stamp.wallUs +
    (run.clock?.shiftUs ?? 0) -
    ((run.zoneAssumed ? run.offsetMinutes : (stamp.offsetMinutes ?? run.offsetMinutes)) ?? 0) * MINUTE_US
  );
}

export function addEvent(run: RunLog, body: EventBody, timeUs: number, line: number, coarse: boolean): void {
  const event = body as LogEvent;
  // Events of one whole second keep their order, and come after any finer stamp seen within it.
  event.t = coarse ? Math.max(timeUs, run.latestUs, run.latestEventUs + 1) : timeUs;
  event.line = line;
  if (coarse) event.coarse = true;
  if (event.t > run.latestEventUs) run.latestEventUs = event.t;
  if (event.t > run.latestUs) run.latestUs = event.t;
  run.unsent.push(event);
}

export function addCaveat(run: RunLog, caveat: Caveat, line: number): void {
  if (run.caveats.includes(caveat)) return;
  run.caveats.push(caveat);
  addEvent(run, { kind: "caveat", caveat }, run.latestUs, line, false);
}

export interface ClockSteps {
  /** Added to every stamp, so that time goes on from where it was. */
  shiftUs: number;
  /** Until time has moved on: how to take back a step that turns out to be one stray stamp. */
  undo?: { shiftUs: number; atUs: number };
  /** Where time was before its last long leap forward. */
  jumpedFromUs?: number;
}
