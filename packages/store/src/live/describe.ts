// A run's state as the live view shows it. The cost follows the open work, and what waits behind it.

import type { LiveRun, LiveWork } from "@tfwalk/model/live-view";
import { clockOf, openWorkOf, stateHashOf, type TracedRun } from "@tfwalk/trace";
import { labelsOf, withoutOthers } from "@tfwalk/trace/alerts";
import { firingIn } from "@tfwalk/trace/alerts/watch";
import { type OpenWork, type RunProgress, viewProgress, type WorkingVertex } from "@tfwalk/trace/walks";

/** As its tracer tells it to a viewer, which passes on no profile. */
export interface PublishedRun extends LiveRun {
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
/** A run is lost once its tfwalk has not been heard from for this long, and dropped after the second. */
export const LOST_AFTER_MS = 10_000;
export const DROPPED_AFTER_MS = 60_000;

const isoTime = (us: number): string => new Date(us / 1000).toISOString();

type Work = Pick<WorkingVertex, "spanId" | "name" | "startUs"> & Partial<WorkingVertex>;

function openWork({ working, inits, own }: OpenWork, wait: RunProgress["wait"]): Work[] {
  // A provider's vertex is the same work as its start. Only the first knows what waits.
  const vertices = new Map<string | undefined, Work>(working.map((vertex) => [vertex.spanId, vertex]));
  const starts = inits.map(({ spanId, vertexSpanId, provider, alias, startUs }): Work => {
    const vertex = vertices.get(vertexSpanId);
    vertices.delete(vertexSpanId);
    const name = `start provider ${[provider, alias].filter(Boolean).join(".")}`.trim();
    return { spanId, name, startUs, countBlocked: vertex?.countBlocked };
  });
  const outer: Work | undefined = wait ?? own;
  return [...(outer ? [outer] : []), ...starts, ...vertices.values()].sort((a, b) => a.startUs - b.startUs);
}

function itemOf(work: Work, view: OpenWork, nowUs: number): LiveWork {
  const lastCall = view.lastCallOf(work.spanId);
  return {
    name: work.address ?? work.name,
    spanId: work.spanId,
    resourceType: work.address && work.resourceType,
    action: work.action,
    durationMs: Math.max(0, Math.round((nowUs - work.startUs) / 1000)),
    blockedCount: work.countBlocked?.() ?? 0,
    lastCall: lastCall?.name,
    callOpen: lastCall?.open || undefined,
    callInferred: lastCall?.inferred,
    retries: lastCall?.retries ?? 0,
    waitingFor: view.waitOf(work.spanId, nowUs),
  };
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
    resources: { done, working, queued },
    alerts: firingIn(run.watch).map((notice) => ({
      kind: notice.kind,
      summary: withoutOthers(notice),
      spanId: notice.spanId,
      firedAt: isoTime(notice.firedUs),
    })),
    open: view ? open.slice(0, MAX_OPEN_ITEMS).map((work) => itemOf(work, view, nowUs)) : [],
    moreOpen: open.length > MAX_OPEN_ITEMS ? open.length - MAX_OPEN_ITEMS : undefined,
    lock: lock && !run.ended && !context.lockless ? { status: lock, backend } : undefined,
    stateDigest: context.stateDigest,
  };
}

/** A job is no run, and a run with no event yet has no time. */
export const isShown = (run: TracedRun): boolean => !run.job && run.nextEvent > 0;
