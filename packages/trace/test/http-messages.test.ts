// Families that are written here from their source, each in every way in which core relays a provider's message.
import { describe, expect, it } from "vitest";
import { readRestarting } from "../../../test/support/restarts.ts";
import {
  attribute,
  begin,
  call,
  done,
  failed,
  faultsOf,
  fields,
  log,
  ms,
  ofType,
  opening,
  plugin,
  read,
  trace,
  uuid,
  walk,
} from "../../../test/support/traces.ts";

const stamp = (atMs) => fields(atMs, "").slice(" timestamp=".length);
const PIECE = 65_536;

/** Each takes a message that a provider logged through hclog, or with `members` absent, to its standard error. */
const relays = {
  text(atMs, provider, message, members) {
    if (!members) return message.split("\n").map((line) => plugin(atMs, provider, line));
    const tail = Object.entries(members).map(([key, value]) => `${key}=${value}`);
    return [plugin(atMs, provider, fields(atMs, [`${message}:`, ...tail].join(" ")))];
  },
  JSON(atMs, provider, message, members) {
    const own = members
      ? { "@module": "own", timestamp: stamp(atMs), tf_provider_addr: `example.com/a/${provider}`, ...members }
      : {};
    const record = (text) => ({ "@message": text, "@module": `provider.terraform-provider-${provider}_v1`, ...own });
    return (members ? [message] : message.split("\n")).map((text) => [atMs, "DEBUG", record(text)]);
  },
};

function inPieces(atMs, provider, message, members) {
  const line = JSON.stringify({ "@level": "debug", "@message": message, "@timestamp": stamp(atMs), ...members });
  return line.match(new RegExp(`.{1,${PIECE}}`, "g")).map((piece) => plugin(atMs + 20, provider, piece));
}

const asJson = (rows) =>
  rows
    .sort((a, b) => a[0] - b[0])
    .map(([atMs, level, message]) => {
      const members = typeof message === "string" ? { "@message": message } : message;
      return `${JSON.stringify({ "@level": level.toLowerCase(), "@timestamp": stamp(atMs), ...members })}\n`;
    })
    .join("");

function attempts(type, rows, { form = "text", ending = done(9000, `${type}.one`) } = {}) {
  const all = [...opening(), ...walk(0), ...begin(100, `${type}.one`), ...rows, ...ending];
  const text = form === "JSON" ? asJson(all) : log(all);
  const { events, snapshots } = readRestarting(text);
  expect(events).toEqual(read(text).flatMap((batch) => batch.events));
  expect(JSON.stringify([events, snapshots])).not.toContain("canary");
  const spans = trace(text);
  expect(faultsOf(spans)).toEqual([]);
  return ofType(spans, "http").map((span) =>
    [
      span.name,
      `${Math.round(ms(span))} ms`,
      span.attributes["http.response.status_code"] ?? span.error,
      span.attributes["error.type"],
      attribute(span, "throttled") && "throttled",
      attribute(span, "backoff_ms") && `after ${attribute(span, "backoff_ms")} ms`,
      attribute(span, "outcome"),
    ]
      .filter(Boolean)
      .join(", "),
  );
}

const inCall = (id, type) => ({ tf_req_id: uuid(id), tf_rpc: "ApplyResourceChange", tf_resource_type: type });
const cloudflareRequest = (retries, body = '{"content":"canary"}') =>
  `\nPOST /client/v4/zones/canary/dns_records HTTP/1.1\n> authorization: canary\n> x-stainless-retry-count: ${retries}\n>\n\n${body}\n\n`;
const cloudflareResponse = (status, body = "canary") =>
  `\n< HTTP/2.0 ${status}\n< set-cookie: canary\n<\n\n${body}\n\n`;

