// aws-sdk-go-base v2: the AWS provider since 2023, and the S3 backend.
import { callId, type RecordKind, recordKind, rpcFields, word } from "../plugin/rpc-records.ts";
import type { Facts } from "../plugin/state.ts";
import { bodyField, httpRequest, httpResult, METHOD, OPERATION_WORD, REQUEST_ID, STATUS } from "./facts.ts";
import { hostField } from "./url.ts";

const PAGE_TOKEN = /(?:[Nn]extToken|Marker)(?:=|\\?": ?\\?")([^"&]+)/;

const shared = {
  ...rpcFields,
  "tf_backend.req_id": callId("backendCall"),
  "rpc.service": word("service", OPERATION_WORD),
  "aws.service": word("service", OPERATION_WORD),
  "rpc.method": word("operation", OPERATION_WORD),
  "aws.operation": word("operation", OPERATION_WORD),
};

/** Newer releases write `SSM/PutParameter` in one field, and older ones use two. */
function operationOf({ service, operation }: Facts): string | undefined {
  if (!operation) return undefined;
  return (service && !operation.includes("/") ? `${service}/${operation}` : operation)
    .replaceAll(" ", "")
    .replace("/", ".");
}

const pairOf = (facts: Facts): string => `${facts.rpc ?? facts.backendCall ?? ""} ${operationOf(facts) ?? ""}`;

export const awsV2: Record<string, RecordKind> = {
  "HTTP Request Sent": recordKind(
    {
      ...shared,
      "http.method": word("method", METHOD),
      "http.request.method": word("method", METHOD),
      "http.url": hostField,
      "url.full": hostField,
      "http.request.body": (value, facts, scrub) => {
        const token = PAGE_TOKEN.exec(value.slice(0, 4096))?.[1];
        if (token) Object.assign(facts, { target: `?${scrub.standIn(token)}`, page: scrub.standIn(token) });
      },
      "http.request.header.amz_sdk_invocation_id": callId("invocation"),
      // `http.resend_count` is 2 on the first retry, so the SDK's own attempt number is used.
      "http.request.header.amz_sdk_request": (value, facts, scrub) => {
        facts.attempt = scrub.word(/attempt=(\d{1,4})/.exec(value)?.[1], /./);
      },
    },
    (facts) => [
      {
        ...httpRequest(pairOf(facts), facts),
        operation: operationOf(facts),
        // OpenTofu's backend has no field of its own, so it is known by not being a provider.
        backend: (facts.provider ?? facts.rpc) === undefined ? true : undefined,
        invocation: facts.invocation ?? pairOf(facts),
        resend: facts.attempt === undefined ? undefined : Math.max(0, Number(facts.attempt) - 1),
      },
    ],
  ),
  "HTTP Response Received": recordKind(
    {
      ...shared,
      "http.status_code": word("status", STATUS),
      "http.response.status_code": word("status", STATUS),
      "http.duration": word("durationMs", /^\d{1,9}$/),
      "http.response.body": bodyField,
      "http.response.header.x_amzn_requestid": word("requestId", REQUEST_ID),
      "http.response.header.x_amz_request_id": word("requestId", REQUEST_ID),
      "http.response.header.x_amzn_errortype": (value, facts, scrub) =>
        bodyField(`<Code>${value.split(":")[0]}<`, facts, scrub),
    },
    (facts) => [
      {
        kind: "http_end",
        ...httpResult(pairOf(facts), facts),
        provider: facts.provider,
        operation: operationOf(facts),
        durationMs: facts.durationMs === undefined ? undefined : Number(facts.durationMs),
      },
    ],
  ),
};
