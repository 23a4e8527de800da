// The lines that a provider's SDK writes around each call from core.
import { ERROR_LIST } from "../core/eval-lines.ts";
import type { EventBody } from "../events/events.ts";
import type { LineContext } from "../runs/log-stream.ts";
import { causeIn } from "../scrub/detail.ts";
import type { Scrubber } from "../scrub/scrubber.ts";
import { providerOfAddress } from "./provider-name.ts";
import type { Facts } from "./state.ts";

export interface FieldReader {
  (value: string, facts: Facts, scrub: Scrubber): void;
  /** The whole value may leave the log, so half of it may wait in a snapshot. */
  exported?: true;
}

const exported = (read: FieldReader): FieldReader => Object.assign(read, { exported: true as const });

export interface RecordKind {
  fields: Map<string, FieldReader>;
  events(facts: Facts, context: LineContext): EventBody[];
  /** For a kind whose message has several lines, and holds facts. */
  readMessageLine?(line: string, facts: Facts, scrub: Scrubber): void;
}

export const recordKind = (fields: Record<string, FieldReader>, events: RecordKind["events"]): RecordKind => ({
  fields: new Map(Object.entries(fields)),
  events,
});

/** Keeps the field's value as `fact`, if it has this shape. */
export const word = (fact: string, shape: RegExp): FieldReader =>
  exported((value, facts, scrub) => {
    facts[fact] = scrub.word(value, shape) ?? facts[fact];
  });

const identifier = (fact: string): FieldReader =>
  exported((value, facts, scrub) => {
    facts[fact] = scrub.name(value);
  });

/** Twelve digits of the UUID tell a run's calls apart, and the rest would only take up room in Kafka. */
export const callId = (fact: string): FieldReader =>
  exported((value, facts) => {
    facts[fact] = /^[\da-f]{8}-[\da-f]{4}/.test(value) ? value.slice(0, 8) + value.slice(9, 13) : undefined;
  });

export const rpcFields: Record<string, FieldReader> = {
  tf_req_id: callId("rpc"),
  tf_rpc: identifier("rpcMethod"),
  tf_resource_type: identifier("resourceType"),
  tf_data_source_type: identifier("resourceType"),
  tf_ephemeral_resource_type: identifier("resourceType"),
  tf_action_type: identifier("resourceType"),
  tf_list_resource_type: identifier("resourceType"),
  // A provider may call itself anything, so the name of its binary is preferred. JSON logs have only this.
  tf_provider_addr: (value, facts, scrub) => {
    facts.provider ??= providerOfAddress(value, scrub);
  },
};

const summary: FieldReader = (value, facts, scrub) => {
  if (!ERROR_LIST.test(value)) facts.summary ||= scrub.freeText(value.replace(/^\s{0,8}\* /, ""));
};

const cause: FieldReader = (value, facts, scrub) => {
  facts.cause ??= causeIn(value, scrub);
};

export const rpcRecords: Record<string, RecordKind> = {
  "Received request": recordKind(rpcFields, ({ rpc, rpcMethod, provider, resourceType }) =>
    rpc && rpcMethod ? [{ kind: "rpc", id: rpc, method: rpcMethod, provider, resourceType }] : [],
  ),
  "Served request": recordKind({ tf_req_id: callId("rpc") }, ({ rpc }) => (rpc ? [{ kind: "rpc_end", id: rpc }] : [])),
  // Only a name from the schema is read, and no key.
  "Detected value change between proposed new state and prior state": recordKind(
    { tf_resource_type: identifier("resourceType"), tf_attribute_path: word("attribute", /^[a-z][a-z\d_]{0,80}$/) },
    ({ resourceType, attribute }) =>
      resourceType && attribute ? [{ kind: "attribute_changed", name: `${resourceType}.${attribute}` }] : [],
  ),
  "Response contains error diagnostic": recordKind(
    { tf_req_id: callId("rpc"), diagnostic_summary: summary, diagnostic_detail: cause },
    ({ rpc, summary = "", cause }) => (rpc ? [{ kind: "rpc_error", id: rpc, summary, ...(cause && { cause }) }] : []),
  ),
};
