// The events of API calls.
import type { FieldChecks, KindRules } from "./rules.ts";
import { amount, count, flag, text } from "./rules.ts";

export interface HttpCall {
  /** Requests and responses with equal keys pair up, oldest first. */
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
}

export interface HttpResult {
  pair: string;
  status?: number;
  durationMs?: number;
  /** The API's error code, such as `ThrottlingException`. */
  code?: string;
  requestId?: string;
  throttled?: true;
}

export type HttpEventBody =
  | ({ kind: "http" } & HttpCall)
  /** `provider` and `operation` are for a response whose request was lost. */
  | ({ kind: "http_end"; provider?: string; operation?: string } & HttpResult)
  /** Later news of the response last seen for this key: dumps log a body apart from its headers. */
  | ({ kind: "http_note" } & HttpResult);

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
  throttled: flag,
};

export const HTTP_KINDS: KindRules<HttpEventBody> = {
  http: { required: ["pair"], fieldsSince: { backend: 2 } },
  http_end: { required: ["pair"] },
  http_note: { required: ["pair"] },
};
