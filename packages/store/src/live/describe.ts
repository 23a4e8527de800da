// A run's state as the live view shows it. The cost follows the open work, and what waits behind it.

import type { LiveAlert, LiveWork, SourceRun } from "@tfwalk/model/live-view";
import { clockOf, openWorkOf, stateHashOf, type TracedRun } from "@tfwalk/trace";
import { type AlertFinding, labelsOf, lateNow, together, usualOf } from "@tfwalk/trace/alerts";
import { standingIn } from "@tfwalk/trace/alerts/watch";
import { type OpenWork, type RunProgress, viewApply, viewProgress, type WorkingVertex } from "@tfwalk/trace/walks";

/** As its tracer tells it to a viewer, which passes on no profile. */
export interface PublishedRun extends SourceRun {
  stateDigest?: string;
}

/** A run, and when its log was last known to have nothing more. */
export interface TrackedRun {
  run: TracedRun;
  heardAtMs: number;
}

const MAX_OPEN_ITEMS = 50;
/** An ended run stays in the view this long, for history to take it over. */
export const ENDED_SHOWN_MS = 30_000;

const isoTime = (us: number): string => new Date(us / 1000).toISOString();

type Work = Pick<WorkingVertex, "spanId" | "name" | "startUs"> & Partial<WorkingVertex> & { vertexSpanId?: string };

function openWork({ working, inits, own }: OpenWork, wait: RunProgress["wait"]): Work[] {
  // A provider's vertex is the same work as its start. Only the first knows what waits.
  const vertices = new Map<string | undefined, Work>(working.map((vertex) => [vertex.spanId, vertex]));
  const starts = inits.map(({ spanId, vertexSpanId, provider, alias, startUs }): Work => {
    const vertex = vertices.get(vertexSpanId);
    vertices.delete(vertexSpanId);
    const name = `start provider ${[provider, alias].filter(Boolean).join(".")}`.trim();
    return { spanId, vertexSpanId, name, startUs, countBlocked: vertex?.countBlocked };
  });
  const outer: Work | undefined = wait ?? own;
  return [...(outer ? [outer] : []), ...starts, ...vertices.values()].sort((a, b) => a.startUs - b.startUs);
}

function itemOf(work: Work, run: TracedRun, view: OpenWork, stalls: AlertFinding[][]): LiveWork {
  const nowUs = clockOf(run);
  const late = stalls.flat().find(({ spanId }) => spanId === (work.vertexSpanId ?? work.spanId));
  const lastCall = view.lastCallOf(work.spanId);
  return {
    name: work.address ?? work.name,
    spanId: work.spanId,
    resourceType: work.address && work.resourceType,
    action: work.action,
    durationMs: Math.max(0, Math.round((nowUs - work.startUs) / 1000)),
    usualMs: late ? late.details.usualMs : usualOf(run.watch.ledger.expected, work)?.ms,
    stuck: late && true,
    blockedCount: work.countBlocked?.() ?? 0,
    lastCall: lastCall?.name,
    callOpen: lastCall?.open || undefined,
    callInferred: lastCall?.inferred,
    retries: lastCall?.retries ?? 0,
    waitingFor: view.waitOf(work.spanId, nowUs),
  };
}

/** A stall is told as it stands now, since the work that its notice named may have ended. */
function alertsOf({ watch }: TracedRun, stalls: AlertFinding[][] | undefined): LiveAlert[] {
  const others = standingIn(watch).filter(({ kind }) => !stalls || kind !== "stalled");
  return [...others, ...(stalls ?? []).map(together)].map(({ kind, summary, spanId, firedUs }) => ({
    kind,
    summary,
    spanId,
    firedAt: isoTime(firedUs),
  }));
}

/** A parser describes thousands of runs at each tick, and a context never changes. */
const labelsByContext = new WeakMap<TracedRun["context"], ReturnType<typeof labelsOf>>();

/** `brief` leaves out the open work. */
export function describeRun({ run, heardAtMs }: TrackedRun, nowMs: number, brief = false): PublishedRun {
  const { assembly, context } = run;
  const { command, backend, phase, done, working, queued, wait, lock } = viewProgress(assembly);
  const labels = labelsByContext.get(context) ?? labelsOf(context);
  labelsByContext.set(context, labels);
  const { startUs } = assembly.spans.root;
  const nowUs = clockOf(run);
  const view = brief || run.ended ? undefined : openWorkOf(run);
  const open = view ? openWork(view, wait) : [];
  const apply = run.ended ? undefined : viewApply(assembly);
  const stalls = view && lateNow(run.watch.ledger, run.watch.stalls, view, nowUs);
  return {
    id: run.id,
    traceId: assembly.spans.traceId,
    project: labels.project,
    unit: labels.unit,
    host: labels.host,
    ciJob: labels.ciJob,
    ciUrl: labels.ciUrl,
    workspace: assembly.run.workspace ?? labels.workspace,
    command,
    owner: context.resource["vcs.owner.name"]?.toString(),
    state: stateHashOf(run),
    mode: assembly.run.mode,
    jobId: context.resource["terraform.job.id"]?.toString(),
    attributes: labels.attributes ?? {},
    status: run.ended ? "ended" : "running",
    ageMs: Math.max(0, Math.round(nowMs - heardAtMs)),
    startedAt: isoTime(startUs),
    elapsedMs: Math.round((nowUs - startUs) / 1000),
    phase: run.ended ? "ended" : phase,
    resources: { done: apply?.done ?? done, working, queued, total: apply?.total },
    progress: brief ? undefined : apply?.progress(nowUs),
    alerts: alertsOf(run, stalls),
    open: view && stalls ? open.slice(0, MAX_OPEN_ITEMS).map((work) => itemOf(work, run, view, stalls)) : [],
    moreOpen: open.length > MAX_OPEN_ITEMS ? open.length - MAX_OPEN_ITEMS : undefined,
    lock: lock && !run.ended && !context.lockless ? { status: lock, backend } : undefined,
    stateDigest: context.stateDigest,
  };
}

/** As JSON, which is `null` for a run that has none. */
export function describeGraph({ run }: TrackedRun): string {
  const apply = viewApply(run.assembly);
  return JSON.stringify(apply ? { graph: apply.graph, steps: apply.steps } : null);
}

/** A job is no run, and a run with no event yet has no time. */
export const isShown = (run: TracedRun): boolean => !run.job && run.nextEvent > 0;
