// One run's way from events to spans and notices: assembly, then alerts, then folding. No I/O and no clock.

import { traceParentOf } from "@tfwalk/host/context/traceparent";
import { isObservation, type LogEvent, type RunEvents } from "@tfwalk/log";
import { type JobProgress, projectBelow, type RunContext, type SpanBatch } from "@tfwalk/model";
import type { Expected, StateUsed } from "@tfwalk/model/expected";
import { STATE_COMMANDS } from "@tfwalk/model/stored-run";
import { finish, inspect, type Notice, relocate, startWatch, type Thresholds, type Watch } from "./alerts/watch.ts";
import { jobSpan } from "./job.ts";
import {
  type Assembly,
  admit,
  applyEvent,
  awaitsLateLines,
  type Folding,
  fold,
  type OpenWork,
  type Overflow,
  settle,
  startAssembly,
  startFolding,
  startOverflow,
  takeFinished,
  viewOpenWork,
} from "./walks/index.ts";

export interface RunSettings {
  detail: "auto" | "full";
  thresholds: Thresholds;
}

/** Plain data, with Maps and Sets. */
export interface TracedRun {
  id: string;
  context: RunContext;
  /** As the build that reads its log numbers them. */
  nextEvent: number;
  /** That build, where it is another process. */
  readBy?: string;
  /** The furthest line of any event. */
  lastLine: number;
  /** Another build is reading again what has been applied. */
  rereading?: true;
  /** How many spans have become final. Absent if an earlier release began the run. */
  spanCount?: number;
  ended: boolean;
  /** How long the log has been silent since the last event, by the latest heartbeat. */
  silentMs: number;
  inspectedSecond: number;
  assembly: Assembly;
  watch: Watch;
  /** Absent under `--detail full`. */
  sizing?: { folding: Folding; overflow: Overflow };
  /** It is a job, which has no events. It is kept, repeated and abandoned as a run is. */
  job?: JobProgress;
}

export interface Advance {
  batch: SpanBatch;
  notices: Notice[];
}

/** Events of the run are missing before these. The run is left as it was. */
export class EventGapError extends Error {
  override name = "EventGapError";
}

export function startRun(id: string, context: RunContext, settings: RunSettings): TracedRun {
  const { traceId, parentSpanId } = traceParentOf(id, context);
  const assembly = startAssembly({ runId: id, traceId, parentSpanId, unit: context.unit });
  const sizing = { folding: startFolding(), overflow: startOverflow(id, traceId, assembly.spans.root.id) };
  return {
    id,
    context,
    nextEvent: 0,
    lastLine: 0,
    spanCount: 0,
    ended: false,
    silentMs: 0,
    inspectedSecond: 0,
    assembly,
    watch: startWatch(id, context, settings.thresholds),
    sizing: settings.detail === "auto" ? sizing : undefined,
  };
}

export const openWorkOf = (run: TracedRun): OpenWork => viewOpenWork(run.assembly);

/** The log's time in microseconds, with the silence since its last event. */
export const clockOf = (run: TracedRun): number => run.assembly.clock.nowUs + Math.round(run.silentMs * 1000);

/** What started the run knows better than its log. A run that an earlier release began to read has no mode, and no state. */
export function stateHashOf({ context, assembly: { run } }: TracedRun): string | undefined {
  if (!run.mode || !STATE_COMMANDS.includes(run.command ?? "")) return undefined;
  return (context.stateHash ?? run.stateHash) || undefined;
}

export const stateUsedBy = (run: TracedRun): StateUsed => ({
  workspace: run.assembly.run.workspace,
  state: stateHashOf(run),
});

function collect(run: TracedRun, into: Advance): void {
  if (run.assembly.spans.finished.length === 0) return;
  for (const finished of takeFinished(run.assembly)) {
    if (run.spanCount !== undefined) run.spanCount++;
    if (finished.span.type === "run") {
      const { attributes } = finished.span;
      if (run.context.unitAfter) attributes["terraform.unit.after"] = run.context.unitAfter;
      const stateHash = stateHashOf(run);
      if (stateHash) attributes["terraform.state.hash"] = stateHash;
      if (run.context.wrapped) attributes["terraform.wrapped"] = true;
      if (run.context.jobCommand) attributes["terraform.job.command"] = run.context.jobCommand;
      if (run.spanCount) attributes["terraform.span.count"] = run.spanCount;
    }
    for (const notice of finish(run.watch, finished.span)) into.notices.push(notice);
    if (run.sizing) {
      fold(run.sizing.folding, finished, run.assembly.walk?.graph.nodes.size ?? 0);
      admit(run.sizing.overflow, finished, into.batch.spans);
    } else {
      into.batch.spans.push(finished.span);
    }
  }
}

/** The log has named the run's unit. The context may be other runs' too, and is left as it is. */
function inUnit(context: RunContext, unit: string | undefined): RunContext {
  const { resource, projectAddsUnit } = context;
  if (!projectAddsUnit || !unit) return { ...context, unit };
  const project = projectBelow(String(resource["terraform.project"]), unit);
  return { ...context, unit, resource: { ...resource, "terraform.project": project } };
}

