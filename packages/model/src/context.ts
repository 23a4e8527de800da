import type { ResourceAttributes } from "./attributes.ts";
import type { JobProgress } from "./job.ts";

/** What is known about a run from outside its log. Plain JSON: it travels with the run. */
export interface RunContext {
  resource: ResourceAttributes;
  /** Attributes that the user gave, under names that tfwalk sets too. */
  overridden?: string[];
  /** The project was named for a whole log, so a unit that the log turns out to tell is added to it. */
  projectAddsUnit?: true;
  /** A W3C `traceparent` under which the run hangs. */
  traceparent?: string;
  /** Without a `traceparent`: a trace shared with other runs, each of which is a root in it. */
  traceId?: string;
  /** The run's directory within its job, which becomes part of the run's name. */
  unit?: string;
  /** The units that it depends on. Absent where that is not known, and empty where there are none. */
  unitAfter?: string[];
  /** `tfwalk run` or a shim traced it. */
  wrapped?: true;
  /** The name of the wrapped command under whose span it hangs. */
  jobCommand?: string;
  /** Heartbeats come from whatever started Terraform, and so show that it is still running. */
  supervised?: true;
  /** A digest of where its state is. Runs with the same one have the same state. */
  stateDigest?: string;
  /** The value of `terraform.state.hash`, or empty for the default local state. Without it the log is believed. */
  stateHash?: string;
  /** It was told not to lock its state. */
  lockless?: true;
  /** `serve` took the run from a token. No token can add to a run without this. */
  admitted?: true;
}

export interface RunOrigin {
  context: RunContext;
  /** When the log was last written to, in epoch milliseconds. It decides whether a notice is sent, and is on no span. */
  writtenAtMs: number;
  /** What is sent is not a run but a job, under its own id and with no events. */
  job?: JobProgress;
}