describe.each(Object.keys(relays))("in %s", (form) => {
  const relay = relays[form];

  it("reads Databricks, which logs an attempt only after its answer", () => {
    const says = (atMs, answer, id = 1) =>
      relay(
        atMs,
        "databricks",
        `POST /api/2.1/jobs/create?name=canary a\n> {\n>   "a": "b: tf_rpc=canary"\n> }\n${answer}`,
        inCall(id, "databricks_job"),
      );
    const rows = [
      ...says(
        200,
        '< HTTP/2.0 429 Too Many Requests\n< {\n<   "error_code": "REQUEST_LIMIT_EXCEEDED",\n<   "message": "canary"\n< }',
      ),
      ...says(300, "< HTTP/2.0 200 OK\n", 2),
      ...says(1200, '< Error: Post "https://canary": EOF'),
      ...says(3200, '< HTTP/2.0 200 OK\n< {\n<   "error_code": "canary"\n< }'),
    ];
    expect(attempts("databricks_job", rows, { form })).toEqual([
      "POST /jobs/create, 0 ms, 429, REQUEST_LIMIT_EXCEEDED, throttled",
      "POST /jobs/create, 0 ms, 200",
      "POST /jobs/create, 0 ms, no response, after 1000 ms",
      "POST /jobs/create, 0 ms, 200, after 2000 ms",
    ]);
  });

  it("reads Cloudflare 5, where the provider call pairs a response", () => {
    const says = (atMs, message, id = 1) => relay(atMs, "cloudflare", message, inCall(id, "cloudflare_dns_record"));
    const rows = [
      ...says(200, cloudflareRequest(0)),
      ...says(210, "\nGET /client/v4/accounts/canary/workers/scripts/canary HTTP/1.1\n> accept: */*", 2),
      ...says(250, cloudflareResponse("404 Not Found"), 2),
      ...says(300, cloudflareResponse("429 Too Many Requests")),
      ...says(800, cloudflareRequest(1)),
      ...says(2000, cloudflareRequest(2)),
      ...says(2100, cloudflareResponse("200 OK", "< HTTP/2.0 500 canary")),
    ];
    expect(attempts("cloudflare_dns_record", rows, { form })).toEqual([
      "POST /zones/*/dns_records, 100 ms, 429, throttled",
      "GET /accounts/*/workers/*, 40 ms, 404",
      "POST /zones/*/dns_records, 1200 ms, no response, after 500 ms",
      "POST /zones/*/dns_records, 100 ms, 200",
    ]);
  });

  describe.each([
    ["its standard error", undefined],
    ["hclog", {}],
  ])("azapi, through %s", (_, members) => {
    const url =
      "https://management.azure.com/subscriptions/canary/resourceGroups/canary/providers/Microsoft.App/jobs/canary?api-version=1";
    const says = (atMs, message) => relay(atMs, "azapi", `[DEBUG] ${message}`, members);
    const request = `   PUT ${url}\n   Authorization: canary\n`;
    const sent = (atMs) => says(atMs, `Jan  1 00:00:00.000000 Request: ==> OUTGOING REQUEST (Try=1)\n${request}`);
    const answered = (atMs, answer) =>
      says(
        atMs,
        `Jan  1 00:00:00.000000 Response: ==> REQUEST/RESPONSE (Try=1/1s, OpTime=1s) -- RESPONSE RECEIVED\n${request}   ${"-".repeat(80)}\n   ${answer}\n`,
      );
    const live = (atMs, statusCode, body = "canary") =>
      says(
        atMs,
        `Live traffic: ${JSON.stringify({ request: { method: "PUT", url, body: '{"code":"canary"}' }, response: { statusCode, body } })}`,
      );
    const refusal = '{"error":{"code":"TooManyRequests","message":"canary"}}';

    it("counts once what the SDK and the provider both log", () => {
      const rows = [
        ...[
          ...sent(200),
          ...answered(300, "RESPONSE Status: 429 Too Many Requests\n   Retry-After: 1"),
          ...live(301, 429, refusal),
        ],
        ...[...sent(1300), ...answered(1350, "ERROR:\ncanary: EOF"), ...live(1351, 0)],
        ...[...sent(2000), ...answered(2200, "RESPONSE Status: 201 Created"), ...live(2201, 201)],
      ];
      expect(attempts("azapi_resource", rows, { form })).toEqual([
        "PUT Microsoft.App/jobs, 100 ms, 429, TooManyRequests, throttled",
        "PUT Microsoft.App/jobs, 50 ms, no response, after 1000 ms",
        "PUT Microsoft.App/jobs, 200 ms, 201, after 650 ms",
      ]);
    });

    it("makes do with the provider's line alone", () => {
      expect(attempts("azapi_resource", [...live(300, 429, refusal), ...live(1300, 200)], { form })).toEqual([
        "PUT Microsoft.App/jobs, 0 ms, 429, TooManyRequests, throttled",
        "PUT Microsoft.App/jobs, 0 ms, 200, after 1000 ms",
      ]);
    });
  });
});

