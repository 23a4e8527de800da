// The JSON of `tfwalk top` and `/api/live`. A browser imports this file, so it needs nothing of Node.

import type { Action, AlertKind, ApplyGraph, ApplyProgress, LockHolder, SpanBatch, Wait } from "./index.ts";
import type { SeriesKey } from "./stored-run.ts";

export type { LockHolder };

export const LIVE_VERSION = 1;

/** A resource at work, a provider that is starting, or what Terraform does itself, such as waiting for the lock. */
export interface LiveWork {
  /** A resource's address, or else the name of its span. */
  name: string;
  spanId: string;
  /** These two are only a resource's. */
  resourceType?: string;
  action?: Action;
  durationMs: number;
  /** From history. */
  usualMs?: number;
  /** It is late, as the stall alert judges it. Its `usualMs` is then the one that the alert went by, or absent. */
  stuck?: true;
  /** How many resources wait on it, directly or not. */
  blockedCount: number;
  /** Its latest provider or API call, by the name of that call's span. */
  lastCall?: string;
  /** That call has had no answer yet. */
  callOpen?: true;
  /** The call and its retries may be those of another open resource of the same type. */
  callInferred?: true;
  /** How often the API calls of its current operation have been sent again. */
  retries: number;
  /** What a wrapped run's processes show. */
  waitingFor?: Wait;
}

export interface LiveAlert {
  kind: AlertKind;
  summary: string;
  spanId: string;
  firedAt: string;
}

export interface LiveLock {
  status: "waiting" | "held";
  backend?: string;
  /** Only while it waits. */
  holder?: LockHolder;
}

export interface LiveRun extends SeriesKey {
  id: string;
  traceId: string;
  unit?: string;
  jobId?: string;
  host?: string;
  ciJob?: string;
  ciUrl?: string;
  /** The user's own. */
  attributes: Record<string, string>;
  /** `lost`: its tfwalk is not heard from, and the rest is as last seen. `ended`: history does not have it yet. */
  status: "running" | "lost" | "ended";
  /** How long ago all this was known to be true. */
  ageMs: number;
  startedAt: string;
  elapsedMs: number;
  /** From history. */
  usualMs?: number;
  /** Such as `plan`, `apply`, `state lock` or `wait for approval`. */
  phase: string;
  /** Resource instances of the current walk, or of the last one. `queued` ones are ready, and lack only a slot. */
  resources: {
    done: number;
    working: number;
    queued: number;
    /** The creates, updates and deletes of an apply that makes them, or waits for approval to. `done` is then of these. */
    total?: number;
  };
  /** The time that apply has left, from history. Absent while any work is stuck. */
  remainingMs?: number;
  /** How many of its remaining changes have no history. With any, `remainingMs` is the least to expect. */
  remainingUnknown?: number;
  alerts: LiveAlert[];
  /** Longest first. */
  open: LiveWork[];
  /** Open work that `open` has no room for. */
  moreOpen?: number;
  lock?: LiveLock;
}

/** As its tracer tells it. */
export interface SourceRun extends LiveRun {
  progress?: ApplyProgress;
}

export interface LiveView {
  version: typeof LIVE_VERSION;
  /** Those with alerts first, then the oldest. */
  runs: LiveRun[];
}

/** A wrapped script or Terragrunt that is still going, though it may be between two runs. */
export interface LiveCommand {
  spanId: string;
  startUs: number;
}

/** What tells whether a job is over. History may have any of it already. */
export interface Unfinished {
  commands: LiveCommand[];
  /** Of one that is known only from its saved trace, `startedAt` is when that was last written to. */
  runs: (Pick<LiveRun, "id" | "project" | "jobId" | "status" | "startedAt"> & { traceId?: string })[];
  /** The ids of the jobs that have a live run which the caller may not see. */
  sharedJobs?: string[];
}

/** The live runs of this machine, or of a fleet. It knows nothing of history. */
export interface LiveSource {
  runs(): Promise<SourceRun[]>;
  /** Unless it must be `fresh`, it may be a few seconds old. */
  unfinished(options: { fresh: boolean }): Promise<Unfinished>;
  /**
   * The spans so far of the run with this whole id, unfolded, with the run's own span last. Those still open end now,
   * and have `terraform.open`; the run's result is `running`. A span keeps its id from call to call. Gives nothing
   * if the run is not live.
   */
  spansOf(id: string): Promise<SpanBatch | undefined>;
  /** Of a run that has a `progress`. */
  graphOf(id: string): Promise<ApplyGraph | undefined>;
  close(): void;
}