function apply(run: TracedRun, event: LogEvent, into: Advance): void {
  const { assembly } = run;
  const nowUs =
    Math.max(assembly.clock.nowUs, event.t) + (event.kind === "end" ? Math.round((event.silentMs ?? 0) * 1000) : 0);
  const second = Math.floor(nowUs / 1e6);
  if (assembly.clock.nowUs > 0 && (second > run.inspectedSecond || event.kind === "end")) {
    // A heartbeat may already have sent what has settled by now, and the watch must see the same either way.
    settle(assembly, nowUs);
    collect(run, into);
    into.notices.push(...inspect(run.watch, openWorkOf(run), nowUs, "event"));
  }
  run.inspectedSecond = second;
  if (!isObservation(event)) run.silentMs = 0;
  run.nextEvent++;
  run.lastLine = Math.max(run.lastLine, event.line);
  applyEvent(assembly, event);
  run.ended = assembly.run.ended;
  if (assembly.run.unit !== run.context.unit) {
    run.context = inUnit(run.context, assembly.run.unit);
    into.batch.resource = run.context.resource;
    relocate(run.watch, run.context);
  }
  collect(run, into);
}

const nothingYet = (run: TracedRun): Advance => ({
  batch: { runId: run.id, resource: run.context.resource, spans: [] },
  notices: [],
});

function endJob(run: TracedRun, job: JobProgress): Advance {
  run.ended = true;
  const result = nothingYet(run);
  result.batch.spans.push(jobSpan(run.id, run.context, job));
  return result;
}

/** A build that takes a log over begins before where the last one stopped, and may number its events otherwise. */
function changeReader(run: TracedRun, { first, events: [event] }: RunEvents, build: string | undefined): void {
  if (first < run.nextEvent || (first > run.nextEvent && event && event.line <= run.lastLine)) {
    run.rereading = true;
    run.nextEvent = first;
  }
  run.readBy = build;
}

/**
 * From here on the run's work is judged by this. Only the first for the run's project counts, so it may be repeated,
 * until one knows more of the run's state. Gives whether it did.
 */
export function noteExpected({ watch: { ledger } }: TracedRun, expected: Expected): boolean {
  const had = ledger.expected;
  const knowsMore = (field: keyof StateUsed) => expected[field] !== undefined && expected[field] !== had?.[field];
  const isNews =
    expected.project === ledger.place.project &&
    (!had || had.project !== expected.project || knowsMore("workspace") || knowsMore("state"));
  if (isNews) ledger.expected = expected;
  return isNews;
}

/** Events that the run has already seen are skipped, so a batch may be repeated. */
export function advance(
  run: TracedRun,
  batch: RunEvents & { job?: JobProgress; build?: string; expected?: Expected },
): Advance {
  const { first, events, silentMs, behind, job, build, expected } = batch;
  const result = nothingYet(run);
  if (expected) noteExpected(run, expected);
  if (run.ended || expected) return result;
  if (job?.end) return endJob(run, job);
  if (job && job.untilUs >= (run.job?.untilUs ?? 0)) run.job = job;
  if (build !== run.readBy) changeReader(run, batch, build);
  if (first > run.nextEvent) {
    throw new EventGapError(`Run ${run.id} lacks events ${run.nextEvent} to ${first - 1}.`);
  }
  for (let at = run.nextEvent - first; at < events.length && !run.ended; at++) {
    const event = events[at] as LogEvent;
    if (run.rereading && (event.line > run.lastLine || event.kind === "end")) run.rereading = undefined;
    if (run.rereading) run.nextEvent++;
    else apply(run, event, result);
  }

  const current = first + events.length === run.nextEvent && run.nextEvent > 0 && !run.ended;
  if (current && silentMs !== undefined && silentMs > run.silentMs) {
    run.silentMs = silentMs;
    // What is held back leaves with the next event, as it does when the log is read whole.
    if (!behind && !awaitsLateLines(run.assembly)) settle(run.assembly, clockOf(run));
    collect(run, result);
    result.notices.push(
      ...inspect(run.watch, openWorkOf(run), clockOf(run), run.context.supervised ? "live_heartbeat" : "heartbeat"),
    );
  }
  return result;
}

function endNow(run: TracedRun): Advance {
  if (run.job) return endJob(run, run.job);
  const result = nothingYet(run);
  const { nowUs, line } = run.assembly.clock;
  if (nowUs > 0) apply(run, { kind: "end", reason: "abandoned", t: nowUs, line }, result);
  return result;
}

const ABANDONED =
  "The rest of this run's events did not reach the parser, so it lacks its later spans, and its real length and result are not known.";

/** What closes a run whose end may never come, as incomplete. The run is left as it was, in case its end does come. */
export function abandon(run: TracedRun): Advance {
  if (run.ended) return nothingYet(run);
  const result = endNow(structuredClone(run));
  for (const { type, attributes } of result.batch.spans) {
    attributes["terraform.abandoned.events"] = run.nextEvent;
    if (type === "run") attributes["terraform.notes"] = [ABANDONED, ...(attributes["terraform.notes"] ?? [])];
  }
  return result;
}