describe.each(Object.keys(relays))("a provider that is known by its form alone, in %s", (form) => {
  const says = (atMs, message, members) => relays[form](atMs, "x", message, members);
  const calls = (...rows) => attempts("x_a", rows.flat(), { form });
  const [slow, quick] = ["https://a.test/v1/volumes/canary", "https://a.test/v1/servers?name=canary"];
  const BOTH = ["GET /volumes/*, 700 ms, 200", "GET /servers, 50 ms, 404"];

  describe.each([
    ["its standard error", undefined],
    ["hclog", {}],
  ])("through %s", (_, members) => {
    const dumped = (atMs, heading, start) =>
      says(atMs, `[DEBUG] ${heading}${start}\nAuthorization: canary\n\ncanary`, members);

    it.each([
      ["an id", (what, n) => `[${uuid(n)}] X ${what}:\n`],
      ["a number", (what, n) => `X ${what} #${n}\n---\n`],
      ["a URL", (what, n) => `X: ${what} "GET ${[slow, quick][n - 1]}" details:\n`],
      ["an id on the same line", (what, n) => `${what} id=a${n}: `],
    ])("pairs dumps by %s", (_, heading) => {
      const sent = (atMs, n, url) => dumped(atMs, heading("Request", n), `GET ${url} HTTP/1.1`);
      const answered = (atMs, n, status) => dumped(atMs, heading("Response", n), `HTTP/1.1 ${status} X`);
      expect(calls(sent(200, 1, slow), sent(250, 2, quick), answered(300, 2, 404), answered(900, 1, 200))).toEqual(
        BOTH,
      );
    });

    it("reads dumps that nothing heads, and no status line that answers nothing", () => {
      const bare = (atMs, start) => dumped(atMs, "x\n", start);
      expect(
        calls(bare(200, `GET ${slow} HTTP/1.1`), bare(900, "HTTP/2.0 200 OK"), bare(950, "HTTP/1.1 500 X")),
      ).toEqual([BOTH[0]]);
    });

    it("reads sentences", () => {
      const rows = [
        says(200, `[DEBUG] X Request URL: GET ${slow}`, members),
        says(900, "[DEBUG] X Response Code: 200", members),
        says(1000, `[DEBUG] GET ${quick} 404 Not Found (50ms)`, members),
        says(1100, `[WARN] error reading: GET ${quick}: 404 Not Found`, members),
      ];
      expect(calls(...rows)).toEqual(BOTH);
    });
  });

  it("reads fields under any message, and pairs them by URL", () => {
    const own = (atMs, message, members) => says(atMs, message, { ...inCall(1, "x_a"), ...members });
    const rows = [
      own(200, "Making API request", { method: "GET", url: slow }),
      own(201, "Request body", { method: "GET", url: slow, body: "canary" }),
      own(250, "Making API request", { method: "GET", url: quick }),
      own(300, "Got response", { status_code: 404, url: quick, request_id: "canary" }),
      own(900, "Got response", { status_code: 200, url: slow }),
      own(1000, "HTTP request done", { http_method: "PUT", path: "/v1/servers/7", status: 201, duration: "80ms" }),
      own(1100, "API object is ready", { status: 200 }),
    ];
    expect(calls(...rows)).toEqual([...BOTH, "PUT /servers/*, 80 ms, 201"]);
  });

  it("reads what a provider logs at trace level", () => {
    const traced = (...message) => says(...message).map(([atMs, , text]) => [atMs, "TRACE", text]);
    const own = (atMs, message, members) => traced(atMs, message, { ...inCall(1, "x_a"), ...members });
    expect(
      calls(
        own(150, "Sending request downstream", {}),
        own(200, "Sending request", { method: "GET", url: slow }),
        own(900, "Received API response", { status: 200 }),
        traced(1000, `[TRACE] X: GET ${quick} 404 (50ms)`),
      ),
    ).toEqual(BOTH);
    expect(
      calls(traced(200, `HTTP request:\nGET ${slow} HTTP/1.1\n`, {}), traced(900, "Response:\nHTTP/1.1 200 OK\n", {})),
    ).toEqual([BOTH[0]]);
  });

  it("reads a dump inside a field", () => {
    const dumped = (atMs, what, start) =>
      form === "JSON"
        ? says(atMs, `HTTP ${what}`, { ...inCall(1, "x_a"), dump: `${start}\r\nCookie: canary\r\n\r\ncanary` })
        : [
            plugin(
              atMs,
              "x",
              fields(atMs, `HTTP ${what}: tf_req_id=${uuid(1)}\n  dump=\n  | ${start}\r\n  | Cookie: canary\n  `),
            ),
          ];
    expect(calls(dumped(200, "request", `GET ${slow} HTTP/1.1`), dumped(900, "response", "HTTP/1.1 200 OK"))).toEqual([
      BOTH[0],
    ]);
  });

  it("takes resty's own figure for the time of a call", () => {
    const printed = (atMs, status, took) =>
      says(
        atMs,
        `===\n~~~ REQUEST ~~~\nGET  /v1/volumes/canary  HTTP/1.1\nHOST   : a.test\nHEADERS:\n\tCookie: canary\nBODY   :\ncanary\n---\n~~~ RESPONSE ~~~\nSTATUS       : ${status}\nPROTO        : HTTP/2.0\nRECEIVED AT  : now\nTIME DURATION: ${took}\nHEADERS      :\n\tRetry-After: 1\nBODY         :\ncanary\n===`,
      );
    expect(calls(printed(900, "403 Forbidden", "700.2ms"), printed(3400, "200 OK", "1.5s"))).toEqual([
      "GET /volumes/*, 700 ms, 403, throttled",
      "GET /volumes/*, 1500 ms, 200, after 1000 ms",
    ]);
  });

  it.each(["", "\n"])("reads resty through the plugin's logger, after %j", (start) => {
    const text = `${start}===\n~~~ REQUEST ~~~\nGET  /v1/volumes/canary  HTTP/1.1\nHOST   : a.test\nBODY   :\nSTATUS : 500\n---\n~~~ RESPONSE ~~~\nSTATUS       : 403 Forbidden\nTIME DURATION: 700.2ms\nHEADERS      :\n\tRetry-After: 1\nBODY         :\nSTATUS : 200 canary\n===\n`;
    expect(calls(says(900, text, inCall(1, "x_a")))).toEqual(["GET /volumes/*, 700 ms, 403, throttled"]);
  });

  it("keeps answers in step after a request that was lost, or logged twice", () => {
    const rows = [
      [200, `GET ${slow}`],
      [201, `Sending GET request to ${slow}`],
      [900, "Response code: 200"],
      [1000, `PUT ${slow}`],
      [1300, `GET ${quick}`],
      [1350, "Response code: 404"],
    ];
    expect(calls(...rows.map(([atMs, text]) => says(atMs, `[DEBUG] ${text}`)))).toEqual([
      BOTH[0],
      "PUT /volumes/*, 300 ms",
      BOTH[1],
    ]);
  });

  it("waits for the answer that follows 100 Continue", () => {
    const answered = (atMs, status) => says(atMs, `[DEBUG] Response:\nHTTP/1.1 ${status}\n`);
    const sent = says(200, `[DEBUG] Request:\nGET ${slow} HTTP/1.1\n`);
    expect(calls(sent, answered(210, "100 Continue"), answered(900, "200 OK"))).toEqual([BOTH[0]]);
  });

  it("makes no span of the settings of a health check", () => {
    const settings = { method: "GET", url: slow, status_code: 200 };
    expect(
      calls(says(200, "Creating HTTP monitor", settings), says(300, `[DEBUG] Adding check GET ${slow} 200`)),
    ).toEqual([]);
  });

  it("makes no span of a request whose provider logs no answers", () => {
    expect(calls(says(200, `[DEBUG] GET ${slow}`), says(300, `[DEBUG] GET ${quick}`))).toEqual([]);
  });

  const told = (...rows) => calls(...rows.map(([atMs, text]) => says(atMs, text)));
  const CHECK = "GET /health HTTP/1.1\nCookie: canary\n";

  it.each([
    `Creating monitor:\n${CHECK}`,
    `send: ${CHECK}`,
    `Request body:\n${CHECK}`,
    "it sends GET /health HTTP/1.1\\r",
  ])("makes no call of the request line in %j, and goes on reading sentences", (text) => {
    const exchange = (atMs) => [
      [atMs, `[DEBUG] ${text}`],
      [atMs + 50, `[DEBUG] Request URL: GET ${slow}`],
      [atMs + 750, "[DEBUG] Response Code: 200"],
    ];
    expect(told(...exchange(200), ...exchange(1000))).toEqual([BOTH[0], BOTH[0]]);
  });

  it("makes no call of a request line in the body of a dump", () => {
    const sent = [200, `[DEBUG] Request:\nGET ${slow} HTTP/1.1\n\n${CHECK}`];
    expect(told(sent, [900, `[DEBUG] Response:\nHTTP/1.1 200 OK\n\n${CHECK}`])).toEqual([BOTH[0]]);
  });

  it("counts once an answer that is logged twice with its URL", () => {
    const rows = [
      [200, `[DEBUG] GET ${slow}`],
      [900, `[DEBUG] GET ${slow} 200 OK`],
      [930, `[DEBUG] GET ${slow} returned 200`],
      [2000, `[DEBUG] GET ${quick} 404 (50ms)`],
      [2001, `[DEBUG] GET ${quick} returned 404`],
      [2002, `[DEBUG] GET ${quick} 404 (40ms)`],
    ];
    expect(told(...rows)).toEqual([...BOTH, "GET /servers, 40 ms, 404"]);
  });

  describe("go-retryablehttp", () => {
    const sentences = [
      `[DEBUG] GET ${slow}`,
      `[DEBUG] GET ${slow} (status: 503): retrying in 2s (3 left)`,
      `[ERR] GET ${slow} request failed: canary: EOF`,
      `[DEBUG] GET ${slow}: retrying in 4s (2 left)`,
    ];
    const withFields = [
      `[DEBUG] performing request: method=GET url=${slow}`,
      `[DEBUG] retrying request: request="GET ${slow} (status: 503)" timeout=2s remaining=3`,
      `[ERROR] request failed: error="canary: EOF" method=GET url=${slow}`,
      `[DEBUG] retrying request: request="GET ${slow}" timeout=4s remaining=2`,
    ];
    const TIMES = [200, 300, 2350, 2350];
    const FAILED = ["GET /volumes/*, 100 ms, 503", "GET /volumes/*, 50 ms, no response, after 2000 ms"];
    const dump = (atMs) => [atMs, `[DEBUG] Request:\nGET ${slow} HTTP/1.1\n`];
    const answer = (atMs, status) => [atMs, `[DEBUG] Response:\nHTTP/1.1 ${status}\n`];

    describe.each([
      ["sentences", sentences],
      ["fields", withFields],
    ])("in %s", (_, lines) => {
      const [begun, refused, lost, retried] = lines.map((line, at) => [TIMES[at], line]);

      it("gives the attempts of a call that was retried, and no length to the last", () => {
        expect(told([150, lines[0]], begun, refused, lost, retried)).toEqual([
          ...FAILED,
          "GET /volumes/*, 0 ms, after 4000 ms",
        ]);
      });

      it.each([
        ["around its loop", [dump(200), begun, refused, lost, retried]],
        ["inside its loop", [begun, dump(200), answer(300, 503), refused, dump(2300), lost, retried, dump(6350)]],
      ])("counts each attempt once with dumps %s", (_, rows) => {
        expect(told(...rows, answer(6400, 200))).toEqual([...FAILED, "GET /volumes/*, 50 ms, 200, after 4000 ms"]);
      });
    });

    const own = (atMs, message, members) => says(atMs, message, { ...inCall(1, "x_a"), ...members });
    const performing = (atMs, url) => own(atMs, "performing request", { method: "GET", url });

    it("is read through the plugin's logger", () => {
      const request = (text) => (form === "JSON" ? text : `"${text}"`);
      const rows = [
        performing(200, slow),
        own(300, "retrying request", { request: request(`GET ${slow} (status: 503)`), timeout: "2e+09" }),
        own(2350, "request failed", { error: "canary", method: "GET", url: slow }),
        own(2350, "retrying request", { request: request(`GET ${slow}`), timeout: "4e+09" }),
        performing(7000, quick),
      ];
      expect(calls(...rows).slice(0, 3)).toEqual([...FAILED, "GET /volumes/*, 0 ms, after 4000 ms"]);
    });

    it("counts once a call that the SDK's transport logs too", () => {
      const id = { tf_http_trans_id: uuid(7) };
      const exchange = (atMs) => [
        ...performing(atMs, slow),
        ...own(atMs, "Sending HTTP Request", { ...id, tf_http_req_method: "GET", tf_http_req_uri: slow }),
        ...own(atMs + 700, "Received HTTP Response", { ...id, tf_http_res_status_code: 200 }),
      ];
      expect(calls(exchange(200), exchange(1000))).toEqual([BOTH[0], BOTH[0]]);
    });

    it.each([
      ["http://127.0.0.1:80/api/dcim/devices/7", "GET /*/devices/*"],
      ["https://a.test/users/canary", "GET /users/*"],
      ["https://a.test/canary/7", "GET a.test"],
    ])("names the call of %s as %s", (url, name) => {
      expect(calls(performing(200, url)).map((call) => call.split(",")[0])).toEqual([name]);
    });
  });

  it("counts once what is both told and dumped", () => {
    const exchange = (atMs) => [
      ...says(atMs, `[DEBUG] GET ${slow}`),
      ...says(atMs, `[DEBUG] X Request:\nGET ${slow} HTTP/1.1\n`),
      ...says(atMs + 700, "[DEBUG] X Response:\nHTTP/1.1 200 OK\n"),
      ...says(atMs + 700, "[DEBUG] Response status: 200"),
    ];
    expect(calls(exchange(200), exchange(1000))).toEqual([BOTH[0], BOTH[0]]);
  });
});

