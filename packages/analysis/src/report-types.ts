// The JSON that `tfwalk report --json` prints. docs/reference/json.md describes it: add fields, and change none.
import type { Attributes, ConnectionState, StepPart } from "@tfwalk/model";
import type { Phrase } from "@tfwalk/model/phrase";

export const REPORT_VERSION = 1;

export interface Report {
  version: typeof REPORT_VERSION;
  job?: JobReport;
  runs: RunReport[];
}

/** Tells one span of a run from the others, whichever file the run was read from. */
export interface SpanRef {
  name: string;
  line: number;
  /** From the start of the run. */
  startMs: number;
}

/** A part of the wall time. Each millisecond of a run is in one. */
export type Part =
  | StepPart
  | "startup"
  | "providerInit"
  | "validate"
  | "evaluation"
  | "refresh"
  | "changes"
  | "providerCalls"
  | "otherWalks"
  | "other";

/** A line of the configuration. The file is relative to the root module. */
export interface Source {
  file: string;
  line: number;
}

export type FindingKind =
  | "crash"
  | "unfinished"
  | "interrupted"
  | "failure"
  | "slow_resource"
  | "chain"
  | "parallelism"
  | "queueing"
  | "limited_concurrency"
  | "shared_stall"
  | "own_work"
  | "retries"
  | "provider_init"
  | "phase"
  | "evaluation"
  | "depends_on"
  | "deferred_read"
  | "forced_replacement"
  | "repeated_read"
  | "refresh"
  | "provider_calls"
  | "child_process"
  | "connecting"
  | "processor"
  | "unexplained"
  | "outside_runs";

/** One kind of change, whichever rule advises it. */
export type AdviceId =
  | "raise_parallelism"
  | "raise_unit_parallelism"
  | "raise_rate_limit"
  | "skip_refresh"
  | "read_once"
  | "read_in_plan"
  | "remove_depends_on"
  | "simplify_expression"
  | "shrink_graph"
  | "shrink_state"
  | "check_state_size"
  | "skip_credentials_validation"
  | "skip_metadata_api_check"
  | "skip_provider_registration"
  | "fewer_aliases"
  | "cache_providers"
  | "cache_modules"
  | "mirror_providers"
  | "pass_variable"
  | "hide_long_value"
  | "keep_provider_cache"
  | "speed_up_credentials"
  | "raise_concurrency_limit"
  | "lower_write_delay"
  | "skip_readiness_wait"
  | "narrow_listing"
  | "narrow_replace_trigger"
  | "speed_up_hook"
  | "speed_up_command"
  | "open_route"
  | "add_cores"
  | "add_memory"
  | "fix_connection"
  | "break_cycle"
  | "change_module_call";

export interface Advice {
  id: AdviceId;
  /** The block, provider or hook to change. A change to the command or its runner has none. */
  subject?: string;
  /** Nothing, where it mends a failure. */
  savingMs: number;
}

/** Advice that comes from evidence which any rule's finding may have, with what its wording needs. */
export type Remedy =
  | { id: "speed_up_credentials"; provider: string; helper: "named" | "likely" | "possible" }
  | { id: "raise_rate_limit"; provider: string }
  | { id: "raise_concurrency_limit"; provider: string; waitedIn: "api" | "provider" | "provisioners" | "programs" }
  | { id: "lower_write_delay"; provider: string; argument: string; defaultMs: number }
  | { id: "narrow_listing"; block: string }
  | { id: "skip_readiness_wait"; block: string; argument: string }
  | { id: "fix_connection"; block: string; failure: "refused" | "unreachable" | "login" | "other" }
  | { id: "change_module_call"; call: string; block: string; insteadOf: AdviceId };

/** A line of the log, as far as the allow-list lets it leave. */
export interface Quote {
  text: string;
  line: number;
  speaker: Exclude<Attributes["terraform.quote.speaker"], undefined>;
  provider?: string;
  place: Exclude<Attributes["terraform.quote.place"], undefined>;
  /** How much of the work the silence, or the repeating, covered. */
  ms: number;
  times: number;
  /** Another resource was at work that it may be about. */
  ambiguous: boolean;
}

/** What a wrapped run's processes show some work to have waited for. */
export type WaitedFor = {
  process: string;
  ms: number;
  /** Other work was open that may have been the one to wait. */
  ambiguous: boolean;
} & ({ on: "process" } | { on: ConnectionState; address: string; port: number; host?: string });

/** Of Terraform and all its descendants. */
export interface Usage {
  /** User and system time. */
  cpuMs: number;
  /** Absent for a run that ended before it could be sampled. */
  peakMemoryBytes?: number;
  /** The same without the pages of files, such as programs, which the kernel can drop. It is what must fit the limit. */
  peakPrivateBytes?: number;
  cores: number;
  /** A container's quota sets `cores`. */
  quota: boolean;
  /** For how long the processes wanted more of the processor than they got. */
  boundMs: number;
  memoryLimitBytes?: number;
  /** The kernel's kills for memory during the run, where it counts them. */
  memoryKills?: number;
  /** Those of one name are one entry. The busiest comes first. */
  processes: { name: string; provider?: string; cpuMs: number; peakMemoryBytes: number }[];
}

