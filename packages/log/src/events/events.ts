// The allow-list. A fact leaves the log only as a field of one of these events, so a field that could hold free text
// must be masked where it is read. Events are stored in Kafka: add kinds and optional fields, and change none.

import type { Action, LogLevel, Observation, Tool } from "@tfwalk/model";
import type { BackendEventBody } from "./backend-events.ts";
import type { DetailEventBody } from "./detail-events.ts";
import type { HttpEventBody } from "./http-events.ts";
import type { QuoteEventBody } from "./quote-events.ts";

/** Something that the log cannot tell, or told badly. */
export type Caveat =
  | "zone_unknown"
  | "restamped"
  | "overlapping_runs"
  | "interleaved"
  | "starts_mid_run"
  | "in_provisioner"
  | "graph_too_large"
  | "lines_lost"
  | "clock_went_back"
  | "clock_set_forward"
  | "clock_jumped";

export type StepKind = "graph_build" | "state_lock" | "state_read" | "approval" | "module_install" | "provider_install";

/** What a line that names a resource instance says that it is beginning. */
export type Stage =
  "begin" | "upgrade" | "refresh" | "plan" | "read" | "invoke" | "apply" | "applied" | "provision" | "written";

export type ProviderCall = "schema" | "cached_schema" | "validate" | "configure";

/** How a run came to its end. A log has no end line, so this always comes from outside it. */
export interface RunEnd {
  reason: "exit" | "next_run" | "end_of_log" | "silence" | "abandoned";
  exitCode?: number;
  /** The signal that killed the process, such as `SIGKILL`. */
  signal?: string;
  /** The process was sent an interrupt, whether or not it logged one. */
  interrupted?: boolean;
  /** How long the process lived on after its last line. */
  silentMs?: number;
}

export type EventBody =
  | { kind: "start"; tool?: Tool; version?: string }
  | {
      kind: "command";
      command: string;
      mode?: string;
      targets?: string[];
      stateHash?: string;
      parallelism?: number;
      detailedExitCode?: true;
      asksApproval?: true;
      /** It has no -lock-timeout, so a lock that is held fails it at once. */
      lockOnce?: true;
    }
  /** Terraform's own output, where that was captured with the log. */
  | { kind: "printed_error"; summary: string }
  | { kind: "printed_success" }
  /** A provider was linked from the plugin cache, so one is set. */
  | { kind: "plugin_cache" }
  | { kind: "lock_holder"; name: string }
  | { kind: "level"; level: LogLevel }
  | { kind: "caveat"; caveat: Caveat }
  | { kind: "workspace"; name: string }
  /** The run's directory, which is never absolute, and the units that Terragrunt says it depends on. */
  | { kind: "unit"; name: string; after?: string[] }
  | { kind: "cut_line" }
  /** Time has passed, and nothing else. Nothing at all was logged for the last `quietMs` of it. */
  | { kind: "tick"; quietMs?: number }
  /** A key is a hash because it holds the value of this variable or, with no `name`, looks like a secret. */
  | { kind: "hidden_key"; name?: string }
  | ({ kind: "end" } & RunEnd)
  /** Begins a step outside any walk, and ends the one before. With no `step` it only ends. */
  | { kind: "step"; step?: StepKind; subject?: string; variable?: string; sure?: true }
  /** A walk is about to be built. Below debug level this is all that is known of it. */
  | { kind: "phase"; walk: string }
  | { kind: "walk"; walk: string }
  /** Part of a graph: each row is a vertex followed by the vertices that it depends on. */
  | { kind: "edges"; rows: string[][] }
  | { kind: "uses"; name: string; provider: string }
  /** Since 1.16 the actions that this block triggers run within its own vertices. */
  | { kind: "triggers"; name: string }
  | { kind: "visit"; name: string; type?: string }
  | { kind: "visited"; name: string; failed?: true }
  | { kind: "tree"; name: string }
  | { kind: "tree_end"; name: string }
  | { kind: "expand"; name: string }
  | { kind: "skip"; name: string }
  | { kind: "eval"; node: string }
  /** Proof that the vertex of this address holds a slot. */
  | { kind: "work"; address: string; stage: Stage; action?: Action; provisioner?: string }
  | { kind: "state_saved" }
  /** The summary of a `continued` one is the cause that a later line of the same error names. */
  | { kind: "error"; name: string; summary: string; condition?: true; ofSubgraph?: true; continued?: true }
  /** Up to 0.13. `name` lacks its module path, if it is there at all; a `repeat` is from an enclosing node. */
  | { kind: "eval_error"; name?: string; summary: string; repeat?: boolean }
  /** After a `forced` one, Terraform does not wait for the work that is under way. */
  | { kind: "interrupt"; forced?: true }
  /** With no `message`, only the fact of a crash is known. */
  | { kind: "panic"; provider?: string; message?: string }
  /** A function, or its file and line, on the stack of the last panic, innermost first. */
  | { kind: "frame"; name: string }
  | { kind: "launch_prepare" }
  | { kind: "launch"; provider: string; version?: string }
  | { kind: "launched"; provider?: string }
  | { kind: "provider_ready"; name: string }
  /** A provider's vertex turns to its configuration: after its launch or, since OpenTofu 1.12, before it. */
  | { kind: "provider_named"; name: string }
  | { kind: "provider_exit"; provider?: string; error?: string }
  /** Core is about to make a provider call, and does not say for whom. */
  | { kind: "core_call"; call: ProviderCall }
  | { kind: "rpc"; id: string; method: string; provider?: string; resourceType?: string }
  | { kind: "rpc_error"; id: string; summary: string; cause?: string }
  | { kind: "rpc_end"; id: string }
  /** A provider pauses before it asks again whether something is ready. */
  | { kind: "poll"; provider: string }
  | HttpEventBody
  | QuoteEventBody
  | BackendEventBody
  | DetailEventBody
  | Observation;

export interface Moment {
  /** Whole microseconds since the Unix epoch. */
  t: number;
  /** The line of the log, from 1. */
  line: number;
  /** The stamp had whole seconds only. */
  coarse?: true;
}

export type LogEvent = EventBody & Moment;
export type EventOf<Kind extends EventBody["kind"]> = Extract<LogEvent, { kind: Kind }>;