it.each([
  ["page=2&_=#", []],
  ["_=7&page=2#", ["page", "page"]],
  ["page=2&cursor=a#", ["page", "page"]],
])("takes %s for pages only if the page changes", (query, repeats) => {
  const rows = [1, 2, 3].map((n) =>
    plugin(n * 200, "x", `[DEBUG] GET https://a.test/servers?${query.replace("#", n)} 200 (5ms)`),
  );
  const spans = ofType(trace(log([...opening(), ...walk(0), ...begin(100, "x_a.one"), ...rows])), "http");
  expect(spans).toHaveLength(3);
  expect(spans.flatMap((span) => attribute(span, "request.repeats") ?? [])).toEqual(repeats);
});

const transport = (provider) => ({
  sent: (atMs, id) =>
    relays.text(atMs, provider, "Sending HTTP Request", {
      ...inCall(1, `${provider}_a`),
      tf_http_trans_id: uuid(id),
      tf_http_req_method: "GET",
      tf_http_req_uri: "/canary",
    }),
  answered: (atMs, id, status, more = {}) =>
    relays.text(atMs, provider, "Received HTTP Response", {
      tf_http_trans_id: uuid(id),
      tf_http_res_status_code: status,
      ...more,
    }),
});

describe("a rate limit", () => {
  const { sent, answered } = transport("github");

  it.each([
    [{ "X-Ratelimit-Remaining": 0 }, true],
    [{ "Retry-After": 60 }, true],
    [{ tf_http_res_body: '"You have exceeded a secondary rate limit"' }, true],
    [{ "X-Ratelimit-Remaining": 10 }, false],
  ])("is told from another 403 by %j", (more, throttled) => {
    expect(attempts("github_a", [...sent(200, 7), ...answered(300, 7, 403, more)])).toEqual([
      `GET /*, 100 ms, 403${throttled ? ", throttled" : ""}`,
    ]);
  });

  it("can last most of an hour, inside one logged exchange", () => {
    const sleep = plugin(
      300,
      "github",
      "[WARN] Rate limit 5000 reached, sleeping for 50m0.5s (until then) before retrying",
    );
    const rows = [...sent(200, 7), sleep, ...answered(3_000_900, 7, 200)];
    expect(attempts("github_a", rows, { ending: done(3_001_000, "github_a.one") })).toEqual([
      "GET /*, 100 ms, throttled, throttled",
      "GET /*, 100 ms, 200, after 3000500 ms",
    ]);
  });
});