/** What any finding's facts may hold, beside those of its rule. */
interface CommonFacts {
  /** That of its span, if the span is a vertex. */
  block?: string;
  quote?: Quote;
  waitedFor?: WaitedFor;
  /** In a test: the `run` block that its span lies in, or the cleaning up. */
  testStep?: string;
  remedy?: Remedy;
  /** `stakeMs` adds up these walks, and the other facts are of the one that had most. */
  summedWalks?: { largestMs: number; count: number; walks: { walk: string; ms: number }[] };
  /** In a job: the run beside this one, which leaves the job no more than `gainMs` to gain. */
  rival?: { run: number; sharedMs: number; gainMs: number };
  /** In a job: `stakeMs` adds up this many runs, and the other facts are of the one that had most. */
  summedRuns?: number;
}

export interface UnwordedFinding {
  rule: string;
  kind: FindingKind;
  /** The part of the wall time that it is about, if it is about one. */
  part?: Part;
  /** The wall time at stake. For a run that did not succeed, that is all of it. */
  stakeMs: number;
  advice?: Advice;
  estimated: boolean;
  span?: SpanRef;
  /** The place to change. */
  source?: Source;
  facts: CommonFacts;
}

export interface Finding extends UnwordedFinding {
  title: Phrase;
  details: Phrase[];
  advice?: Advice & { text: Phrase };
}

/** One change to make, however many findings advise it. */
export interface Fix {
  /** The advice's `id`, and its `subject` after a colon. It is the same in every run that advises this change. */
  id: string;
  text: Phrase;
  savingMs: number;
  source?: Source;
  /** In a job: the unit whose configuration it changes. */
  unit?: string;
  /** Indexes of the findings that advise it. */
  findings: number[];
}

export interface PathStep extends SpanRef {
  kind: "resource" | "provider" | "evaluation";
  /** Waiting for a slot, and nothing else. */
  queuedMs: number;
  /** The rest of the time since the step before. */
  waitedMs: number;
  workMs: number;
  throttledMs: number;
  /** After its work, until the state was saved. */
  savingMs: number;
}

export interface WalkReport {
  walk: string;
  startMs: number;
  durationMs: number;
  floorMs: number;
  resources: number;
  /** The log has no edges, so the path follows what ended just before each step began. */
  orderInferred: boolean;
  criticalPath: PathStep[];
}

export interface SlowResource extends SpanRef {
  walk: string;
  action?: string;
  /** The log cannot tell which of these took the time. */
  oneOf?: string[];
  durationMs: number;
}

export interface Total {
  name: string;
  count: number;
  /** Summed over spans that may overlap, so it can exceed the wall time. */
  totalMs: number;
  maxMs: number;
}

export interface ProviderTotal extends Total {
  version?: string;
  phasesMs: Record<string, number>;
}

export interface RetryTotal {
  name: string;
  retries: number;
  throttled: number;
  lostMs: number;
}

export interface OpenItem extends SpanRef {
  durationMs: number;
  /** `inferred` where the log does not say for certain that the call is this one's, or its last. */
  lastCall?: SpanRef & { open: boolean; status?: number; inferred?: boolean };
  blockedCount: number;
  blocked: string[];
}

export interface WhatIf {
  parallelism: number;
  /** The predicted length of the run's last walk. */
  walkMs: number;
  /** The predicted length of the run, with every walk replayed. */
  runMs: number;
}

/** Something to replay the run without: the time of a block or an instance, or one block's wait for another. */
export type WhatIfQuestion = { instant: string } | { waiter: string; awaited: string };

export type WhatIfChanged = WhatIfQuestion & { runMs: number };

export interface RunReport {
  /** Its place in the file, from 1. */
  number: number;
  id: string;
  traceId: string;
  jobId?: string;
  project?: string;
  commit?: string;
  pullRequest?: string;
  /** The user's own. */
  attributes: Record<string, string>;
  name: string;
  tool?: string;
  version?: string;
  command?: string;
  workspace?: string;
  unit?: string;
  result: string;
  startedAt: string;
  durationMs: number;
  parallelism: number;
  /** The log has whole-second stamps, or is below trace level. */
  estimated: boolean;
  /** Another process wrote to its log at the same time. */
  overlaps: boolean;
  fixes: Fix[];
  findings: Finding[];
  wallTimePartsMs: Record<Part, number>;
  /** Only under `tfwalk run` or a shim. */
  usage?: Usage;
  walks: WalkReport[];
  slowest: { resources: SlowResource[]; types: Total[]; modules: Total[]; operations: Total[] };
  providers: ProviderTotal[];
  retries: Omit<RetryTotal, "name"> & { operations: RetryTotal[] };
  openCount: number;
  open: OpenItem[];
  whatIf: WhatIf[];
  floor: Omit<WhatIf, "parallelism">;
  whatIfChanged: WhatIfChanged[];
  whatIfNotes: string[];
  notes: string[];
}

/** Time outside any run has neither `run` nor `unit`. */
export interface JobStep {
  name: string;
  unit?: string;
  /** The `number` of one of the report's runs. */
  run?: number;
  /** From the start of the job. */
  startMs: number;
  durationMs: number;
}

export interface TimelineRun extends JobStep {
  run: number;
  result: string;
  overlaps: boolean;
  critical: boolean;
}

/** Its `source` begins with its unit's directory. */
export interface JobFinding extends Finding {
  unit?: string;
  run?: number;
}

export interface JobReport {
  id?: string;
  /** That of the wrapped command, where one holds every run. */
  name?: string;
  project?: string;
  result: string;
  startedAt: string;
  durationMs: number;
  /** Which run waited for which is, at least in part, taken from when they began and ended. */
  orderInferred: boolean;
  criticalPath: JobStep[];
  timeline: TimelineRun[];
  fixes: Fix[];
  findings: JobFinding[];
  /** What a reader must know before the findings. */
  warnings: string[];
  notes: string[];
}
