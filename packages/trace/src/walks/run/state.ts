import type { Caveat } from "@tfwalk/log";
import type { Attributes, LogLevel, Span, SpanEvent, SpanType, Step, Tool } from "@tfwalk/model";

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

export interface Spans {
  runId: string;
  traceId: string;
  parentSpanId?: string;
  root: OpenSpan;
  /** By line, from `firstCountedLine` on: how many spans of each type it has opened. */
  opened: Map<number, Partial<Record<SpanType, number>>>;
  firstCountedLine: number;
  finished: Finished[];
}

export interface Clock {
  /** The latest time of any event, and the line of the one being read. */
  nowUs: number;
  line: number;
  coarse: boolean;
  lastProgressUs: number;
}

/** Work outside any walk. One ends when the next begins. */
export interface RunStep {
  kind: Step;
  span: OpenSpan;
  /** A log that stops here looks the same whether it is finished or hung. */
  unsure?: true;
  /** The graph that is built after a plan, and never walked. */
  checksPlan?: true;
  /** The transform of the graph that is under way. */
  transform?: string;
}

export interface Test {
  /** The `run` block under way, or the cleaning up. */
  block?: OpenSpan;
  blockHasWalk: boolean;
  /** Open vertices of the test's own graph, outermost first. */
  visits: OpenSpan[];
  /** What no `expect_failures` can excuse. */
  failure?: string;
}

export interface Silence {
  startUs: number;
  ms: number;
  line: number;
}

/** What the assembler itself could not tell. */
export type Doubt =
  | "save_end"
  | "save_result"
  | "download_end"
  | "likely_prompt"
  | "plan_or_prompt"
  | "test_result"
  | "init_result"
  | "no_walk"
  | "work_end"
  | "remote_run";

/** What will be said of the run as a whole. */
export interface RunFacts {
  ended: boolean;
  unit?: string;
  unitAfter?: string[];
  tool?: Tool;
  version?: string;
  command?: string;
  parallelism: number;
  detailedExitCode: boolean;
  workspace?: string;
  level: LogLevel;
  caveats: Caveat[];
  cutLines: number;
  /** The variables whose values hid a key. An empty name stands for a key that looks like a secret. */
  hiddenBy?: string[];
  dropped: number;
  interrupted: boolean;
  mode?: string;
  targets?: string[];
  /** As its log tells it. */
  stateHash?: string;
  askedApproval?: true;
  /** Its arguments leave nothing but a question between the plan and the apply. */
  asksApproval?: true;
  /** It has no -lock-timeout. */
  lockOnce?: true;
  pluginCache?: true;
  /** The second interrupt came, after which no work is waited for. */
  forced?: true;
  /** Nothing has been read since lines began to be lost. */
  blind?: true;
  doubts: Doubt[];
  /** The longest, longest first. */
  silences: Silence[];
  quotes?: SpanEvent[];
  failure?: string;
  /** What Terraform has printed of its result, and has not gone on from. With no `error` it has succeeded. */
  printed?: { error?: string };
  /** Who had the lock that it was refused. */
  lockHolder?: string;
  /** Of the hooks after it: the first that failed, or else the last. */
  lastHook?: { name: string; exitCode?: number };
  /** It has released the state, which is the last thing that an operation does. */
  unlocked?: true;
  crashed: boolean;
  exceptions: SpanEvent[];
  /** Stack rows belong to the last exception, unless it was a repeat. */
  takingFrames: boolean;
  /** Of the walks that have ended, each once. */
  walkNames: string[];
  /** Up to 0.14 a debug log has stray trace lines. These count how whole its walks are. */
  visits: number;
  lostEnds: number;
  bareWalks: number;
  /** Resource instances that have ended in the latest walk. */
  resourcesDone?: number;
  /** Its wait for the state lock is over, and it has not unlocked since. */
  pastLock?: boolean;
}
