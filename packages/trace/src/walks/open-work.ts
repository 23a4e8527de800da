import type { Action, ProviderPhase, SpanEvent, Wait } from "@tfwalk/model";

/** A provider that polls or retries pauses for no longer than this. */
export const LONGEST_PAUSE_MS = 120_000;

/** How the API has been replying to some work. */
export interface Replies {
  /** The latest answer that was no refusal. */
  answeredUs?: number;
  /** Since when there has been a call with no reply at all. */
  askedUs?: number;
  /** Refusals in a row: of which call last, and with what status and code. */
  refused?: { call: string; as: string; count: number; sinceUs: number; lastUs: number };
  /** The provider call that made them has ended. */
  over?: true;
  /** The provider logs no calls, only that it will ask again. */
  unseen?: true;
  /** They may be to other work of the same provider. */
  inferred?: true;
}

/** A provider call, an API call or a provisioner, by the name that its span has. */
export interface CallSummary {
  name: string;
  startUs: number;
  /** Of the log. A run that an earlier release began may lack it. */
  line?: number;
  open: boolean;
  /** It may be another's, or another's may be this work's last. */
  inferred?: true;
  /** How many of the API calls of the same work were retries, this one included. */
  retries?: number;
  /** Shared by all the calls of that work. */
  replies?: Replies;
}

export interface OpenInit {
  spanId: string;
  /** Of the vertex that it is the work of, if it has one yet. */
  vertexSpanId?: string;
  /** Absent for the moment between the start of a launch and the line that names its binary. */
  provider?: string;
  alias?: string;
  /** Several configurations of the provider wait to start, and this is the likeliest to have the turn. */
  guessed?: true;
  phase: ProviderPhase;
  startUs: number;
  /** The API call that it is waiting on. */
  call?: CallSummary;
}

/** A vertex that holds a `-parallelism` slot. One that is queued, or only waits for its subgraph, is not working. */
export interface WorkingVertex {
  spanId: string;
  name: string;
  address?: string;
  resourceType?: string;
  action?: Action;
  /** It is a resource in a walk that reads what exists. */
  refreshes?: true;
  block?: string;
  /** The one that it is waiting for: none while a provisioner runs. */
  provider?: string;
  startUs: number;
  /** From when its time is its own, and not a wait for the state. */
  sinceUs: number;
  /** Only where it may be over, or not have begun: until when the log shows it at work. */
  seenUs?: number;
  /** How many resources wait on it, directly or not. This searches the graph, so ask only when it matters. */
  countBlocked(): number;
}

/** What Terraform itself is doing: saving or reading the state, a download, or building a graph. */
export interface WorkingCore extends WorkingVertex {
  /** If the log is silent from here on, the run may just as well be over. */
  unsure: boolean;
}

/** A view of what a run is in the middle of. It holds only until the run's next event. */
export interface OpenWork {
  runSpanId: string;
  traceId: string;
  startUs: number;
  workspace?: string;
  /** When a walk, step or vertex last began its work or ended. Polling and retries are not progress. */
  lastProgressUs: number;
  inits: OpenInit[];
  /** Oldest first. */
  working: WorkingVertex[];
  own?: WorkingCore;
  /** Of any open work, by the id of its span. */
  lastCallOf(spanId: string): CallSummary | undefined;
  /** The same for what its processes show it to have been waiting for at some moment. */
  waitOf(spanId: string, atUs: number): Wait | undefined;
  repliesTo(work: WorkingVertex): Replies | undefined;
  /** Lines are being lost, so a silence says nothing. */
  blind: boolean;
  /** `unsure`: if the log is silent from here on, the lock may just as well have been refused. */
  stateLock?: { spanId: string; startUs: number; unsure?: boolean };
  awaitingInput: boolean;
  /** The `exception` events that the run span will have. */
  exceptions: readonly SpanEvent[];
  /** The kernel's kills for memory, and until when they are known to have been counted. */
  memoryKills: { timesUs: readonly number[]; countedUs: number };
}
