import type { ProviderName } from "@tfwalk/log/names";
import type { ProviderPhase } from "@tfwalk/model";
import type { CallSummary } from "../open-work.ts";
import { emptyQueue, type Queue } from "../queue.ts";
import type { OpenSpan } from "../run/state.ts";
import type { Vertex } from "../vertex/state.ts";
import { type Attempts, startAttempts } from "./http-state.ts";

export interface Init {
  span: OpenSpan;
  provider?: string;
  vertex?: Vertex;
  /** Its vertex is only the likeliest of several that wait to launch. */
  guessed?: true;
  inWalk: boolean;
  /** Up to 0.11 a later walk configures the process of an earlier one. */
  hasLaunch: boolean;
  launchedUs?: number;
  handshakeSeen: boolean;
  readyUs?: number;
  phases: Partial<Record<ProviderPhase, OpenSpan>>;
  matchedMethods: string[];
  lastActivityUs: number;
  endedUs?: number;
}

export interface Rpc {
  span: OpenSpan;
  key: string;
  provider?: string;
  resourceType?: string;
  inferred: boolean;
  vertex?: Vertex;
  /** Its vertex is only the likeliest of several. */
  guessed?: true;
  /** Its end line was seen. */
  ended: boolean;
  /** A call that makes a provider ready has no span. Its requests wait here until its phase is known. */
  held?: OpenSpan[];
  lastCall?: CallSummary;
}

/** Its latest API call, or else itself. `certain`: whether it is known whose call it is. */
export function callOf({ lastCall, span, ended }: Rpc, certain: boolean): CallSummary {
  const call = lastCall ?? { name: span.name, startUs: span.startUs, line: span.line, open: !ended };
  return certain ? call : { ...call, inferred: true };
}

/** Of two calls of the same work. It keeps the earlier one's replies if it has had none. */
export function later(one: CallSummary | undefined, other: CallSummary | undefined): CallSummary | undefined {
  const [last, before] = one && (!other || one.startUs > other.startUs) ? [one, other] : [other, one];
  return last && !last.replies && before?.replies ? { ...last, replies: { ...before.replies, over: true } } : last;
}

export interface Providers {
  /** By block, where a resource's provider is not the one that its type suggests. */
  uses: Map<string, ProviderName>;
  /** The blocks that trigger actions within their own vertices. */
  triggering?: Set<string>;
  sawLaunch: boolean;
  /** Some provider logs its calls. */
  sawRpc?: true;
  /** Those of which a process has exited. */
  exited: Set<string>;
  inits: Init[];
  rpcs: Map<string, Rpc>;
  /** Those of `rpcs` that make a provider ready. Below trace level the others stay open by the thousand. */
  setupRpcs: Set<Rpc>;
  endedRpcs: Queue<Rpc>;
  /** Ids of calls that configured a provider and are over. One that keeps that call's logger goes on giving its id. */
  staleRpcs: Set<string>;
  attempts: Attempts;
}

export const startProviders = (): Providers => ({
  uses: new Map(),
  triggering: undefined,
  sawLaunch: false,
  sawRpc: undefined,
  exited: new Set(),
  inits: [],
  rpcs: new Map(),
  setupRpcs: new Set(),
  endedRpcs: emptyQueue(),
  staleRpcs: new Set(),
  attempts: startAttempts(),
});
