import { expect, it } from "vitest";
import {
  begin,
  call,
  done,
  faultsOf,
  fields,
  log,
  ms,
  ofType,
  opening,
  parentOf,
  plugin,
  trace,
  uuid,
  walk,
} from "../../../test/support/traces.ts";

function attempts(type, lines) {
  const address = `${type}.one`;
  const spans = trace(log(opening(), walk(0), begin(100, address), lines, done(5000, address)));
  expect(faultsOf(spans)).toEqual([]);
  expect(JSON.stringify(spans)).not.toContain("canary");
  return ofType(spans, "http").map((span) => {
    const { attributes } = span;
    const retry =
      attributes["http.request.resend_count"] &&
      `retry ${attributes["http.request.resend_count"]} after ${attributes["terraform.backoff_ms"]} ms`;
    const status = attributes["http.response.status_code"] ?? span.error;
    const facts = [
      span.name,
      attributes["server.address"],
      `${ms(span)} ms`,
      status,
      attributes["error.type"],
      attributes["terraform.throttled"] && "throttled",
      retry,
    ];
    return `${parentOf(spans, span).name}: ${facts.filter(Boolean).join(", ")}`;
  });
}

const prefixed = (atMs, provider, text) => text.split("\n").map((line) => plugin(atMs, provider, line));

it("reads aws-sdk-go v1, whose error code comes after its response", () => {
  const request = (atMs) =>
    prefixed(
      atMs,
      "aws",
      "[DEBUG] [aws-sdk-go] DEBUG: Request iam/GetRole Details:\n---[ REQUEST POST-SIGN ]---\nPOST / HTTP/1.1\nHost: iam.amazonaws.com\nAuthorization: canary\n\nRoleName=canary\n-----",
    );
  const response = (atMs, status) =>
    prefixed(
      atMs,
      "aws",
      `[DEBUG] [aws-sdk-go] DEBUG: Response iam/GetRole Details:\n---[ RESPONSE ]---\nHTTP/1.1 ${status} X\n\n-----`,
    );
  const lines = [
    ...request(200),
    ...response(250, 400),
    plugin(
      251,
      "aws",
      "[DEBUG] [aws-sdk-go] DEBUG: Validate Response iam/GetRole failed, attempt 0/25, error Throttling: Rate exceeded",
    ),
    ...request(900),
    plugin(
      950,
      "aws",
      "[DEBUG] [aws-sdk-go] DEBUG: Send Request iam/GetRole failed, attempt 1/25, error RequestError: canary",
    ),
    ...request(2000),
    ...response(2100, 200),
  ];
  expect(attempts("aws_iam_role", lines)).toEqual([
    "aws_iam_role.one: iam.GetRole, iam.amazonaws.com, 50 ms, 400, Throttling, throttled",
    "aws_iam_role.one: iam.GetRole, iam.amazonaws.com, 50 ms, no response, retry 1 after 650 ms",
    "aws_iam_role.one: iam.GetRole, iam.amazonaws.com, 100 ms, 200, retry 2 after 1050 ms",
  ]);
});

it("reads aws-sdk-go-base v2, with fields after a body of several lines", () => {
  const shared = `tf_req_id=${uuid(1)} rpc.service="Secrets Manager" rpc.method=GetSecretValue`;
  const request = (atMs, attempt) =>
    plugin(
      atMs,
      "aws",
      fields(
        atMs,
        `HTTP Request Sent: http.method=POST http.url="https://sm.amazonaws.com/?x=canary"\n  http.request.body=\n  | canary http.method=GET\n   ${shared} http.request.header.amz_sdk_request="attempt=${attempt}; max=25"`,
      ),
    );
  const response = (atMs, status, body) =>
    plugin(
      atMs,
      "aws",
      fields(
        atMs,
        `HTTP Response Received: ${shared}\n  http.response.body=\n  | ${body}\n   http.status_code=${status}`,
      ),
    );
  const lines = [
    ...call(110, 4990, 1, "aws_secret"),
    request(200, 1),
    response(220, 400, '{"__type":"com.amazon#ThrottlingException"}'),
    request(1220, 2),
    response(1250, 200, '{"code":"canary"}'),
  ];
  expect(attempts("aws_secret", lines)).toEqual([
    "ApplyResourceChange: SecretsManager.GetSecretValue, sm.amazonaws.com, 20 ms, 400, ThrottlingException, throttled",
    "ApplyResourceChange: SecretsManager.GetSecretValue, sm.amazonaws.com, 30 ms, 200, retry 1 after 1000 ms",
  ]);
});

it("keeps a response whose request was lost", () => {
  const response = plugin(
    300,
    "aws",
    fields(300, "HTTP Response Received: rpc.method=S3/GetObject http.status_code=503 http.duration=40"),
  );
  expect(attempts("aws_s3_object", [response])).toEqual(["aws_s3_object.one: S3.GetObject, 40 ms, 503"]);
});

it("reads the SDK v2 dumps of the AWS provider 4", () => {
  const request = prefixed(200, "aws", "[DEBUG] [aws-sdk-go-v2] Request\nPOST / HTTP/1.1\nHost: sts.amazonaws.com\n");
  const response = prefixed(260, "aws", "[DEBUG] [aws-sdk-go-v2] Response\nHTTP/1.1 200 OK\n");
  expect(attempts("aws_vpc", [...request, ...response])).toEqual([
    "aws_vpc.one: POST sts.amazonaws.com, sts.amazonaws.com, 60 ms, 200",
  ]);
});

