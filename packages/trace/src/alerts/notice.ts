import type { AlertKind, ProviderPhase, Wait } from "@tfwalk/model";

/** What late work's API calls show. It is `silent` if it makes none. */
export type StallCause = "unanswered" | "refused" | "polling" | "silent";

export interface AlertDetails {
  provider?: string;
  alias?: string;
  phase?: ProviderPhase;
  vertex?: string;
  /** The calls by which it is late may be those of other work. */
  vertexInferred?: true;
  /** A provider or API call. */
  call?: string;
  /** What a wrapped run's processes show the vertex or the provider to wait for. */
  waitingFor?: Wait;
  /** Whether the kernel killed a provider for want of memory, if that is known. */
  outOfMemory?: boolean;
  /** How many resources wait on the vertex. */
  blocked?: number;
  /** What else is late for the same reason, those that block most first, and how much is in all. */
  others?: { vertex: string; blocked: number }[];
  late?: number;
  cause?: StallCause;
  usualMs?: number;
  thresholdMs?: number;
}

/** Where a run is, as far as its environment told. */
export interface RunLabels {
  project?: string;
  unit?: string;
  /** The user's own. */
  attributes?: Record<string, string>;
  workspace?: string;
  host?: string;
  ciJob?: string;
  ciUrl?: string;
}

/** What was found, and when in the log's time it became an alert. */
export interface AlertFinding {
  kind: AlertKind;
  spanId: string;
  firedUs: number;
  summary: string;
  details: AlertDetails;
}

/** That an alert fired, or resolved. Plain JSON. */
export interface Notice extends AlertFinding {
  /** The same in both notices of an alert, and each time that the run's events are replayed. */
  alertId: string;
  status: "firing" | "resolved";
  resolvedUs?: number;
  /** Of a resolution that is no good news: what became of the work. */
  outcome?: "failed" | "unfinished";
  runId: string;
  traceId: string;
  place: RunLabels;
  /** How much of the log's silence was the very thing waited for, and so does not make the notice old. */
  silentMs: number;
}

const FRESH_FOR_MS = 10 * 60_000;

/** Whether a notice is news. `writtenAtMs` is when its log was last written to. */
export function isFresh(notice: Pick<Notice, "silentMs">, writtenAtMs: number, nowMs: number): boolean {
  return nowMs - writtenAtMs - notice.silentMs < FRESH_FOR_MS;
}
