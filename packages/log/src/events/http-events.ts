// The events of API calls.
import { amount, count, type FieldChecks, flag, type KindRules, text } from "./rules.ts";

export interface HttpCall {
  /** Requests and responses with equal keys pair up, oldest first. Keys of one provider and form have one first word. */
  pair: string;
  provider?: string;
  /** The provider call that made it. */
  rpc?: string;
  rpcMethod?: string;
  resourceType?: string;
  method?: string;
  host?: string;
  /** The API's own name for the call, such as `SSM.PutParameter`. */
  operation?: string;
  /** Attempts with equal keys are tries of one call. */
  invocation?: string;
  resend?: number;
  /** It begins this long after its line. */
  delayMs?: number;
  /** Its family logs no response to a last attempt, so the lack of one is no failure. */
  silentEnd?: true;
  /** A state backend made it, and no provider. */
  backend?: true;
  /** Among requests of one pair, the response names this. */
  exchange?: string;
  /** Keyed hashes of its path and of any query, with `?` between them. */
  target?: string;
  /** A keyed hash of what asks for a page other than the first. */
  page?: string;
  /** Its provider has yet to log any answer in this form, and may never. It counts only once one has. */
  tentative?: true;
  /** It was logged only once it had been answered, so its start is not known. */
  untimed?: true;
}

export interface HttpResult {
  pair: string;
  status?: number;
  durationMs?: number;
  /** The API's error code, such as `ThrottlingException`. */
  code?: string;
  /** The words after a failure's status, unless they are the standard's. */
  reason?: string;
  requestId?: string;
  throttled?: true;
  /** The server asked for this pause. */
  retryAfterMs?: number;
}

/** What it has of the request is for a response whose request was lost. */
export interface HttpEnd
  extends HttpResult,
    Pick<HttpCall, "provider" | "rpc" | "rpcMethod" | "resourceType" | "method" | "host" | "operation" | "page"> {
  /** These pick the request out of several of one pair. */
  exchange?: string;
  target?: string;
  invocation?: string;
  /** Only its form says that it is an answer, so it is none unless a request is open. */
  tentative?: true;
  /** Its family logs only the attempts that fail. */
  silentEnd?: true;
  /** The client will try again this much later, and log no request when it does. */
  retryInMs?: number;
}

export type HttpEventBody =
  | ({ kind: "http" } & HttpCall)
  | ({ kind: "http_end" } & HttpEnd)
  /**
   * Later news of the response last seen for this key: dumps log a body apart from its headers. With
   * `retryInMs`, the provider sleeps for a rate limit, whether or not it logged the refusal.
   */
  | ({ kind: "http_note" } & HttpResult & Pick<HttpEnd, "provider" | "retryInMs">);

export const HTTP_FIELDS: FieldChecks<HttpEventBody> = {
  pair: text,
  provider: text,
  rpc: text,
  rpcMethod: text,
  resourceType: text,
  method: text,
  host: text,
  operation: text,
  invocation: text,
  code: text,
  requestId: text,
  resend: count,
  status: count,
  delayMs: amount,
  durationMs: amount,
  silentEnd: flag,
  backend: flag,
  untimed: flag,
  exchange: text,
  target: text,
  page: text,
  tentative: flag,
  reason: text,
  retryAfterMs: amount,
  retryInMs: amount,
  throttled: flag,
};

export const HTTP_KINDS: KindRules<HttpEventBody> = {
  http: { required: ["pair"] },
  http_end: { required: ["pair"] },
  http_note: { required: ["pair"] },
};
