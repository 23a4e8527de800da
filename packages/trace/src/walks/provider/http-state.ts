import type { CallSummary, Replies } from "../open-work.ts";
import { emptyQueue, type Queue } from "../queue.ts";
import type { OpenSpan } from "../run/state.ts";
import type { Vertex } from "../vertex/state.ts";
import type { Rpc } from "./state.ts";

/** One attempt at an API call. */
export interface Attempt {
  span: OpenSpan;
  pair: string;
  invocation?: string;
  rpc?: Rpc;
  vertex?: Vertex;
  silentEnd: boolean;
  summary: CallSummary;
  exchange?: string;
  target?: string;
  /** It is dropped, unless its provider turns out to log answers. */
  tentative?: true;
  /** Its line said that it would begin after a pause. */
  announced?: true;
  /** For such a retry, when the call was first tried. */
  firstTryUs?: number;
  /** The attempt after it has been announced. */
  retried?: true;
  /** When its provider call sent the same request again. */
  repeatedUs?: number;
  /** A resource that may have made it has failed. */
  mayBeOver?: true;
}

/** An attempt of a kind that clients try again. */
export interface Failure {
  spanId?: string;
  endUs: number;
  resend: number;
  throttled?: true;
  retryAfterMs?: number;
  /** The same request came too soon to be its retry. */
  passedOver?: true;
}

export interface Answer {
  untilUs: number;
  durationMs?: number;
  rpc?: string;
}

export interface Attempts {
  /** By the key that pairs them with their responses, oldest first. */
  open: Map<string, Attempt[]>;
  openCount: number;
  /** Failed responses whose error code may still follow. */
  failed: Queue<Attempt>;
  /** By invocation: those that no retry has followed yet, oldest first. Several callers can ask for one URL. */
  retryable: Map<string, Failure[]>;
  /** By caller and path: the target and page of the last request. */
  lastTargets?: Map<string, string>;
  /** By provider, URL and status: the last such answer, which may be logged once more. */
  answers?: Map<string, Answer>;
  /** By provider: to the calls that the log gives to none of its users. */
  replies?: Map<string, Replies>;
}

export const startAttempts = (): Attempts => ({
  open: new Map(),
  openCount: 0,
  failed: emptyQueue(),
  retryable: new Map(),
});
