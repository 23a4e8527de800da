// What has to be worked out at debug and info level.
import { expect, it } from "vitest";
import {
  attribute,
  fields,
  log,
  ms,
  ofType,
  opening,
  plugin,
  resource,
  trace,
  uuid,
} from "../../../test/support/traces.ts";

const applying = [...opening().slice(0, 2), [10, "INFO", "backend/local: apply calling Apply"]];
const start = (atMs, name) => [atMs, "INFO", `Starting apply for loom_mat.${name}`];
const binary = "plugins/terraform-provider-loom_v1.0.0";
const exit = (atMs) => [atMs, "INFO", `provider: plugin process exited: plugin=${binary} id=7`];
const ends = (spans, ...names) =>
  names
    .map((name) => resource(spans, `loom_mat.${name}`))
    .map((span) => [Math.round(ms(span) / 1000), attribute(span, "one_of")?.length]);

it("ends each change of a chain when the next starts, at info level", () => {
  const spans = trace(log(applying, [start(100, "a"), start(20_100, "b"), start(25_100, "c"), exit(65_100)]));
  expect(ends(spans, "a", "b", "c")).toEqual([
    [20, undefined],
    [5, undefined],
    [40, undefined],
  ]);
});

it("does not say which of two changes a late start waited for", () => {
  const spans = trace(log(applying, [start(100, "a"), start(101, "b"), start(20_100, "c"), exit(65_100)]));
  expect(ends(spans, "a", "b")).toEqual([
    [20, 2],
    [65, 3],
  ]);
});

it("gives a lost request no other's response", () => {
  const dump = (atMs, side, ...lines) =>
    [`[DEBUG] Google API ${side} Details:`, `---[ ${side.toUpperCase()} ]-----`, ...lines, "-".repeat(53)].map((line) =>
      plugin(atMs, "google", line),
    );
  const spans = trace(
    log(
      applying,
      [[20, "DEBUG", "Starting graph walk: walkApply"]],
      ["a", "b"].map((name) => [30, "INFO", `Starting apply for google_topic.${name}`]),
      dump(100, "Request", "POST /v1/a HTTP/1.1", "Host: lost.example.test"),
      dump(110, "Request", "POST /v1/b HTTP/1.1", "Host: kept.example.test"),
      [[200, "ERROR", 'vertex "google_topic.a" error: Post "https://lost.example.test/v1/a": EOF']],
      dump(3000, "Response", "HTTP/2.0 200 OK"),
    ),
  );
  expect(
    ofType(spans, "http").map(({ attributes }) => [
      attributes["server.address"],
      attributes["http.response.status_code"],
    ]),
  ).toEqual([
    ["lost.example.test", undefined],
    ["kept.example.test", 200],
  ]);
});

const TOLERATED =
  '[WARN] Provider "registry.terraform.io/example/loom" produced an unexpected new value for loom_mat.a, but we are tolerating it';

it.each([
  ["had no line", []],
  [
    "seemed to be over",
    [
      "00 [DEBUG] Starting graph walk: walkApply",
      "00 [DEBUG] loom_mat.a: applying the planned Create change",
      `01 ${TOLERATED}`,
    ],
  ],
])("fails a resource of 0.13 that %s when its provisioner failed", (_, before) => {
  const lines = [
    "00 [INFO] Terraform version: 0.13.7",
    '00 [INFO] CLI args: []string{"terraform", "apply"}',
    "00 [INFO] backend/local: apply calling Apply",
    ...before,
    '50 [WARN] Errors while provisioning loom_mat.a with "local-exec", so aborting',
    "50 [ERROR] eval: *terraform.EvalSequence, err: exit status 1",
  ];
  const spans = trace(lines.map((line) => `2026/03/09 08:15:${line}\n`).join(""));
  expect(
    ofType(spans, "vertex")
      .filter((span) => attribute(span, "outcome") === "error")
      .map(({ name }) => name),
  ).toEqual(["loom_mat.a"]);
});

it.each([
  ["alias at work", 300, 1000, "", ".east"],
  ["alias still being configured", 30_000, 31_000, "", ".east"],
  ["block in a module", 300, 1000, "module.shop.", ""],
])(
  "times the configuring of a provider that keeps its logger, with a second %s",
  (_, startMs, mostMs, module, second) => {
    const needs = (name, alias, within = "") =>
      `ProviderTransformer: "loom_mat.${name}" (*terraform.NodeApplyableResourceInstance) needs ${within}provider["example.test/a/loom"]${alias}`;
    const launch = (atMs) => [
      [atMs, "INFO", "provider: configuring client automatic mTLS"],
      [atMs, "DEBUG", `provider: starting plugin: path=${binary} args=["${binary}"]`],
      [atMs + 10, "DEBUG", "provider: using plugin: version=5"],
    ];
    const call = (atMs, id) =>
      ["Sending HTTP Request: tf_http_req_method=GET", "Received HTTP Response: tf_http_res_status_code=200"].map(
        (text, at) =>
          plugin(
            atMs + at,
            "loom",
            fields(atMs + at, `${text} tf_http_trans_id=${uuid(atMs)} tf_req_id=${uuid(id)} tf_rpc=Configure`),
          ),
      );
    const spans = trace(
      log(
        applying,
        [
          [11, "DEBUG", needs("a", "")],
          [11, "DEBUG", needs("b", second, module)],
          [20, "DEBUG", "Starting graph walk: walkApply"],
        ],
        launch(50),
        launch(100),
        call(150, 1),
        call(startMs - 100, 2),
        [start(250, "a"), start(startMs, "b")],
        call(40_000, 2),
        [exit(40_100), exit(40_101)],
      ),
    );
    const longestMs = Math.max(...ofType(spans, "provider_init").map(ms));
    expect(longestMs).toBeGreaterThan(startMs - 250);
    expect(longestMs).toBeLessThan(mostMs);
  },
);

