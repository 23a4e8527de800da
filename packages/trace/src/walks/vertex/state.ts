import type { Stage } from "@tfwalk/log";
import type { ParsedName, ProviderName } from "@tfwalk/log/names";
import type { Action, Outcome, VertexKind } from "@tfwalk/model";
import type { GraphNode, Reach } from "../graph/state.ts";
import type { CallSummary } from "../open-work.ts";
import type { Init, Rpc } from "../provider/state.ts";
import { emptyQueue, type Queue } from "../queue.ts";
import type { OpenSpan } from "../run/state.ts";

/** The time that a vertex spent in one stage, within which that stage's provider call must lie. */
export interface Window {
  stage: Stage | "import";
  startUs: number;
  endUs?: number;
}

export interface Vertex extends Pick<ParsedName, "address" | "block" | "resourceType" | "isData" | "provider"> {
  span: OpenSpan;
  name: string;
  kind: VertexKind;
  /** It began with a visit, as all do from 0.12 on, and not only with an eval tree. */
  hasVisitLine: boolean;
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
  /** When the simulation gave it a slot, which may be before any line proves it. */
  slotUs?: number;
  /** What the variables, locals and expanders between it and the last real work had waited for slots. */
  queuedBeforeUs?: number;
  /** Of an expander: the same for what waits on it, by way of its last child. */
  childQueuedUs?: number;
  /** Its own work is over, and what is left is the saving of the state. */
  writtenUs?: number;
  /** It could not begin before this, as another's save had locked the state. */
  unblockedUs?: number;
  /** What is known of its failure, if no summary follows. */
  failedAs?: string;
  expanded: boolean;
  endedUs?: number;
  outcome: Outcome;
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

export interface SourceLine {
  file: string;
  line: number;
}

/** Below trace level: an end that is surely this change's. */
export interface SureEnd {
  address: string;
  us: number;
  /** Absent if it failed, which can hold up the exit of any provider. */
  provider?: string;
}

/** Those of one walk. */
export interface Vertices {
  open: Set<Vertex>;
  byName: Map<string, Vertex[]>;
  byAddress: Map<string, Vertex[]>;
  expanders: Map<string, Vertex>;
  providers: Set<Vertex>;
  /** Those of `providers` that were named before their launch, in that order. */
  namedFirst?: Vertex[];
  /** Holders of a slot, oldest first. */
  working: Set<Vertex>;
  queued: Queue<Vertex>;
  /** Ended, but a provider's lines about them may still be on their way. */
  settling: Queue<Vertex>;
  visits: number;
  hasEndLines: boolean;
  unclaimedErrors: string[];
  lastCallByType: Map<string, number>;
  /** Times of state saves that no change has claimed, and how many are still due from changes that have ended. */
  saves: number[];
  savesExplained: number;
  sureEnds?: SureEnd[];
  /** By an error's summary: the cause that its detail names. Empty if errors with that summary differ in it. */
  causes?: Map<string, string>;
  /** When all slots were last known to be taken. */
  lastFullUs: number;
  rootBegun: boolean;
}

export const startVertices = (): Vertices => ({
  open: new Set(),
  byName: new Map(),
  byAddress: new Map(),
  expanders: new Map(),
  providers: new Set(),
  namedFirst: undefined,
  working: new Set(),
  queued: emptyQueue(),
  settling: emptyQueue(),
  visits: 0,
  hasEndLines: false,
  unclaimedErrors: [],
  lastCallByType: new Map(),
  saves: [],
  savesExplained: 0,
  sureEnds: undefined,
  causes: undefined,
  lastFullUs: 0,
  rootBegun: false,
});
