// Checks an event that comes from outside the process.

import { BACKEND_FIELDS, BACKEND_KINDS } from "./backend-events.ts";
import { DETAIL_FIELDS, DETAIL_KINDS } from "./detail-events.ts";
import type { EventBody, LogEvent } from "./events.ts";
import { HTTP_FIELDS, HTTP_KINDS } from "./http-events.ts";
import { OBSERVATION_FIELDS, OBSERVATION_KINDS } from "./observations.ts";
import { QUOTE_FIELDS, QUOTE_KINDS } from "./quote-events.ts";
import { amount, count, type FieldChecks, flag, type KindRule, type KindRules, rows, text, texts } from "./rules.ts";

const FIELDS = new Map(
  Object.entries({
    ...HTTP_FIELDS,
    ...QUOTE_FIELDS,
    ...BACKEND_FIELDS,
    ...DETAIL_FIELDS,
    ...OBSERVATION_FIELDS,
    variable: text,
    quietMs: amount,
    asksApproval: flag,
    lockOnce: flag,
    condition: flag,
    cause: text,
    ofSubgraph: flag,
    continued: flag,
    forced: flag,
    tool: text,
    version: text,
    command: text,
    mode: text,
    level: text,
    caveat: text,
    reason: text,
    signal: text,
    step: text,
    walk: text,
    type: text,
    node: text,
    stage: text,
    action: text,
    provisioner: text,
    summary: text,
    message: text,
    error: text,
    call: text,
    id: text,
    t: count,
    line: count,
    parallelism: count,
    silentMs: amount,
    exitCode: Number.isSafeInteger,
    rows,
    after: texts,
    targets: texts,
    coarse: flag,
    detailedExitCode: flag,
    interrupted: flag,
    repeat: flag,
  } satisfies FieldChecks<LogEvent>),
);

const KINDS = new Map<unknown, KindRule>(
  Object.entries({
    ...HTTP_KINDS,
    ...QUOTE_KINDS,
    ...BACKEND_KINDS,
    ...DETAIL_KINDS,
    ...OBSERVATION_KINDS,
    start: {},
    command: { required: ["command"] },
    printed_error: { required: ["summary"] },
    printed_success: {},
    plugin_cache: {},
    lock_holder: { required: ["name"] },
    level: { required: ["level"] },
    caveat: { required: ["caveat"] },
    workspace: { required: ["name"] },
    unit: { required: ["name"] },
    cut_line: {},
    tick: {},
    hidden_key: {},
    end: { required: ["reason"] },
    step: {},
    phase: { required: ["walk"] },
    walk: { required: ["walk"] },
    edges: { required: ["rows"] },
    uses: { required: ["name", "provider"] },
    triggers: { required: ["name"] },
    visit: { required: ["name"] },
    visited: { required: ["name"] },
    tree: { required: ["name"] },
    tree_end: { required: ["name"] },
    expand: { required: ["name"] },
    skip: { required: ["name"] },
    eval: { required: ["node"] },
    work: { required: ["address", "stage"] },
    state_saved: {},
    error: { required: ["name", "summary"] },
    eval_error: { required: ["summary"] },
    interrupt: {},
    panic: {},
    frame: { required: ["name"] },
    launch_prepare: {},
    launch: { required: ["provider"] },
    launched: {},
    provider_ready: { required: ["name"] },
    provider_named: { required: ["name"] },
    provider_exit: {},
    core_call: { required: ["call"] },
    rpc: { required: ["id", "method"] },
    rpc_error: { required: ["id", "summary"] },
    rpc_end: { required: ["id"] },
    poll: { required: ["provider"] },
  } satisfies KindRules<EventBody>),
);

/** Kinds and fields of a later release pass, and are then ignored. */
export function isLogEvent(value: unknown): value is LogEvent {
  if (typeof value !== "object" || value === null) return false;
  const event = value as Record<string, unknown>;
  for (const field in event) {
    if (event[field] !== undefined && FIELDS.get(field)?.(event[field]) === false) return false;
  }
  const required = ["t", "line", ...(KINDS.get(event.kind)?.required ?? [])];
  return typeof event.kind === "string" && required.every((field) => event[field] !== undefined);
}
