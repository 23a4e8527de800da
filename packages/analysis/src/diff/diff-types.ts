// The JSON that `tfwalk diff --json` prints. docs/reference/json.md describes it: add fields, and change none.

import type { Phrase } from "@tfwalk/model/phrase";
import type { SeriesKey } from "@tfwalk/model/stored-run";
import type { Finding, JobStep, Part, Source } from "../report-types.ts";

export const DIFF_VERSION = 1;

export type CauseKind =
  | "resource"
  | "type"
  | "operation"
  | "provider_init"
  | "graph_build"
  | "phase"
  | "parallelism"
  | "dependencies"
  | "evaluation"
  | "depends_on"
  | "deferred_read"
  | "repeated_read"
  | "retries";

export interface Cause {
  kind: CauseKind;
  name: string;
  /** What it alone does to the wall time. Causes overlap, so these do not add up to the change. */
  effectMs: number;
  beforeMs?: number;
  afterMs?: number;
  beforeCount?: number;
  afterCount?: number;
  source?: Source;
  /** Of a cause that is a part of the wall time. */
  part?: Part;
  /** Of a resource. */
  type?: string;
  /** Of a resource or a type: `refresh`, or the action. */
  activity?: string;
  /** From history: on this side it took too little to be listed, so its time is only an upper bound. */
  atMost?: "before" | "after";
}

/** A finding of the slower run that the faster one lacks, or has less of. */
export interface ChangedFinding extends Finding {
  in: "before" | "after";
  changeMs: number;
}

export interface VersionChange {
  name: string;
  before: string;
  after: string;
  /** The change in wall time in the work that this program does. Zero where that is noise. */
  effectMs: number;
  /** A provider's peak, where it changed by half or more for the same work. */
  memory?: { beforeBytes: number; afterBytes: number };
}

/** Times leave out the wait at any prompt. A run that one side lacks takes no time there. */
export interface Change {
  beforeMs: number;
  afterMs: number;
  changeMs: number;
  noiseMs: number;
}

export interface RunDiff extends Change {
  name: string;
  unit?: string;
  /** In a diff of jobs: what its change did to the job. Zero off the critical path. */
  jobEffectMs?: number;
  onlyIn?: "before" | "after";
  causes: Cause[];
  findings: ChangedFinding[];
  versions: VersionChange[];
  /** What a slower, busier, faster or idler machine was measured to account for. */
  machine?: string;
  notes: string[];
  baseline?: Baseline;
}

/** The earlier runs that a run was held against. `beforeMs` is their median, and `noiseMs` follows from their spread. */
export interface Baseline extends SeriesKey {
  runId: string;
  runs: number;
  /** Too few earlier runs are known to be of the default branch. */
  ofOtherBranches?: true;
  verdict: Verdict;
  /** Why the verdict is unknown. */
  notJudged?: string;
  threshold?: ThresholdCheck;
}

interface ThresholdCheck {
  limitMs: number;
  exceeded: boolean;
}

/** Only a comparison with a baseline can be `unknown`. */
export type Verdict = "slower" | "faster" | "same" | "unknown";

/** Its `effectMs` is on the job, and its `source` is relative to its unit. */
export interface JobCause extends Omit<Cause, "kind"> {
  kind: CauseKind | "run" | "outside_runs" | "order";
  unit?: string;
  runName?: string;
}

/** Times are from a job's start to its end, without the prompts on its critical path. */
export interface JobDiff extends Change {
  verdict: Verdict;
  orderInferred: boolean;
  causes: JobCause[];
  /** That of the later job. */
  criticalPath: JobStep[];
  notes: string[];
}

export interface Diff extends Change {
  version: typeof DIFF_VERSION;
  verdict: Verdict;
  /** Why no run was judged against a baseline. */
  notJudged?: string;
  threshold?: ThresholdCheck;
  warnings: Phrase[];
  job?: JobDiff;
  runs: RunDiff[];
}

export type Threshold = { percent: number } | { ms: number };
