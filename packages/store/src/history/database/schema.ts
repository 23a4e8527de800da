// The tables as they are after the last migration. Times are milliseconds. Text that a run lacks is "".
import type { ColumnType, Generated } from "kysely";

/** libsql gives an `ArrayBuffer` and pg a `Buffer`. */
type Bytes = ColumnType<ArrayBuffer | Buffer, Buffer, Buffer>;

export interface RunRow {
  id: string;
  trace_id: string;
  /** The span of the wrapped command, if one started it. */
  parent_span_id: string;
  job_id: string;
  project: string;
  workspace: string;
  command: string;
  owner: string;
  state: string;
  mode: string;
  unit: string;
  result: string;
  started_ms: number;
  duration_ms: number;
  busy_ms: number;
  changes_ms: number;
  /** 1 if it may be compared with others: it did not fail, and its log was its own. */
  comparable: number;
  revision: string;
  branch: string;
  default_branch: string;
  pull_request: string;
  ci_url: string;
  /** JSON. */
  attributes: string;
  /** If `tfwalk run` or a shim traced it: a hash by which a copy of its log is known. */
  wrapped_log: string;
  recorded_ms: number;
  /** 0 once its spans are gone. */
  span_bytes: number;
  /** About what all its other rows take. */
  summary_bytes: number;
  /** 1 once its profile has been made, or cannot be. */
  digested: number;
  /** JSON: what a summary needs of it. Empty until that has been made, as in what an earlier release stored. */
  tally: string;
}

export interface StartupRow {
  run_id: string;
  started_ms: number;
  provider: string;
  version: string;
  launches: number;
  total_ms: number;
  max_ms: number;
}

/** A wrapped command. */
export interface JobRow {
  trace_id: string;
  span_id: string;
  job_id: string;
  name: string;
  project: string;
  /** `incomplete` until its real end has come. */
  result: string;
  exit_code: string;
  started_ms: number;
  duration_ms: number;
  recorded_ms: number;
  /** Its span. Empty while only its runs have come. */
  chunk: Buffer;
}

/** A run that was sent to a serve with no Kafka. The three positions count the bytes of its records. */
export interface WaitingRunRow {
  run_id: string;
  /** The name of its token. */
  sender: string;
  next: number;
  handled: number;
  kept_from: number;
  /** Names the build that handled them. */
  remark: string;
  /** JSON, once it is closed: the fields of a parser's checkpoint. */
  checkpoint: string;
  /** 1 while it is going on, or has records that are not handled. */
  active: number;
  heard_ms: number;
}

/** Of an id that came over HTTP. */
export interface OwnerRow {
  id: string;
  /** A `job` is a wrapped command. A `group` is the id of a trace, or the one that a job's runs share. */
  kind: "run" | "job" | "group";
  /** Its name. */
  token: string;
  project: string;
  /** 1 if its log may yet add a unit to the project. */
  adds_unit: number;
  /** Empty for a group, and while a run that came whole is being passed on. */
  state: "" | "open" | "ended";
  /** The build that numbered its events, and how many of those are safe. */
  build: string;
  events: number;
  /** By the server's clock. */
  heard_ms: number;
}

/** A setting: the latest run that was saved of a damaged store, which may have had later ones. */
export const LAST_SAVED = "lastSaved";

export interface Tables {
  settings: { name: string; value: string };
  runs: RunRow;
  /** `pair` is a hash of an attribute's name and value, or names the run's saved trace. */
  run_attributes: { pair: string; started_ms: number; run_id: string };
  provider_startups: StartupRow;
  /** All are JSON; the digest is compressed. `fixes` has the words for those of the run's tally. */
  digests: { run_id: string; finding: string; fixes: string; digest: Bytes };
  spans: { run_id: string; position: number; chunk: Bytes };
  /** Of runs whose own span has not yet come from Kafka. */
  arriving_spans: { position: Generated<number>; run_id: string; recorded_ms: number; chunk: Bytes };
  jobs: Omit<JobRow, "chunk"> & { chunk: Bytes };
  /** Saved traces that release 0.1.0 stored and did not remove. Nothing adds to it. */
  taken_traces: { name: string };
  /** Work that one process alone may do. `done` is 0 or 1. */
  claims: { topic: string; name: string; until_ms: number; done: number };
  owners: OwnerRow;
  /** A name has several while it is rotated. `allows` is JSON: the rest of its `Grant`. */
  tokens: { hash: string; name: string; allows: string; created_ms: number };
  /** Its one row says which serve runs the stages. */
  stage_lease: { id: number; owner: string; until_ms: number };
  waiting_runs: WaitingRunRow;
  waiting_records: { run_id: string; position: number; received_ms: number; value: Bytes };
  /** Records of spans that the backend does not have yet. */
  waiting_spans: { position: Generated<number>; run_id: string; received_ms: number; bytes: number; value: Bytes };
  /** As in a parser's checkpoint. */
  waiting_notices: { name: string; run_id: string; value: string };
}
