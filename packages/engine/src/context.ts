import type { RunEvents } from "@tfwalk/tflog";
import type { Attributes } from "@tfwalk/walks";

/** What is known about a run from outside its log. Plain JSON: it travels with the run. */
export interface RunContext {
  /** Resource attributes: `service.name`, `host.name`, `terraform.workspace`, `cicd.*`, `vcs.*`. */
  resource: Attributes;
  /** A W3C `traceparent` under which the run hangs. */
  traceparent?: string;
  /** Without a `traceparent`: a trace shared with other runs, each of which is a root in it. */
  traceId?: string;
  /** The directory of a Terragrunt unit, which becomes part of the run's name. */
  unit?: string;
}

export interface RunOrigin {
  context: RunContext;
  /** When the log was last written to, in epoch milliseconds. It decides whether a notice is sent, and is on no span. */
  writtenAtMs: number;
}

/** Where a tailer puts what it has read: the stages in its own process, or Kafka. */
export interface RunDestination {
  /** Resolves once the events are safe, so that the reader's position may move. Calls must not overlap. */
  send(batches: RunEvents[], origin: RunOrigin): Promise<void>;
  /** Delivers what it can within the time given, and keeps the rest on disk. */
  close(waitMs: number): Promise<void>;
}