const other = (atMs) => [
  atMs,
  "INFO",
  `provider: plugin process exited: plugin=${binary.replace("loom", "kiln")} id=8`,
];
const fails = (atMs, name) => [atMs, "ERROR", `vertex "loom_mat.${name}" error: local-exec provisioner error`];

it("does not give a change with no end the time of one that failed", () => {
  const spans = trace(log(applying, [start(100, "a"), start(101, "b"), fails(40_100, "a"), exit(40_110)]));
  expect(ends(spans, "a", "b")).toEqual([
    [40, undefined],
    [0, undefined],
  ]);
});

it("gives a change the time until its provider's exit, if another failed long before", () => {
  const spans = trace(log(applying, [start(100, "a"), start(101, "b"), fails(10_100, "a"), exit(40_110)]));
  expect(ends(spans, "b")).toEqual([[40, undefined]]);
});

it("does not give a change the time for which its provider was kept for a later one", () => {
  const slow = [102, "INFO", "Starting apply for kiln_pot.slow"];
  const spans = trace(log(applying, [start(100, "a"), slow, other(40_100), start(40_105, "after"), exit(40_110)]));
  expect(ends(spans, "a")).toEqual([[0, undefined]]);
  expect(Math.round(ms(resource(spans, "kiln_pot.slow")) / 1000)).toBe(40);
});

it("does not say that a replacement's second half waited for its first, while another change was open", () => {
  const spans = trace(log(applying, [start(100, "a"), start(110, "b"), start(30_100, "a"), exit(35_100)]));
  const [first] = ofType(spans, "vertex").filter((span) => attribute(span, "address") === "loom_mat.a");
  expect(attribute(first, "one_of")).toEqual(["loom_mat.a", "loom_mat.b"]);
});

const OLD_APPLY = [
  "2026/03/09 08:15:00 [INFO] Terraform version: 0.13.7",
  '2026/03/09 08:15:00 [INFO] CLI args: []string{"terraform", "apply", "-auto-approve"}',
  "2026/03/09 08:15:00 [INFO] backend/local: starting Apply operation",
  '{"@level":"debug","@message":"plugin address","@timestamp":"2026-03-09T08:15:00.100000Z","network":"unix"}',
  "2026/03/09 08:15:01 [INFO] terraform: building graph: GraphTypeApply",
  "2026-03-09T08:15:01.100Z [INFO]  plugin: configuring client automatic mTLS",
  "remote-exec-provisioner (internal) 2026/03/09 08:15:02 [DEBUG] Connecting to 127.0.0.1:22 for SSH",
  "remote-exec-provisioner (internal) 2026/03/09 08:15:41 [INFO] sleeping for 8s",
];

it("takes no line of a provisioner of 0.13 for a sign of debug level, and gives its time to the apply", () => {
  const spans = trace(`${OLD_APPLY.join("\n")}\n`);
  expect(ofType(spans, "run")[0].attributes).toMatchObject({
    "terraform.log.level": "info",
    "terraform.result": "unknown",
  });
  expect(ofType(spans, "walk").map((span) => Math.round(ms(span) / 1000))).toEqual([40]);
});

it("times a provisioner that fails from the line that seemed to end its resource", () => {
  const spans = trace(
    log(applying, [
      start(100, "a"),
      [2100, "WARN", TOLERATED.slice(7)],
      [30_000, "WARN", "retryable error: dial tcp 127.0.0.1:22: connect: connection refused"],
      fails(62_100, "a"),
    ]),
  );
  expect(ends(spans, "a")).toEqual([[60, undefined]]);
});

it("counts the unpacking of a provider, after its signature is checked, as its install", () => {
  const get = (atMs, path) => [atMs, "DEBUG", `GET https://registry.example.test/${path}`];
  const spans = trace(
    log(opening('"init"').slice(0, 2), [
      get(100, "terraform-provider-loom_1.0.0_SHA256SUMS.sig"),
      [3100, "DEBUG", "Provider signed by 0123456789ABCDEF Loom"],
      get(8100, "v1/providers/example/kiln/versions"),
    ]),
  );
  const install = spans.find((span) => attribute(span, "step") === "provider_install");
  expect([install, ofType(spans, "http")[0]].map(ms)).toEqual([8000, 3000]);
});

