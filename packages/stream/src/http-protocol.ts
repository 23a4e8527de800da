// What a runner and `serve` agree on, to pass records over HTTP. docs/internals/formats.md describes it.

/** Takes a POST of events records, one a line, each run's in order. An empty one asks whether the token may send. */
export const RECORDS_ROUTE = "/api/records";
export const RECORDS_TYPE = "application/x-ndjson";
/** Tells any valid token what it allows, also one that may not read. */
export const TOKEN_ROUTE = "/api/token";

/** Of a request's body as it is sent, with gzip or without. */
export const MAX_PACKED_BYTES = 4 * 1024 * 1024;
export const MAX_UNPACKED_BYTES = 16 * 1024 * 1024;
export const MAX_REQUEST_RECORDS = 10_000;

/** Records that will never be taken, however often they are sent. */
export interface RefusedRecords {
  /** Absent for lines that name no run. */
  runId?: string;
  records: number;
  /** A sentence for the sender's user. */
  reason: string;
}

/** The body of a 200. Every record that is not refused here would outlast the server. */
export interface Receipt {
  version: 1;
  refused: RefusedRecords[];
  /** For an empty request: the fleet sends this token's spans to a backend, so a runner that did too would repeat them. */
  sendsSpans?: boolean;
  /** The same for its notices and a webhook. */
  sendsNotices?: boolean;
}

/** A login page or a proxy may answer 200 too, and that acknowledges nothing. */
export function isReceipt(json: unknown): json is Receipt {
  const { version, refused } = (json ?? {}) as Partial<Receipt>;
  return (
    version === 1 &&
    Array.isArray(refused) &&
    refused.every((one) => typeof one?.records === "number" && typeof one.reason === "string")
  );
}
