// Written by "npm run generate".
/** `connecting` is still in the handshake. `unanswered` was made, and nothing has ever come back on it. */
export type ConnectionState = "connecting" | "unanswered" | "open";
/** A connection that is never made, or is made and not answered. */
export interface StuckConnection {
	on: "connecting" | "unanswered";
	address: string;
	port: number;
}
/** A child that is running. The `connection` may be that of a process under it. */
export interface Command {
	name: string;
	connection?: StuckConnection;
}
/** What open work is waiting for. It is `inferred` where other work may be the one that waits. */
export type Wait = {
	inferred?: true;
} & (({
	on: "process";
} & Command)
/** One of these, and nothing tells which. */
 | {
	on: "processes";
	candidates: Command[];
} | StuckConnection
/** The run has all the cores that it may, or others have them. `name` uses most. */
 | {
	on: "processor";
	name?: string;
});
declare const STEPS: {
	readonly graph_build: {
		readonly name: "build graph";
		readonly doing: "building a graph";
		readonly part: "graphBuild";
	};
	readonly state_lock: {
		readonly name: "state lock";
		readonly doing: "waiting for the state lock";
		readonly part: "stateLock";
		readonly told: readonly [
			"lock",
			"locks"
		];
	};
	readonly state_read: {
		readonly name: "read state";
		readonly doing: "reading the state";
		readonly part: "stateRead";
		readonly told: readonly [
			"read",
			"reads"
		];
	};
	readonly state_save: {
		readonly doing: "saving the state";
		readonly part: "stateSave";
		readonly perResource: true;
		readonly told: readonly [
			"save",
			"saves"
		];
	};
	readonly state_unlock: {
		readonly name: "unlock state";
		readonly doing: "releasing the state lock";
		readonly part: "stateUnlock";
		readonly told: readonly [
			"unlock",
			"unlocks"
		];
	};
	readonly approval: {
		readonly name: "wait for approval";
		readonly doing: "waiting for approval";
		readonly part: "approval";
		readonly prompt: true;
		readonly told: readonly [
			"approval",
			"prompts"
		];
	};
	readonly variable_prompt: {
		readonly name: "wait for input";
		readonly doing: "waiting at the prompt for";
		readonly part: "variablePrompt";
		readonly prompt: true;
		readonly told: readonly [
			"variable",
			"prompts"
		];
	};
	readonly plan_render: {
		readonly name: "print plan";
		readonly doing: "printing the plan, it seems,";
		readonly part: "planRender";
	};
	readonly module_install: {
		readonly name: "install module";
		readonly doing: "downloading";
		readonly part: "install";
	};
	readonly provider_install: {
		readonly name: "install provider";
		readonly doing: "downloading";
		readonly part: "install";
	};
	readonly provider_verify: {
		readonly name: "verify checksums";
		readonly doing: "verifying the providers' checksums";
	};
	readonly remote_run: {
		readonly name: "remote run";
		readonly doing: "waiting for the remote run";
		readonly part: "remoteRun";
	};
	readonly test_run: {};
	readonly provisioner: {
		readonly perResource: true;
	};
	readonly eval: {
		readonly perResource: true;
	};
};
export type Step = keyof typeof STEPS;
export type StepPart = Extract<(typeof STEPS)[Step], {
	part: string;
}>["part"];
export type Tool = "terraform" | "opentofu";
export type Action = "create" | "update" | "delete" | "read" | "import" | "invoke" | "list";
export type LogLevel = "trace" | "debug" | "info";
/** Only the live view has `running`: no such span is stored or sent. */
export type RunResult = "cancellation" | "failure" | "incomplete" | "running" | "success" | "unknown";
export type Outcome = "ok" | "error" | "skipped" | "unfinished";
export type VertexKind = "resource" | "provider" | "expand" | "other";
export type ProviderPhase = "launch" | "schema" | "validate" | "configure";
export type AlertKind = "slow_provider_init" | "stalled" | "state_lock" | "throttled" | "provider_crash";
export type ExceptionType = "provider panic" | "provider exit" | "core panic";
export interface OfAnySpan {
	"terraform.log.line": number;
	"terraform.inferred": boolean;
	"terraform.open": boolean;
	"terraform.outcome": Outcome;
	"terraform.last_call.name": string;
	"terraform.last_call.line": number;
	"terraform.last_call.open": boolean;
	"terraform.last_call.inferred": boolean;
	"terraform.folded.count": number;
	"terraform.folded.ms": number;
	/** A parser made the span in giving its run up, after this many events. The run's own spans may yet replace it. */
	"terraform.abandoned.events": number;
}
export interface OfRun {
	"terraform.tool": Tool;
	"terraform.version": string;
	"terraform.command": string;
	"terraform.mode": string;
	"terraform.targets": string[];
	"terraform.plugin_cache": boolean;
	"terraform.state.hash": string;
	"terraform.result": RunResult;
	"terraform.parallelism": number;
	"terraform.workspace": string;
	"terraform.unit": string;
	"terraform.unit.after": string[];
	"terraform.hooks.before": string[];
	"terraform.hooks.after": string[];
	"terraform.cycle": string[];
	"terraform.cycle.count": number;
	"terraform.job.command": string;
	"terraform.run.id": string;
	"terraform.log.level": LogLevel;
	"terraform.log.coarse": boolean;
	"terraform.log.overlap": boolean;
	"terraform.log.partial": boolean;
	"terraform.log.nested": boolean;
	"terraform.wrapped": boolean;
	/** With itself and the folded spans, and without continuations. Earlier releases did not give it. */
	"terraform.span.count": number;
	"terraform.span.counted_ids": number;
	"terraform.notes": string[];
	"terraform.lock.holder": string;
	"terraform.lock.holder_inferred": boolean;
	"process.exit.code": number;
}
export interface OfWalkOrStep {
	"terraform.walk": string;
	"terraform.critical_path": string[];
	"terraform.suspects": string[];
	"terraform.step": Step;
	"terraform.backend": string;
	"terraform.variable": string;
	"terraform.graph.vertices": number;
	"terraform.graph.edges": number;
	"terraform.graph.transform": string;
	"terraform.graph.transform_ms": number;
	"terraform.graph.open_transform": string;
}
export interface OfVertex {
	"terraform.vertex.kind": VertexKind;
	"terraform.vertex.name": string;
	"terraform.queued_ms": number;
	"terraform.saving_ms": number;
	"terraform.deferred": "dependency" | "unknown_config";
	"terraform.replace_triggered_by": string;
	"terraform.changed_attributes": string[];
	"terraform.one_of": string[];
	"code.file.path": string;
	"code.line.number": number;
	"terraform.polls": number;
	"terraform.address": string;
	"terraform.resource.type": string;
	"terraform.module": string;
	"terraform.action": Action;
	"terraform.triggers_actions": boolean;
	"terraform.blocked": string[];
	"terraform.blocked.count": number;
}
export interface OfProvider {
	"terraform.provider": string;
	"terraform.provider.alias": string;
	"terraform.provider.version": string;
	"terraform.provider.phase": ProviderPhase;
}
export interface OfCall {
	"rpc.system.name": "grpc";
	"rpc.method": string;
	"http.request.method": string;
	"http.request.resend_count": number;
	"http.response.status_code": number;
	"server.address": string;
	"error.type": string;
	"terraform.throttled": boolean;
	"terraform.backoff_ms": number;
	"terraform.request.id": string;
	"terraform.request.repeats": "url" | "page";
	"terraform.response.reason": string;
}
/** Of a run, a process, or one of a run's events. */
export interface OfUsage {
	"terraform.usage.cpu_ms": number;
	"terraform.usage.waited_ms": number;
	"terraform.usage.bound_ms": number;
	"terraform.usage.duration_ms": number;
	"terraform.usage.memory_bytes": number;
	"terraform.usage.private_bytes": number;
	"terraform.usage.memory_limit_bytes": number;
	"terraform.usage.memory_kills": number;
	"terraform.usage.cores": number;
	"terraform.usage.quota": boolean;
	"terraform.usage.tunes_gc": boolean;
	"terraform.connection.state": ConnectionState;
	"network.peer.address": string;
	"network.peer.port": number;
	"process.executable.name": string;
	"terraform.process.id": string;
	"terraform.process.candidates": string[];
}
export interface OfEvent {
	"exception.type": ExceptionType;
	"exception.message": string;
	"exception.stacktrace": string;
	"terraform.silence_ms": number;
	"terraform.quote.text": string;
	"terraform.quote.speaker": "provider" | "provisioner" | "terraform";
	"terraform.quote.place": "before_silence" | "after_silence" | "repeated" | "lock_wait" | "alone";
	"terraform.quote.duration_ms": number;
	"terraform.quote.count": number;
	"terraform.quote.severe": boolean;
	"terraform.pause_ms": number;
	"terraform.alert": AlertKind;
	"terraform.alert.summary": string;
	"terraform.alert.vertex": string;
	"terraform.alert.call": string;
	"terraform.alert.threshold_ms": number;
}
export type Known = OfAnySpan & OfRun & OfWalkOrStep & OfVertex & OfProvider & OfCall & OfUsage & OfEvent;
export type AttributeName = keyof Known;
/** Of a span or of one of its events. What a later release stored may hold others, which are passed on unread. */
export type Attributes = {
	[Name in AttributeName]?: Known[Name];
};
/** What runs must share to be compared. What a run lacks is absent, and matches only runs that lack it too. */
export interface SeriesKey {
	project?: string;
	workspace?: string;
	command?: string;
	/** Of its repository. */
	owner?: string;
	/** A hash of where its state is. Absent for the default local state, and where it is not known. */
	state?: string;
	/** As `terraform.mode` gives it. Absent in what release 0.1.0 traced, which knew no owner or state either. */
	mode?: string;
}
/** What is needed to judge a run among the others of its series. */
export interface SeriesRun {
	id: string;
	result: string;
	startedAtMs: number;
	/** Its length, without waits at a prompt or for the state lock. */
	busyMs: number;
	/** The length of its walks that change resources. */
	changesMs: number;
	commit?: string;
	branch?: string;
	/** False for any pull request, whatever its branch is called. Absent where it is not known. */
	onDefaultBranch?: boolean;
	pullRequest?: string;
}
export interface StoredRun extends SeriesKey, SeriesRun {
	traceId: string;
	jobId?: string;
	unit?: string;
	durationMs: number;
	/** The page of its CI job, as the job's environment gave it. */
	ciUrl?: string;
	/** The user's own. */
	attributes: Record<string, string>;
	spansKept: boolean;
	/** It did not fail, and its log was its own. Only such runs count in a trend or a baseline. */
	comparable: boolean;
}
/** A finding as `report --json` gives it. */
export interface StoredFinding {
	/** This, `facts` and the advice's `id` are absent in what 0.1.0 stored. */
	rule?: string;
	facts?: object;
	kind: string;
	stakeMs: number;
	title: string;
	details: string[];
	advice?: {
		id?: string;
		text: string;
		savingMs: number;
	};
	estimated: boolean;
	source?: {
		file: string;
		line: number;
	};
}
/** Whose earlier times these are: the resource's own, its block's, or its type's in the project or in all projects. */
export type UsualBasis = "resource" | "block" | "project" | "all";
export type SpanType = "job" | "run" | "walk" | "vertex" | "step" | "provider_init" | "provider_phase" | "rpc" | "http" | "process" | "continuation";
export interface SpanEvent {
	name: string;
	timeUs: number;
	attributes: Attributes;
}
export interface SpanReference {
	traceId: string;
	spanId: string;
}
/** A change, a provider's start or, with no name, a point that only passes the order of others on. */
export interface PlannedStep {
	name: string;
	/** Only a change has one. A replacement is a `delete` and a `create`. */
	action?: Action;
	provider?: string;
	/** The indexes of the earlier steps that it waits for. */
	after: number[];
}
/** A finished span. Times are whole microseconds since the Unix epoch; docs/reference/spans.md lists the attributes. */
export interface Span extends SpanReference {
	parentSpanId?: string;
	name: string;
	/** Exported as the attribute `terraform.span.type`. */
	type: SpanType;
	startUs: number;
	endUs: number;
	/** The status message. A span that has one has status ERROR. */
	error?: string;
	attributes: Attributes;
	events: SpanEvent[];
	links: SpanReference[];
	/** On a vertex: the span ids of the vertices that it directly waited on, in the same graph. */
	after?: string[];
	/** On a plan's run: what its apply would do. */
	plan?: PlannedStep[];
	/** Counted on its parent instead of being exported. */
	folded?: true;
	/** Its real trace and parent, where it was moved to a continuation trace. */
	movedFrom?: {
		traceId: string;
		parentSpanId: string;
	};
}
/** The live run that has the lock for which another waits. */
export interface LockHolder {
	id: string;
	/** False where the two only seem to have the same state. */
	certain: boolean;
	project?: string;
	command?: string;
	host?: string;
	ciJob?: string;
	ciUrl?: string;
	elapsedMs: number;
	/** What the holder is doing. */
	phase: string;
}
/** Text from the log, or a flag: each format sets it apart, so that it is never read as markup. */
export interface Literal {
	literal: string;
}
export type PhrasePart = string | Literal;
type Phrase = string;
declare const REPORT_VERSION = 1;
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
export type Part = StepPart | "startup" | "providerInit" | "validate" | "evaluation" | "refresh" | "changes" | "providerCalls" | "otherWalks" | "other";
/** A line of the configuration. The file is relative to the root module. */
export interface Source {
	file: string;
	line: number;
}
export type FindingKind = "crash" | "unfinished" | "interrupted" | "failure" | "slow_resource" | "chain" | "parallelism" | "queueing" | "limited_concurrency" | "shared_stall" | "own_work" | "retries" | "provider_init" | "phase" | "evaluation" | "depends_on" | "deferred_read" | "forced_replacement" | "repeated_read" | "refresh" | "provider_calls" | "child_process" | "connecting" | "processor" | "unexplained" | "outside_runs";
/** One kind of change, whichever rule advises it. */
export type AdviceId = "raise_parallelism" | "raise_unit_parallelism" | "raise_rate_limit" | "skip_refresh" | "read_once" | "read_in_plan" | "remove_depends_on" | "simplify_expression" | "shrink_graph" | "shrink_state" | "check_state_size" | "skip_credentials_validation" | "skip_metadata_api_check" | "skip_provider_registration" | "fewer_aliases" | "cache_providers" | "cache_modules" | "mirror_providers" | "pass_variable" | "hide_long_value" | "keep_provider_cache" | "speed_up_credentials" | "raise_concurrency_limit" | "lower_write_delay" | "skip_readiness_wait" | "narrow_listing" | "narrow_replace_trigger" | "speed_up_hook" | "speed_up_command" | "open_route" | "add_cores" | "add_memory" | "fix_connection" | "break_cycle" | "change_module_call";
export interface Advice {
	id: AdviceId;
	/** The block, provider or hook to change. A change to the command or its runner has none. */
	subject?: string;
	/** Nothing, where it mends a failure. */
	savingMs: number;
}
/** Advice that comes from evidence which any rule's finding may have, with what its wording needs. */
export type Remedy = {
	id: "speed_up_credentials";
	provider: string;
	helper: "named" | "likely" | "possible";
} | {
	id: "raise_rate_limit";
	provider: string;
} | {
	id: "raise_concurrency_limit";
	provider: string;
	waitedIn: "api" | "provider" | "provisioners" | "programs";
} | {
	id: "lower_write_delay";
	provider: string;
	argument: string;
	defaultMs: number;
} | {
	id: "narrow_listing";
	block: string;
} | {
	id: "skip_readiness_wait";
	block: string;
	argument: string;
} | {
	id: "fix_connection";
	block: string;
	failure: "refused" | "unreachable" | "login" | "other";
} | {
	id: "change_module_call";
	call: string;
	block: string;
	insteadOf: AdviceId;
};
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
} & ({
	on: "process";
} | {
	on: ConnectionState;
	address: string;
	port: number;
	host?: string;
});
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
	processes: {
		name: string;
		provider?: string;
		cpuMs: number;
		peakMemoryBytes: number;
	}[];
}
/** What any finding's facts may hold, beside those of its rule. */
export interface CommonFacts {
	/** That of its span, if the span is a vertex. */
	block?: string;
	quote?: Quote;
	waitedFor?: WaitedFor;
	/** In a test: the `run` block that its span lies in, or the cleaning up. */
	testStep?: string;
	remedy?: Remedy;
	/** `stakeMs` adds up these walks, and the other facts are of the one that had most. */
	summedWalks?: {
		largestMs: number;
		count: number;
		walks: {
			walk: string;
			ms: number;
		}[];
	};
	/** In a job: the run beside this one, which leaves the job no more than `gainMs` to gain. */
	rival?: {
		run: number;
		sharedMs: number;
		gainMs: number;
	};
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
	advice?: Advice & {
		text: Phrase;
	};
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
	lastCall?: SpanRef & {
		open: boolean;
		status?: number;
		inferred?: boolean;
	};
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
export type WhatIfQuestion = {
	instant: string;
} | {
	waiter: string;
	awaited: string;
};
export type WhatIfChanged = WhatIfQuestion & {
	runMs: number;
};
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
	slowest: {
		resources: SlowResource[];
		types: Total[];
		modules: Total[];
		operations: Total[];
	};
	providers: ProviderTotal[];
	retries: Omit<RetryTotal, "name"> & {
		operations: RetryTotal[];
	};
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
declare const DIFF_VERSION = 1;
export type CauseKind = "resource" | "type" | "operation" | "provider_init" | "graph_build" | "phase" | "parallelism" | "dependencies" | "evaluation" | "depends_on" | "deferred_read" | "repeated_read" | "retries";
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
	memory?: {
		beforeBytes: number;
		afterBytes: number;
	};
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
export interface ThresholdCheck {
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
declare const ESTIMATE_VERSION = 1;
/** Whose earlier times a change goes by: its own, its block's or its type's in the project, or its type's anywhere. */
export type Basis = UsualBasis;
export interface EstimatedChange {
	name: string;
	action: string;
	durationMs: number;
	/** Absent where it has no history, and counts as nothing. */
	basis?: Basis;
	/** How many earlier changes that is. */
	samples: number;
}
export interface Estimate {
	version: typeof ESTIMATE_VERSION;
	/** The id of the plan's run. */
	plan: string;
	project?: string;
	workspace?: string;
	/** When the plan began. */
	plannedAt: string;
	parallelism: number;
	estimateMs: number;
	lowMs: number;
	highMs: number;
	/** A replacement is one change. */
	changes: number;
	/** Addresses with no history. With any, the times are the least to expect. */
	unknown: string[];
	/** The same, by the action that has none. A replacement may have a history of its create alone. */
	unknownByAction: Record<string, string[]>;
	/** How many actions are expected to take turns at a limit on concurrency, as they seemed to before. */
	takingTurns: number;
	/** How many actions go by each. A replacement has two. */
	bases: Partial<Record<Basis, number>>;
	/** The longest chain of changes that each wait for the one before. */
	criticalPath: EstimatedChange[];
}
/** `unknown` is the time of runs that have no profile. */
export type SummaryPart = Part | "unknown";
export interface TimeSpent {
	runs: number;
	failed: number;
	/** The runs' lengths added up, with their waits at a prompt and for the state lock. */
	totalMs: number;
	/** The same for the period before, which is as long. */
	beforeMs: number;
	/** Those that took any time. They add up to `totalMs`. */
	wallTimePartsMs: Partial<Record<SummaryPart, number>>;
}
export interface SummaryGroup extends TimeSpent {
	/** Absent for the runs that lack what they are grouped by. */
	name?: string;
}
export interface SummaryFailure {
	title: string;
	/** The title again, with the text from a log set apart. */
	titleParts: PhrasePart[];
	runs: number;
	/** Their names. Those with most of its runs come first. */
	projects: string[];
	/** How many of its runs were followed by a success of the same series and commit. */
	passedOnRetry: number;
	lastRunId: string;
	lastStartedAt: string;
}
export interface SummaryFix {
	/** As in a report. A fix is of one project, so several may have the same. */
	id: string;
	project?: string;
	/** As the report of `lastRunId` has it, so a saving in it is that one run's. */
	text: string;
	textParts: PhrasePart[];
	source?: Source;
	runs: number;
	/** Of all those runs. It is an estimate. */
	savingMs: number;
	lastRunId: string;
}
export interface Summary extends TimeSpent {
	version: 1;
	from: string;
	to: string;
	/** What the runs are grouped by. */
	by: string;
	/** Those that took longest come first. With `rest`, they add up to the whole. */
	groups: SummaryGroup[];
	/** The groups beyond the limit, as one. */
	rest?: TimeSpent & {
		groups: number;
	};
	/** Those of most runs come first. */
	failures: SummaryFailure[];
	/** Those that save most come first. */
	fixes: SummaryFix[];
	/** How many there are, listed or not. */
	failureCount: number;
	fixCount: number;
	/** How many runs are still to be analysed, if any. They are among those of `uncounted`. */
	notAnalysed?: number;
	/** How many runs could not be counted in the parts, among the failures, and for fixes. */
	uncounted: {
		parts: number;
		failures: number;
		fixes: number;
	};
	/** What a reader must know, in sentences. */
	notes: string[];
}
declare const TRENDS_VERSION = 1;
export interface Point {
	id: string;
	startedAt: string;
	/** Without waits at a prompt or for the state lock. */
	durationMs: number;
	commit?: string;
}
export interface TrendChange {
	direction: "slower" | "faster";
	firstRun: Omit<Point, "durationMs">;
	/** Medians, of the runs since the change before and of those until the next. */
	beforeMs: number;
	afterMs: number;
	runsBefore: number;
	runsAfter: number;
	/** No later change has undone it. */
	holds: boolean;
	/** The times are those of an apply with the series' usual amount of changes. */
	likeForLike?: true;
	/** The one branch other than the default, and the one pull request, that all the runs after it are of. */
	branch?: string;
	pullRequest?: string;
	/** The resources that were refreshed, where their number changed, and whether that accounts for the change. */
	work?: {
		before: number;
		after: number;
		explains: boolean;
	};
	causes: Cause[];
	versions: VersionChange[];
	/** The change in one sentence, without the series' name. */
	text: string;
	/** Why, in a sentence each. */
	reasons: string[];
}
export interface Trend extends SeriesKey {
	/** The successful ones of the period that count. */
	runs: number;
	medianMs: number;
	p90Ms: number;
	totalMs: number;
	/** The latest runs, oldest first. */
	points: Point[];
	/** Oldest first. */
	changes: TrendChange[];
	notes: string[];
}
export interface Trends {
	version: typeof TRENDS_VERSION;
	series: Trend[];
}
declare const LIVE_VERSION = 1;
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
export interface LiveView {
	version: typeof LIVE_VERSION;
	/** Those with alerts first, then the oldest. */
	runs: LiveRun[];
}
export interface ListedRun extends Omit<StoredRun, "startedAtMs" | "busyMs" | "changesMs"> {
	startedAt: string;
	finding?: StoredFinding;
	/** Its first finding is not known: the list ran out of time, or its spans cannot be read. */
	notAnalysed?: boolean;
}
export interface ListedJob {
	id: string;
	/** The wrapped command, if one started every run. */
	name?: string;
	project?: string;
	result: string;
	exitCode?: number;
	startedAt: string;
	durationMs: number;
	/** How many are stored, whether or not they are listed. */
	runs: number;
	failedRuns: number;
	lastRunId: string;
	spansKept: boolean;
}
export interface RunList {
	version: 1;
	runs: ListedRun[];
	/** Those of these runs, and those whose own result is the one that was asked for. */
	jobs: ListedJob[];
	/** How many runs `brief` has left out. */
	errands?: number;
	/** Where there are older runs: the value of `before` that gives them. */
	next?: string;
}
/** A log or a saved trace, plain or gzip: its file, or a stream of it. */
export type Input = string | URL | AsyncIterable<Uint8Array | string>;
export interface ReadOptions {
	/** For stamps with no zone, where the log does not reveal it: an IANA name, or an offset such as `+05:30`. */
	timezone?: string;
	/** Give no free text, and hash `for_each` keys. */
	strict?: boolean;
	/** Keys the hashes of hidden `for_each` keys. Without it, they are the same only within this process. */
	salt?: string;
	/** Is told what the command would warn of, such as a gzip file that is cut off. */
	onWarning?(message: string): void;
}
export interface ReportOptions extends ReadOptions {
	/** The root module, for the lines of findings. By default it is the working directory. */
	chdir?: string;
	/** Predict the run at these settings. */
	parallelism?: number[];
}
export type Texts<Name extends string> = {
	[Key in Name]?: string;
};
/** Values are written as flags are, so `since` is a text such as `7d`, and `where` is `team=payments`. */
export type Filter = Texts<"project" | "workspace" | "command" | "owner" | "state" | "mode"> & Texts<"pullRequest" | "commit" | "branch" | "since" | "from" | "to" | "zone"> & {
	result?: "success" | "failure" | "cancellation" | "incomplete" | "unknown";
	where?: string | string[];
	limit?: number;
};
/** Each method asks the route of the command with its name. */
export interface Client {
	runs(parameters?: Filter & {
		before?: string;
		brief?: boolean;
	}): Promise<RunList>;
	report(parameters: {
		id: string;
		job?: boolean;
		parallelism?: string;
	}): Promise<Report>;
	diff(parameters: Texts<"before" | "after" | "threshold"> & {
		baseline?: string | true;
		job?: boolean;
	}): Promise<Diff>;
	trends(parameters?: Filter): Promise<Trends>;
	summary(parameters?: Filter & {
		by?: string;
	}): Promise<Summary>;
	estimate(parameters?: Texts<"plan" | "project" | "owner"> & {
		parallelism?: number;
	}): Promise<Estimate>;
	top(): Promise<LiveView>;
}
/** Why the runs of a log were slow: what `tfwalk report --json` prints. */
export declare function report(input: Input, options?: ReportOptions): Promise<Report>;
/** Every span of a log, each after its children. */
export declare function trace(input: Input, options?: ReadOptions): AsyncGenerator<Span, void>;
/** A client of the `tfwalk serve` at this address. A question that is refused is an error with the route's `status`. */
export declare function connect(server: string | URL, options?: {
	token?: string;
}): Client;

export {};
