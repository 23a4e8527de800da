import type { EventBody, LogEvent } from "./events.ts";

type Check = (value: unknown) => boolean;

const text: Check = (value) => typeof value === "string";
const count: Check = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
const amount: Check = (value) => typeof value === "number" && value >= 0 && value < 1e12;
const rows: Check = (value) => Array.isArray(value) && value.every((row) => Array.isArray(row) && row.every(text));

/** A field means the same in every kind that has it. */
const FIELDS = new Map<string, Check>([
  ...`kind tool version command level caveat name reason signal step subject walk provider type node address stage action
  provisioner summary message error call id method resourceType pair rpc rpcMethod host operation invocation code
  requestId`
    .split(/\s+/)
    .map((field): [string, Check] => [field, text]),
  ...["t", "line", "parallelism", "resend", "status"].map((field): [string, Check] => [field, count]),
  ...["silentMs", "delayMs", "durationMs"].map((field): [string, Check] => [field, amount]),
  ["exitCode", Number.isSafeInteger],
  ["rows", rows],
]);

const REQUIRED = new Map<string, string[]>(
  Object.entries({
    command: ["command"],
    level: ["level"],
    caveat: ["caveat"],
    workspace: ["name"],
    end: ["reason"],
    phase: ["walk"],
    walk: ["walk"],
    edges: ["rows"],
    uses: ["name", "provider"],
    visit: ["name"],
    visited: ["name"],
    tree: ["name"],
    tree_end: ["name"],
    expand: ["name"],
    skip: ["name"],
    eval: ["node"],
    work: ["address", "stage"],
    error: ["name", "summary"],
    eval_error: ["summary"],
    frame: ["name"],
    launch: ["provider"],
    poll: ["provider"],
    provider_ready: ["name"],
    core_call: ["call"],
    rpc: ["id", "method"],
    rpc_error: ["id", "summary"],
    rpc_end: ["id"],
    http: ["pair"],
    http_end: ["pair"],
    http_note: ["pair"],
  } satisfies Partial<Record<EventBody["kind"], string[]>>),
);

/** For an event from outside the process. Kinds and fields of a later release pass, and are then ignored. */
export function isLogEvent(value: unknown): value is LogEvent {
  if (typeof value !== "object" || value === null) return false;
  const event = value as Record<string, unknown>;
  for (const field in event) {
    if (event[field] !== undefined && FIELDS.get(field)?.(event[field]) === false) return false;
  }
  const required = ["kind", "t", "line", ...(REQUIRED.get(String(event.kind)) ?? [])];
  return required.every((field) => event[field] !== undefined);
}