it("reads Google's dumps, where throttling can be a 403", () => {
  const request = (atMs) =>
    plugin(
      atMs,
      "google",
      "2026/01/01 00:00:00 [DEBUG] Google API Request Details:\n---[ REQUEST ]---\nPOST /compute/v1/projects/canary/global/networks?alt=canary HTTP/1.1\r\nHost: compute.googleapis.com\r\n\r\n{}\n-----",
      "INFO",
    );
  const response = (atMs, status, body) =>
    plugin(
      atMs,
      "google",
      `2026/01/01 00:00:00 [DEBUG] Google API Response Details:\n---[ RESPONSE ]---\nHTTP/2.0 ${status} X\r\nServer: ESF\r\n\r\n${body}\n-----`,
      "INFO",
    );
  const lines = [
    request(200),
    response(300, 403, '{\n "status": "PERMISSION_DENIED",\n "reason": "rateLimitExceeded"\n}'),
    request(800),
    response(1000, 200, "canary"),
  ];
  expect(attempts("google_compute_network", lines)).toEqual([
    "google_compute_network.one: POST /projects/*/global/networks, compute.googleapis.com, 100 ms, 403, rateLimitExceeded, throttled",
    "google_compute_network.one: POST /projects/*/global/networks, compute.googleapis.com, 200 ms, 200, retry 1 after 500 ms",
  ]);
});

it.each([
  ["/v1/projects/canary/locations/global/keyRings/canary", "GET /projects/*/locations/*/keyRings/*"],
  ["/storage/v1/b/canary/o/canary/canary/canary", "GET /buckets/*/objects/*"],
  ["/v1/projects/p/databases/d/documents/canary/canary/canary", "GET /projects/*/databases/*/documents/*"],
  ["/canary/v1/canary", "GET x.googleapis.com"],
  ["/canary/canary", "GET x.googleapis.com"],
])("names Google's %s for its collections alone", (path, name) => {
  const request = plugin(200, "google", `Google API Request Details:\nGET ${path} HTTP/1.1\nHost: x.googleapis.com\n`);
  expect(attempts("google_x", [request])[0]).toContain(`: ${name}, `);
});

it("pairs azurerm's responses with their requests by URL", () => {
  const group = "/subscriptions/canary/resourceGroups/canary";
  const subnet = `${group}/providers/Microsoft.Network/virtualNetworks/canary/subnets/canary`;
  const request = (atMs, path) =>
    prefixed(
      atMs,
      "azurerm",
      `[DEBUG] AzureRM Request: \nGET ${path}?api-version=1 HTTP/1.1\nHost: management.azure.com\n`,
    );
  const response = (atMs, path, status) =>
    prefixed(
      atMs,
      "azurerm",
      `[DEBUG] AzureRM Response for https://management.azure.com${path}?api-version=1: \nHTTP/2.0 ${status} X\nRetry-After: 1\n`,
    );
  const lines = [
    ...request(200, subnet),
    ...request(210, group),
    ...response(240, group, 429),
    ...response(900, subnet, 200),
    ...request(1240, group),
    plugin(
      1300,
      "azurerm",
      `[DEBUG] Request to https://management.azure.com${group}?api-version=1 completed with no response`,
    ),
  ];
  expect(attempts("azurerm_subnet", lines)).toEqual([
    "azurerm_subnet.one: GET Microsoft.Network/virtualNetworks/subnets, management.azure.com, 700 ms, 200",
    "azurerm_subnet.one: GET resourceGroups, management.azure.com, 30 ms, 429, throttled",
    "azurerm_subnet.one: GET resourceGroups, management.azure.com, 60 ms, no response, retry 1 after 1000 ms",
  ]);
});

it("reads the SDK's logging transport, and infers the provider call where its lines are missing", () => {
  const shared = (id) =>
    `tf_req_id=${uuid(1)} tf_rpc=ApplyResourceChange tf_resource_type=acme_box tf_http_trans_id=${uuid(id)}`;
  const request = (atMs, id) =>
    plugin(
      atMs,
      "acme",
      fields(
        atMs,
        `Sending HTTP Request: Authorization="Bearer canary" Host=api.acme.test tf_http_req_method=PUT tf_http_req_uri=/canary ${shared(id)}`,
      ),
    );
  const response = (atMs, id, status) =>
    plugin(
      atMs,
      "acme",
      fields(
        atMs,
        `Received HTTP Response: tf_http_res_body="a \\" tf_http_res_status_code=500 canary" tf_http_res_status_code=${status} ${shared(id)}`,
      ),
    );
  expect(
    attempts("acme_box", [request(200, 7), response(300, 7, 429), request(600, 8), response(650, 8, 201)]),
  ).toEqual([
    "ApplyResourceChange: PUT api.acme.test, api.acme.test, 100 ms, 429, throttled",
    "ApplyResourceChange: PUT api.acme.test, api.acme.test, 50 ms, 201, retry 1 after 300 ms",
  ]);
});

it("keeps a dumped request inside the configure phase when the provider's own call for it comes later", () => {
  const provider = 'vertex "provider.x"';
  const spans = trace(
    log(opening(), walk(0), [
      [10, "TRACE", `${provider}: starting visit (*terraform.NodeApplyableProvider)`],
      [20, "DEBUG", "provider: starting plugin: path=terraform-provider-x"],
      [30, "DEBUG", "provider: using plugin: version=5"],
      plugin(100, "x", "X API Request Details:\nGET / HTTP/1.1\n"),
      plugin(110, "x", "X API Response Details:\nHTTP/1.1 200 OK\n"),
      plugin(1000, "x", fields(1000, `Received request: tf_req_id=${uuid(1)} tf_rpc=Configure`), "TRACE"),
      plugin(1100, "x", fields(1100, `Served request: tf_req_id=${uuid(1)}`), "TRACE"),
      [1100, "TRACE", `${provider}: visit complete`],
    ]),
  );
  expect(parentOf(spans, ofType(spans, "http")[0]).name).toBe("configure");
  expect(faultsOf(spans)).toEqual([]);
});
