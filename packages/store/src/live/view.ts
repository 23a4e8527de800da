// What tracers have told, as one view: checked, with each lock's holder, and in order.

import { describeHolder, type LockHolder } from "@tfwalk/model";
import { LIVE_VERSION, type LiveCommand, type LiveRun, type LiveSource } from "@tfwalk/model/live-view";
import * as z from "zod";
import type { PublishedRun } from "./describe.ts";

/** A run is lost once its tfwalk has not been heard from for this long, and dropped after the second. */
export const LOST_AFTER_MS = 10_000;
export const DROPPED_AFTER_MS = 60_000;

const toldRun = z.looseObject({
  id: z.string(),
  traceId: z.string(),
  status: z.string(),
  ageMs: z.number(),
  startedAt: z.string(),
  elapsedMs: z.number(),
  phase: z.string(),
  resources: z.looseObject({ done: z.number(), working: z.number(), queued: z.number() }),
  alerts: z.array(z.looseObject({ kind: z.string(), summary: z.string() })),
  open: z.array(z.looseObject({ name: z.string(), durationMs: z.number(), blockedCount: z.number() })),
});

const told = z.looseObject({
  version: z.literal(LIVE_VERSION),
  runs: z.array(toldRun),
  commands: z.array(z.object({ spanId: z.string(), startUs: z.number() })).optional(),
});

export interface Published {
  runs: PublishedRun[];
  commands?: LiveCommand[];
}

/** What a tracer has told. What is damaged, or has a later version, gives nothing: it is soon replaced or dropped. */
export function readPublished<More>(text: string): (More & Published) | undefined {
  try {
    const value = JSON.parse(text);
    return told.safeParse(value).success ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Where a profile is missing, as under `tail`, only their names can suggest that two runs have one state. */
function seemToShareState(a: PublishedRun, b: PublishedRun): boolean {
  if ((a.stateDigest && b.stateDigest) || a.project === undefined || a.project !== b.project) return false;
  const agree = (x?: string, y?: string): boolean => x === undefined || y === undefined || x === y;
  const isRemote = [a, b].some(({ lock }) => (lock?.backend ?? "local") !== "local");
  return agree(a.workspace, b.workspace) && agree(a.lock?.backend, b.lock?.backend) && (isRemote || a.host === b.host);
}

export function holderFor(waiter: PublishedRun, holding: PublishedRun[]): LockHolder | undefined {
  const proven = holding.filter(({ stateDigest }) => stateDigest && stateDigest === waiter.stateDigest);
  const candidates = proven.length > 0 ? proven : holding.filter((other) => seemToShareState(waiter, other));
  const running = candidates.filter(({ status }) => status === "running");
  // A lost run's Terraform may have ended since. Of several, the last to get the lock has it.
  const holder = (running.length > 0 ? running : candidates).at(-1);
  if (!holder) return undefined;
  const { id, project, command, host, ciJob, ciUrl, elapsedMs, phase } = holder;
  const certain = proven.length > 0 && running.length === 1;
  return { id, certain, project, command, host, ciJob, ciUrl, elapsedMs, phase };
}

const afterSummary = (holder: LockHolder): string => `. ${describeHolder(holder)}`;

function withHolder(run: PublishedRun, holding: PublishedRun[]): LiveRun {
  const { stateDigest: _, ...shown } = run;
  const holder = run.lock?.status === "waiting" && run.status === "running" && holderFor(run, holding);
  if (!holder || !run.lock) return shown;
  const alerts = run.alerts.map((alert) =>
    alert.kind === "state_lock" ? { ...alert, summary: alert.summary + afterSummary(holder) } : alert,
  );
  return { ...shown, alerts, lock: { ...run.lock, holder } };
}

export function withoutHolder<Run extends LiveRun>(run: Run): Run {
  if (!run.lock?.holder) return run;
  const { holder, ...lock } = run.lock;
  const alerts = run.alerts.map((alert) =>
    alert.kind === "state_lock" ? { ...alert, summary: alert.summary.slice(0, -afterSummary(holder).length) } : alert,
  );
  return { ...run, alerts, lock };
}

/** A run may be told twice, as by a `tail` that was killed and by the one after it. The fresher counts. */
export function viewOf(runs: PublishedRun[]): LiveRun[] {
  const freshest = new Map(runs.toSorted((a, b) => b.ageMs - a.ageMs).map((run) => [run.id, run]));
  const byStart = [...freshest.values()].sort(
    (a, b) => a.startedAt.localeCompare(b.startedAt) || a.id.localeCompare(b.id),
  );
  const holding = byStart.filter(({ lock }) => lock?.status === "held");
  const rank = ({ status, alerts }: LiveRun): number => (status !== "running" ? 2 : alerts.length > 0 ? 0 : 1);
  return byStart.map((run) => withHolder(run, holding)).sort((a, b) => rank(a) - rank(b));
}

/** For a notice, which goes to the waiting run's team. A run of another project may be another team's. */
export async function lockHolder(source: Pick<LiveSource, "runs">, waiterId: string): Promise<LockHolder | undefined> {
  const { project, lock } = (await source.runs()).find(({ id }) => id === waiterId) ?? {};
  return lock?.holder?.project === project ? lock?.holder : undefined;
}
