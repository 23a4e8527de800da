// What findings make of API calls that repeat, or that were open when the log ended.
import { expect, it } from "vitest";
import { begin, done, fields, log, opening, plugin, uuid, walk } from "../../../test/support/traces.ts";
import { runsIn } from "../../analysis/test/recorded.ts";
import { analyse } from "../src/report/analyse.ts";

async function textOf(...rows) {
  const [run] = await runsIn(Buffer.from(log(...rows)));
  const [{ title, details }] = analyse(run, 1).report.findings;
  return [title, ...details].join(" ");
}

const asks = (atMs, path) => plugin(atMs, "x", `[DEBUG] Request:\nGET ${path} HTTP/1.1\n`);
const gets = (atMs, status) => plugin(atMs, "x", `[DEBUG] Response:\nHTTP/1.1 ${status}\n`);
const tenCalls = (pathOf, status) =>
  Array.from({ length: 10 }, (_, at) => [asks(200 + at * 1000, pathOf(at)), gets(900 + at * 1000, status)]).flat();

it.each([
  [(at) => `/v1/users?page=${at + 1}`, "200 OK", "fetched 10 pages of GET /users"],
  [(at) => `/v1/users?cursor=${at ? `c${at}` : ""}`, "200 OK", "fetched 10 pages of GET /users"],
  [() => "/v1/users?offset=20", "200 OK", "asked for one URL 10 times"],
  [() => "/v1/users/7", "404 Not Found", "each time it was not found (404)"],
  [() => "/v1/users/7", "400 volume is still attached", "10 were answered 400 volume is still attached"],
  [() => "/v1/users/7", "400 bad value hunter2 for user", "10 were answered 400 bad value *** for user"],
  [(at) => `/v1/users/${at}?start=${at + 5}`, "200 OK", "10 calls of GET /users/* took"],
  [(at) => `/v1/users?name=n${at}`, "200 OK", "10 calls of GET /users took"],
  [(at) => `/v1/users?start=${1_700_000_000 + at}`, "200 OK", "10 calls of GET /users took"],
  [(at) => `https://h${at}.test/v1/users`, "200 OK", "10 calls of GET /users took"],
])("tells why a call repeats: %#", async (pathOf, status, said) => {
  const rows = [begin(100, "x_a.one"), tenCalls(pathOf, status), done(10_000, "x_a.one")];
  expect(await textOf(opening(), walk(0), ...rows)).toContain(said);
});

it("counts the calls that were made while another resource used the provider", async () => {
  const pages = tenCalls((at) => `/v1/users?page=${at + 1}`, "200 OK");
  const beside = (other) =>
    textOf(
      opening(),
      walk(0),
      begin(100, "x_a.one"),
      begin(100, other),
      done(8000, other),
      pages,
      done(10_000, "x_a.one"),
    );
  expect(await beside("x_b.two")).toMatch(/fetched 10 pages of GET \/users.* 8 name no resource.*probably/);
  expect(await beside("x_a.two")).not.toMatch(/API calls|pages/);
});

it("quotes no heading of a body as the provider's words", async () => {
  const polls = [1, 2, 3, 4, 5].map((at) => plugin(at * 5000, "x", "[DEBUG] Cloud Response Body: {"));
  expect(await textOf(opening(), walk(0), begin(100, "x_a.one"), polls, done(26_000, "x_a.one"))).not.toContain("said");
});

it("rounds no time up past the length of the run", async () => {
  const rows = [
    [0, "DEBUG", "Starting graph walk: walkApply"],
    [10, "DEBUG", "x_a.one: applying the planned Create change"],
    asks(200, "/v1/users/7"),
    gets(257_000, "200 OK"),
    [257_010, "DEBUG", "provider: plugin exited"],
  ];
  expect(await textOf(opening().slice(0, 2), rows)).toContain("about 4m 17s");
});

it.each([
  [200, true],
  [503, false],
])("advises skipping STS only if it answered: %i", async (status, isAdvised) => {
  const call = `tf_req_id=${uuid(1)} tf_rpc=ConfigureProvider rpc.service=STS rpc.method=GetCallerIdentity`;
  const says = (atMs, text) => plugin(atMs, "aws", fields(atMs, `${text} ${call}`));
  const rows = [
    [0, "DEBUG", "Starting graph walk: walkPlan"],
    [20, "DEBUG", "provider: starting plugin: path=terraform-provider-aws"],
    [30, "DEBUG", "provider: using plugin: version=5"],
    says(200, "HTTP Request Sent: http.method=POST http.url=https://sts.amazonaws.com/"),
    says(9000, `HTTP Response Received: http.status_code=${status}`),
    [9100, "DEBUG", "provider: plugin process exited: path=terraform-provider-aws"],
    [9200, "INFO", "backend/local: plan operation completed"],
  ];
  const [run] = await runsIn(Buffer.from(log(opening('"plan"').slice(0, 2), rows)));
  const found = analyse(run, 1).report.findings.find(({ rule }) => rule === "provider_init");
  expect(found.advice?.id === "skip_credentials_validation").toBe(isAdvised);
});