describe("a request with no response", () => {
  const { sent, answered } = transport("x");
  const dumped = (atMs) => relays.text(atMs, "x", "X API Request Details:\nGET /canary HTTP/1.1\n");
  const retry = (atMs, tail) => plugin(atMs, "azurerm", `[DEBUG] GET https://a/canary${tail}: retrying in 2s (3 left)`);
  const azure = relays.text(200, "azurerm", "AzureRM Request: \nGET /canary HTTP/1.1\n");

  it("is unfinished if the log stops while it may be in flight", () => {
    expect(attempts("x_a", dumped(200), { ending: [[700, "DEBUG", "no news"], ...begin(700, "y_a.two")] })).toEqual([
      "GET /*, 500 ms, unfinished",
    ]);
  });

  it("ends with its resource, though the log stops later", () => {
    const ending = [...done(700, "x_a.one"), ...begin(5000, "y_a.two")];
    expect(attempts("x_a", dumped(200), { ending })).toEqual(["GET /*, 500 ms"]);
  });

  it("takes an answer that is relayed after its plan has failed", () => {
    const ending = [
      ...failed(700, "x_a.one", "denied"),
      [701, "INFO", "backend/local: plan operation completed"],
      ...relays.text(702, "x", "X API Response Details:\nHTTP/1.1 403 Forbidden\n"),
    ];
    expect(attempts("x_a", dumped(200), { ending })).toEqual(["GET /*, 502 ms, 403"]);
  });

  it("ends with its provider call", () => {
    expect(attempts("x_a", [...call(150, 900, 1, "x_a"), ...sent(200, 7)])).toEqual(["GET /*, 700 ms"]);
  });

  it("ends when it was sent again, unless it is answered after all", () => {
    const rows = [...sent(200, 7), ...sent(1200, 8), ...answered(1300, 8, 200)];
    expect(attempts("x_a", rows, { ending: [] })).toEqual(["GET /*, 1000 ms, no response", "GET /*, 100 ms, 200"]);
    expect(attempts("x_a", [...rows, ...answered(1400, 7, 200)])).toEqual([
      "GET /*, 1200 ms, 200",
      "GET /*, 100 ms, 200",
    ]);
  });

  it("is retried by azurerm after a line that it failed", () => {
    const failure = plugin(300, "azurerm", "[ERR] GET https://a/canary request failed: EOF");
    const answer = relays.text(2400, "azurerm", "AzureRM Response for https://a/canary: \nHTTP/1.1 200 OK\n");
    expect(attempts("azurerm_a", [...azure, failure, retry(300, ""), ...answer])).toEqual([
      "GET /*, 100 ms, no response",
      "GET /*, 100 ms, 200, after 2000 ms",
    ]);
  });

  it("is not made up when the log stops in the pause before it", () => {
    expect(attempts("azurerm_a", [...azure, retry(300, " (status: 429)")], { ending: [] })).toEqual([
      "GET /*, 100 ms, 429, throttled",
    ]);
  });
});

