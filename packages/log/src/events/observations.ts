// What the wrapper saw of the processes, on its way into a run's events.
import type { Observation } from "@tfwalk/model";
import type { Scrubber } from "../scrub/scrubber.ts";
import { looksLikeToken } from "../scrub/token-shapes.ts";
import { amount, count, type FieldChecks, flag, type KindRules, text } from "./rules.ts";

export const OBSERVATION_FIELDS: FieldChecks<Observation> = {
  cores: amount,
  quota: flag,
  memoryLimitBytes: count,
  tunesGc: flag,
  countsKills: flag,
  partial: flag,
  atUs: count,
  sinceUs: count,
  seenUs: count,
  durationMs: amount,
  cpuMs: amount,
  waitedMs: amount,
  bound: flag,
  memoryBytes: count,
  privateBytes: count,
  peakMemoryBytes: count,
  name: text,
  script: text,
  provider: text,
  id: text,
  parent: text,
  child: text,
  sample: count,
  state: text,
  address: text,
  port: count,
};

export const OBSERVATION_KINDS: KindRules<Observation> = {
  machine: { required: ["cores"] },
  usage: { required: ["atUs", "durationMs", "cpuMs", "waitedMs"] },
  process_usage: { required: ["name", "cpuMs", "peakMemoryBytes"] },
  process: { required: ["id", "sample", "name", "sinceUs"] },
  process_end: { required: ["id", "seenUs", "atUs", "cpuMs"] },
  connection: { required: ["state", "address", "port", "name", "sinceUs"] },
  memory_kill: { required: ["atUs"] },
};

const OBSERVED = new Set(Object.keys(OBSERVATION_KINDS));

export const isObservation = <Event extends { kind: string }>(event: Event): event is Extract<Event, Observation> =>
  OBSERVED.has(event.kind);

const FILE_NAME = /^[\w.+@-]{1,80}$/;

/** A file can be named for a secret, as a script that was made for one command may be. */
function harmless(name: string, scrub: Scrubber): string | undefined {
  return scrub.word(name, FILE_NAME) === name && scrub.known.maskValues(name) === name && !looksLikeToken(name)
    ? name
    : undefined;
}

/** `shiftUs` has been added to the log's own times. */
export function scrubObservation(observation: Observation, scrub: Scrubber, shiftUs: number): Observation {
  const fields = Object.entries(observation).map(([field, value]) => {
    if (typeof value === "number") return [field, field.endsWith("Us") ? value + shiftUs : value];
    if (field === "name" && value) return [field, harmless(value, scrub) ?? "(name withheld)"];
    return [field, field === "script" && value ? (scrub.strict ? undefined : harmless(value, scrub)) : value];
  });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}