it("reads a provider's panic whose opening was relayed in capitals", () => {
  const spans = trace(
    log(applying, [start(100, "a"), plugin(200, "loom", "PANIC: runtime error: index out of range")]),
  );
  expect(ofType(spans, "run")[0].error).toContain("index out of range");
});

const launchOf = (atMs, provider) => [
  [atMs, "INFO", "provider: configuring client automatic mTLS"],
  [atMs, "DEBUG", `provider: starting plugin: path=${binary.replace("loom", provider)}`],
  [atMs + 10, "DEBUG", "provider: using plugin: version=5"],
];
const planning = [...opening('"plan"').slice(0, 2), [20, "DEBUG", "Starting graph walk: walkPlan"]];
const expands = (atMs, address) => [atMs, "DEBUG", `ReferenceTransformer: "${address}" references: []`];
const startsOf = (...lines) =>
  ofType(trace(log(...lines)), "provider_init").map((span) => [span.name, Math.round(ms(span) / 1000)]);

it("gives a silence before a provider's first resource to its start", () => {
  const quick = [...launchOf(60, "kiln"), expands(100, "kiln_pot.a"), other(200)];
  expect(startsOf(planning, launchOf(30, "loom"), quick, [expands(30_000, "loom_mat.a"), exit(50_000)])).toEqual([
    ["init loom", 30],
    ["init kiln", 0],
  ]);
});

it.each([
  ["another provider's resource", [...launchOf(60, "kiln"), expands(100, "kiln_pot.a"), other(30_005)]],
  ["another state", [expands(100, "data.terraform_remote_state.a")]],
  ["its own resource", [expands(100, "loom_mat.first")]],
])("does not give it a silence in which %s was being read", (_, work) => {
  const [start] = startsOf(planning, launchOf(30, "loom"), work, [expands(30_000, "loom_mat.a"), exit(30_100)]);
  expect(start).toEqual(["init loom", 0]);
});

it("does not say which of two providers a log ends in the start of", () => {
  const later = [plugin(30_000, "loom", "[DEBUG] still here")];
  expect(startsOf(planning, launchOf(30, "loom"), later)).toEqual([["init loom", 30]]);
  expect(startsOf(planning, launchOf(30, "loom"), launchOf(60, "kiln"), later).map(([, s]) => s)).toEqual([0, 0]);
});

it("times the configuring of a provider with for_each that keeps its logger", () => {
  const needs = 'ProviderTransformer: "loom_mat.a (expand)" (*tofu.T) needs provider["example.test/a/loom"].each';
  const request = (atMs) =>
    plugin(
      atMs,
      "loom",
      fields(atMs, `performing request: method=GET url=https://a.test/ tf_req_id=${uuid(1)} tf_rpc=Configure`),
    );
  const work = [request(200), expands(300, "loom_mat.a[0]"), request(310), request(40_000), exit(40_100), exit(40_101)];
  const starts = startsOf(planning, [[10, "DEBUG", needs]], launchOf(30, "loom"), launchOf(60, "loom"), work);
  expect(starts.map(([, seconds]) => seconds)).toEqual([0, 0]);
});

it("ends the loading of a schema at the next launch, where info level logs no exit", () => {
  const launch = (atMs) => [
    [atMs, "INFO", "provider: configuring client automatic mTLS"],
    plugin(atMs + 100, "loom", fields(atMs + 100, "configuring server automatic mTLS:"), "INFO"),
  ];
  const starts = startsOf(opening('"plan"').slice(0, 2), launch(10), launch(4000), launch(9000));
  expect(starts.map(([, seconds]) => seconds)).toEqual([4, 0, 0]);
});

it("does not offer a change that had only just begun as the one that took a minute", () => {
  const starts = [start(100, "a"), start(101, "b"), start(60_000, "c")];
  const spans = trace(log(applying, [...starts, exit(61_000)]));
  expect(attribute(resource(spans, "loom_mat.b"), "one_of")).toEqual(["loom_mat.a", "loom_mat.b"]);
});

it("does not give a quick change the second save of a slow one, which waited for an upload", () => {
  const saved = (atMs) => [atMs, "DEBUG", "State storage *remote.State declined to persist a state snapshot"];
  const change = (atMs, address) => [atMs, "DEBUG", `${address}: applying the planned Delete change`];
  const over = 'Provider "loom" produced an unexpected new value for loom_mat.a, but we are tolerating it';
  const spans = trace(
    log(applying, [
      [20, "DEBUG", "Starting graph walk: walkApply"],
      ...["a", "b"].map((name) => change(100, `terraform_data.${name}`)),
      ...[101, 101, 101, 101].map(saved),
      change(400, "loom_mat.a"),
      [40_000, "WARN", over],
      [40_001, "DEBUG", "states/remote: state read serial is: 8; serial is: 8"],
      saved(40_900),
      exit(40_910),
    ]),
  );
  for (const name of ["a", "b"]) expect(ms(resource(spans, `terraform_data.${name}`))).toBeLessThan(1000);
});