describe("a line over 64 KiB", () => {
  const { sent } = transport("x");

  it("is read wherever a piece ends", () => {
    for (let shorter = 0; shorter < 260; shorter++) {
      const body = `{"code":"Throttling","a":"${"canary".repeat(11_000).slice(0, PIECE - 40 - shorter)}"}`;
      const members = {
        tf_http_res_body: body,
        tf_http_res_status_code: 400,
        tf_http_trans_id: uuid(7),
        z: "canary".repeat(40),
      };
      const rows = [...sent(200, 7), ...inPieces(300, "x", "Received HTTP Response", members)];
      expect(attempts("x_a", rows), `${shorter} shorter`).toEqual(["GET /*, 100 ms, 400, Throttling, throttled"]);
    }
  });

  it("is read where the message is what is long, with other lines between the pieces", () => {
    const long = "canary".repeat(30_000);
    const [first, ...rest] = inPieces(300, "cloudflare", cloudflareResponse("200 OK", long), inCall(1, "cloudflare_a"));
    const rows = [
      ...inPieces(200, "cloudflare", cloudflareRequest(0, long), inCall(1, "cloudflare_a")),
      ...[first, plugin(320, "cloudflare", "[DEBUG] another process"), plugin(320, "other", "}"), ...rest],
    ];
    expect(attempts("cloudflare_a", rows)).toEqual(["POST /zones/*/dns_records, 100 ms, 200"]);
  });

  it("is read where it holds a dump", () => {
    const dump = (atMs, what, start) =>
      inPieces(atMs, "x", `[DEBUG] X API ${what} Details:\n${start}\r\n\r\n${"canary".repeat(12_000)}`, {});
    const rows = [...dump(200, "Request", "GET /canary HTTP/1.1"), ...dump(300, "Response", "HTTP/2.0 200 OK")];
    expect(attempts("x_a", rows)).toEqual(["GET /*, 100 ms, 200"]);
  });
});