const siblings = [opening(), walk(0), begin(100, "x_a.one"), begin(100, "x_a.two")];
const later = [[60_000, "TRACE", 'dag/walk: vertex "root" is waiting for "x_a.one"']];

it("uses the refusals of calls that may be either of two resources'", async () => {
  expect(
    await textOf(
      ...siblings,
      tenCalls(() => "/v1/users/7", "503 X"),
    ),
  ).toMatch(/still .*x_a\.one.*GET \/users\/\* was answered 503 on 10 attempts.*does not say which/);
});

it("uses their calls that never returned", async () => {
  const rows = [asks(200, "/v1/users/7"), asks(300, "/v1/users/8")];
  expect(await textOf(...siblings, rows, later)).toContain("2 calls of GET /users/* never returned");
});

it("names the provider whose configuring was being refused, in a debug log that ends during a pause", async () => {
  const call = `tf_req_id=${uuid(1)} tf_rpc=ConfigureProvider`;
  const attempt = (_, at) => [
    plugin(
      200 + at * 5000,
      "x",
      fields(200 + at * 5000, `API request: method=GET url=https://a.test/v1/token ${call}`),
    ),
    plugin(300 + at * 5000, "x", fields(300 + at * 5000, `API response: status=502 ${call}`)),
  ];
  const launch = [
    [0, "DEBUG", "Starting graph walk: walkPlan"],
    [20, "DEBUG", "provider: starting plugin: path=terraform-provider-x"],
    [30, "DEBUG", "provider: using plugin: version=5"],
  ];
  expect(await textOf(opening('"plan"').slice(0, 2), launch, Array.from({ length: 5 }, attempt).flat())).toMatch(
    /still starting the x provider .*GET \/token was answered 502/,
  );
});

it.each([2, 4])("gives no time to %i calls whose ends are not logged", async (count) => {
  const asked = (at) => `performing request: method=GET url=https://a.test/v1/users/${at}`;
  const calls = Array.from({ length: count }, (_, at) => {
    const atMs = 200 + at * 3000;
    return plugin(atMs, "x", fields(atMs, `${asked(at)} tf_req_id=${uuid(1)} tf_rpc=Configure`));
  });
  const start = [
    [10, "DEBUG", "Starting graph walk: walkApply"],
    [11, "DEBUG", "provider: starting plugin: path=terraform-provider-x_v1.0.0"],
    [12, "DEBUG", "provider: using plugin: version=5"],
  ];
  const change = [
    [100, "DEBUG", "x_a.one: applying the planned Create change"],
    ...calls,
    [10_000, "DEBUG", "State storage *statemgr.Filesystem declined to persist a state snapshot"],
    [10_001, "INFO", "provider: plugin process exited: plugin=terraform-provider-x_v1.0.0 id=7"],
  ];
  const text = await textOf(opening().slice(0, 2), start, change);
  expect(text).toContain("x_a.one");
  expect(text).not.toMatch(/\b0ms/);
});

const absent = (atMs) => [asks(atMs, "/v1/users/7"), gets(atMs + 5, "500 no such resource")];
const rulesOf = async (...rows) =>
  analyse((await runsIn(Buffer.from(log(opening(), ...rows))))[0], 1).report.findings.map(({ rule }) => rule);

it("takes a call for a retry only if its caller was waiting to make it", async () => {
  const during = (between, againMs) =>
    rulesOf(walk(0), begin(50, "x_a.one"), absent(100), between, absent(againMs), done(againMs + 100, "x_a.one"));
  const otherWork = tenCalls(() => "/v1/tasks/7", "200 OK");
  expect(await during([], 11_000)).toContain("retries");
  expect(await during(otherWork, 11_000)).not.toContain("retries");
});

it("takes no call for the first retry of one that failed minutes before", async () => {
  const two = (make, atMs) => ["x_a.one", "x_a.two"].flatMap((address) => make(atMs, address));
  const after = (ms) => rulesOf(walk(0), two(begin, 50), absent(100), absent(ms), two(done, ms + 100));
  expect(await after(30_000)).toContain("retries");
  expect(await after(240_000)).not.toContain("retries");
});
