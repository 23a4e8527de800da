// All that the assembler remembers. It is plain data, and no chain of references in it is deeper than the span tree.

import type {
  Action,
  Attributes,
  LogLevel,
  ProviderPhase,
  Span,
  SpanEvent,
  SpanType,
  Tool,
  VertexKind,
} from "@tfwalk/model";
import type { Caveat, Stage, StepKind } from "@tfwalk/tflog";
import type { ParsedName, ProviderName } from "@tfwalk/tflog/names";
import type { CallSummary } from "./open-work.ts";
import type { Queue } from "./queue.ts";

/** A span that is not final. Its interval grows to hold each child that is sent before it. */
export interface OpenSpan {
  id: string;
  parent?: OpenSpan;
  type: SpanType;
  name: string;
  startUs: number;
  endUs: number;
  line: number;
  attributes: Attributes;
  error?: string;
  sent?: true;
}

/** A finished span, with what folding needs to know beyond its attributes. */
export interface Finished {
  span: Span;
  /** It is a vertex, or hangs directly under a walk or the run. */
  topLevel: boolean;
  /** It is a resource instance that was changed. */
  changed: boolean;
}

/** The time that a vertex spent in one stage, within which that stage's provider call must lie. */
export interface Window {
  stage: Stage;
  startUs: number;
  endUs?: number;
}

export interface Vertex extends Omit<ParsedName, "role" | "forBlock" | "destroys"> {
  span: OpenSpan;
  name: string;
  kind: VertexKind;
  /** It came from a `starting visit` line, so from 0.12 or later. */
  typed: boolean;
  /** It has no start line, only lines about its work. */
  startInferred: boolean;
  node?: GraphNode;
  expander?: Vertex;
  children: number;
  childReach?: Reach;
  upstream?: Reach;
  after?: string[];
  uses?: ProviderName;
  enteredUs: number;
  /** When it got its slot: by the log if `proven`, and otherwise by simulating the semaphore. */
  admittedUs?: number;
  proven: boolean;
  expanded: boolean;
  endedUs?: number;
  outcome: "ok" | "error" | "skipped" | "unfinished";
  action?: Action;
  applied: boolean;
  windows: Window[];
  matchedMethods: string[];
  step?: OpenSpan;
  inits: Init[];
  /** Provider calls that are known only from their HTTP requests. */
  inferredCalls: Rpc[];
  lastCall?: CallSummary;
  lastActivityUs?: number;
}

export interface Link {
  spanId: string;
  endUs: number;
}

/** What waiting for a vertex comes down to, once variables, locals and outputs are looked through. */
export interface Reach {
  /** Resources and providers, latest first. */
  links: Link[];
  /** The resource instance that finished last, as an index into the walk's chain. */
  last?: { index: number; endUs: number };
}

export interface GraphNode {
  name: string;
  dependencies: Set<string>;
  started: boolean;
  /** Or was skipped. */
  failed?: true;
  open?: Set<Vertex>;
  spanIds: string[];
  /** Dependants hold that very list, so it must be copied before it grows. */
  spanIdsShared: boolean;
  own?: Reach;
  upstream?: Reach;
  after?: string[];
}

export interface Walk {
  span: OpenSpan;
  name: string;
  graph: Map<string, GraphNode>;
  edges: number;
  /** Each finished resource instance, and the one that it waited for. */
  chain: { addresses: string[]; previous: number[]; last?: Reach["last"] };
  open: Set<Vertex>;
  byName: Map<string, Vertex[]>;
  byAddress: Map<string, Vertex[]>;
  expanders: Map<string, Vertex>;
  providers: Set<Vertex>;
  /** Holders of a slot, oldest first. */
  working: Set<Vertex>;
  queued: Queue<Vertex>;
  /** Ended, but a provider's lines about them may still be on their way. */
  settling: Queue<Vertex>;
  visits: number;
  hasEndLines: boolean;
  unclaimedErrors: string[];
  lastEventUs: number;
  /** Providers launched in this walk that have not exited. */
  liveProviders: number;
  exitSinceLastVertex: boolean;
  lastCallByType: Map<string, number>;
  /** Times of state saves that no change has claimed, and how many are still due from changes that have ended. */
  saves: number[];
  savesExplained: number;
}

export interface Init {
  span: OpenSpan;
  provider?: string;
  vertex?: Vertex;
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
  /** Its end line was seen. */
  ended: boolean;
  /** A call that makes a provider ready has no span. Its requests wait here until its phase is known. */
  held?: OpenSpan[];
  lastCall?: CallSummary;
}

export interface Http {
  span: OpenSpan;
  pair: string;
  invocation?: string;
  rpc?: Rpc;
  vertex?: Vertex;
  silentEnd: boolean;
  summary: CallSummary;
}

export interface RunIdentity {
  /** 32 hex digits. */
  runId: string;
  traceId: string;
  parentSpanId?: string;
  unit?: string;
}

export interface Assembly extends RunIdentity {
  span: OpenSpan;
  spanCount: number;
  /** The latest time of any event, and the line of the one being read. */
  nowUs: number;
  line: number;
  coarse: boolean;
  ended: boolean;
  lastProgressUs: number;

  tool?: Tool;
  version?: string;
  command?: string;
  parallelism: number;
  detailedExitCode: boolean;
  workspace?: string;
  level: LogLevel;
  caveats: Caveat[];
  cutLines: number;
  dropped: number;
  interrupted: boolean;
  askedApproval?: true;
  failure?: string;
  crashed: boolean;
  exceptions: SpanEvent[];
  /** The exception to which stack rows belong, unless it was a repeat. */
  takingFrames: boolean;
  /** Of the walks that have ended, each once. */
  walkNames: string[];
  /** Up to 0.14 a debug log has stray trace lines. These count how whole its walks are. */
  visits: number;
  lostEnds: number;
  bareWalks: number;
  sawLaunch: boolean;

  step?: { kind: StepKind; span: OpenSpan };
  walk?: Walk;
  /** By block, where a resource's provider is not the one that its type suggests. */
  uses: Map<string, ProviderName>;
  inits: Init[];
  rpcs: Map<string, Rpc>;
  /** Those of `rpcs` that make a provider ready. Below trace level the others stay open by the thousand. */
  setupRpcs: Set<Rpc>;
  endedRpcs: Queue<Rpc>;
  https: Map<string, Http[]>;
  openHttps: number;
  /** Failed responses whose error code may still follow. */
  failedHttps: Queue<Http>;
  /** By invocation: the last attempt, if it was one that clients try again. */
  retryable: Map<string, { endUs: number; resend: number }>;

  finished: Finished[];
}
