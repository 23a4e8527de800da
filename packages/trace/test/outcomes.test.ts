import { describe, expect, it } from "vitest";
import {
  attribute,
  begin,
  call,
  done,
  failed,
  faultsOf,
  fields,
  fixture,
  log,
  ms,
  ofType,
  opening,
  parentOf,
  plugin,
  resource,
  runOf,
  trace,
  uuid,
  walk,
} from "../../../test/support/traces.ts";

const chain = { "x_a.one": [], "x_a.two": ["x_a.one"], "x_a.three": ["x_a.two"] };
const started = [...opening(), ...walk(0, chain), ...begin(100, "x_a.one")];
const clean = log(started, done(200, "x_a.one"));

describe("the result", () => {
  it.each([
    ["success", clean, undefined],
    ["unknown", log(opening()), undefined],
    ["unknown", log(opening(), walk(1, {}, "Init")), undefined],
    ["success", log(opening()), { reason: "exit", exitCode: 0 }],
    ["failure", clean, { reason: "exit", exitCode: 1 }],
    ["failure", clean, { reason: "exit", exitCode: 2 }],
    ["success", log(opening('"plan", "-detailed-exitcode"')), { reason: "exit", exitCode: 2 }],
    ["success", log(started, failed(200, "x_a.one", "no")), { reason: "exit", exitCode: 0 }],
    ["incomplete", log(started), undefined],
    ["unknown", log(opening(), walk(1, {}, "Plan"), [[2, "DEBUG", "command: asking for input: x"]]), undefined],
    [
      "cancellation",
      log(opening(), [
        [1, "DEBUG", 'provider: plugin process exited: path=terraform-provider-x error="signal: interrupt"'],
      ]),
      undefined,
    ],
    ["incomplete", log(started), { reason: "exit", signal: "SIGKILL" }],
    [
      "cancellation",
      log(started, [[150, "WARN", "terraform: Stop called, initiating interrupt sequence"]]),
      { reason: "exit", exitCode: 0 },
    ],
    ["cancellation", clean, { reason: "exit", exitCode: 1, interrupted: true }],
  ])("is %s (%#)", (result, text, end) => {
    const run = runOf(trace(text, { end }));
    expect(attribute(run, "result")).toBe(result);
    expect(run.error !== undefined).toBe(result !== "success" && result !== "unknown");
  });

  it("is incomplete wherever in its last walk a real log is cut", () => {
    const lines = fixture("estate.terraform-1.15").split(/^/m);
    const first = lines.findIndex((line) => line.includes("walk: walkApply"));
    const last = lines.findLastIndex((line) => line.includes("plugin process exited"));
    const results = new Set(
      lines
        .slice(first, last)
        .map((_, at) => attribute(runOf(trace(lines.slice(0, first + at + 1).join(""))), "result")),
    );
    expect(results).toEqual(new Set(["incomplete"]));
  });
});

it("ends a hung vertex and its call where the log does, and names what waited", () => {
  const spans = trace(log(started, call(110, 0, 1, "x_a").slice(0, 1), [[9100, "TRACE", "anything"]]), {
    end: { reason: "exit", signal: "SIGKILL", silentMs: 1000 },
  });
  const hung = resource(spans, "x_a.one");
  expect(ms(hung)).toBe(10_000);
  expect(hung.attributes).toMatchObject({
    "terraform.outcome": "unfinished",
    "terraform.blocked": ["x_a.two", "x_a.three"],
    "terraform.blocked.count": 2,
  });
  expect(ofType(spans, "rpc")).toMatchObject([
    { parentSpanId: hung.spanId, attributes: { "terraform.outcome": "unfinished" } },
  ]);
});

it("ends a vertex whose end line was lost when its dependant starts", () => {
  const spans = trace(log(started, begin(700, "x_a.two"), done(900, "x_a.two")));
  expect(ms(resource(spans, "x_a.one"))).toBe(600);
  expect(resource(spans, "x_a.one").attributes).toMatchObject({
    "terraform.outcome": "ok",
    "terraform.inferred": true,
  });
});

describe("from 0.14 to 1.0, where a vertex logs no error", () => {
  const old = (...lists) => trace(log(started, ...lists).replace("1.15.5", "1.0.11"));
  const skip = [[201, "TRACE", 'dag/walk: upstream of "x_a.two" errored, so skipping']];
  const diagnostic = [
    plugin(
      150,
      "x",
      fields(150, `Response contains error diagnostic: tf_req_id=${uuid(1)} diagnostic_summary=denied`),
      "ERROR",
    ),
  ];
  const errored = [
    [
      190,
      "DEBUG",
      "x_a.one: apply errored, but we're indicating that via the Error pointer rather than returning it: denied",
    ],
  ];

  it.each([
    ["its dependant is skipped", skip, "what depends on it was skipped"],
    ["its provider reports one", [...call(110, 190, 1, "x_a"), ...diagnostic], "denied"],
    ["its apply errored", errored, "denied"],
  ])("it failed if %s", (_, evidence, summary) => {
    const spans = old(evidence, done(200, "x_a.one"));
    expect(resource(spans, "x_a.one")).toMatchObject({ error: summary, attributes: { "terraform.outcome": "error" } });
    expect(attribute(runOf(spans), "result")).toBe("failure");
  });

  it("but later, a diagnostic that core tolerates fails nothing", () => {
    expect(
      attribute(runOf(trace(log(started, call(110, 190, 1, "x_a"), diagnostic, done(200, "x_a.one")))), "result"),
    ).toBe("success");
  });
});

it.each([
  ['x_a.one (import id "canary")', "x_a.one (import)"],
  ["import x_a.one result", "x_a.one (import result)"],
  ["(execute checks)", "(execute checks)"],
  ["&{canary 0xc000}", expect.stringMatching(/^unnamed \(#\w{12}\)$/)],
])("has a span for the vertex %s, with no value in its name", (name, exported) => {
  const spans = trace(log(opening(), walk(0), begin(1, name).slice(0, 1), done(5, name)));
  expect(ofType(spans, "vertex").map((span) => [span.name, attribute(span, "outcome")])).toEqual([[exported, "ok"]]);
});

it("records a provider's panic with its frames, and ends the call that it was in", () => {
  const stack = [
    "panic: runtime error: index out of range",
    "",
    "goroutine 7 [running]:",
    "example.test/x/internal.(*Client).Create(0xc0001, {0x1, 0x2})",
    "\t/home/someone/src/client.go:95 +0x1f",
  ];
  const spans = trace(
    log(
      started,
      call(110, 0, 1, "x_a").slice(0, 1),
      stack.map((line) => plugin(300, "x", line)),
      failed(310, "x_a.one", "Plugin did not respond"),
    ),
  );
  expect(runOf(spans).events[0]).toMatchObject({
    name: "exception",
    attributes: {
      "exception.message": "runtime error: index out of range",
      "exception.stacktrace": "internal.(*Client).Create\n\tclient.go:95",
      "terraform.provider": "x",
    },
  });
  expect(parentOf(spans, ofType(spans, "rpc")[0]).name).toBe("x_a.one");
});

it.each([
  ["on a console", `${log(started)}panic: nil map\n\ngoroutine 1 [running]:\n`, undefined, "nil map"],
  [
    "in the middle of a graph",
    `${log(opening(), walk(1, chain).slice(0, 1))}panic: nil map\n\ngoroutine 1 [running]:\n`,
    undefined,
    "nil map",
  ],
  [
    "under its banner",
    `${log(started)}!!!!!!!! TERRAFORM CRASH !!!!!!!!\n\nnil map\ngoroutine 1 [running]:\n`,
    undefined,
    "nil map",
  ],
  ["by its exit status", log(started), { reason: "exit", exitCode: 11 }, "Terraform crashed"],
])("knows a crash of core %s", (_, text, end, message) => {
  expect(runOf(trace(text, { end })).error).toContain(`core panic: ${message}`);
});

it("does not change what a span waited for once it has been sent", () => {
  const spans = trace(
    log(
      started,
      done(200, "x_a.one"),
      begin(300, "x_a.two"),
      done(400, "x_a.two"),
      begin(2000, "x_a.one"),
      done(2100, "x_a.one"),
    ),
  );
  expect(resource(spans, "x_a.two").after).toEqual([ofType(spans, "vertex")[0].spanId]);
});

it("sends a call once when it is known from its request, and ends after its vertex", () => {
  const request = plugin(
    110,
    "x",
    fields(110, `HTTP Request Sent: tf_req_id=${uuid(1)} tf_rpc=ApplyResourceChange tf_resource_type=x_a`),
  );
  const spans = trace(
    log(
      started,
      [request],
      done(200, "x_a.one"),
      call(0, 590, 1, "x_a").slice(1),
      begin(610, "x_a.two"),
      done(2000, "x_a.two"),
    ),
  );
  expect([ofType(spans, "rpc").length, faultsOf(spans)]).toEqual([1, []]);
});

it("takes the first of several errors for the summary", () => {
  const spans = trace(log(started, failed(200, "x_a.one", "2 errors occurred:\n\t* denied\n\t* again\n")));
  expect(resource(spans, "x_a.one").error).toBe("denied");
});

it.each([
  ["Create", "Delete"],
  ["Delete", "Create"],
])("at debug level has both halves of a replacement: %s, %s", (...actions) => {
  const halves = actions.flatMap((action, half) => [
    [100 * (half + 1), "INFO", "Starting apply for x_a.one"],
    [100 * (half + 1), "DEBUG", `x_a.one: applying the planned ${action} change`],
  ]);
  const spans = trace(log(opening().slice(0, 2), walk(0).slice(1), halves));
  expect(ofType(spans, "vertex").map((span) => attribute(span, "action"))).toEqual(
    actions.map((action) => action.toLowerCase()),
  );
});

it("has steps for the lock, approval and installs", () => {
  const spans = trace(
    log(opening(), [
      [10, "TRACE", "Module installer: begin network"],
      [410, "TRACE", "Module installer: network installed at .terraform/modules/network"],
      [1000, "TRACE", 'backend/local: requesting state lock for workspace "live"'],
      [4000, "TRACE", 'backend/local: reading remote state for workspace "live"'],
      [4500, "TRACE", "backend/local: populating backendrun.LocalRun for current working directory"],
      [5000, "DEBUG", 'command: asking for input: "\\nDo you want to perform these actions?"'],
      [9000, "INFO", "backend/local: apply calling Apply"],
      ...walk(9020),
    ]),
  );
  expect(ofType(spans, "step").map((span) => [span.name, ms(span)])).toEqual([
    ["install module network", 400],
    ["state lock", 3000],
    ["read state", 500],
    ["wait for approval", 4000],
    ["build graph apply", 20],
  ]);
});

describe("a provider call", () => {
  const both = [...opening(), ...walk(0), ...begin(100, "x_a.short"), ...begin(100, "x_a.long")];

  it("goes to the vertex whose step it fills, even when its lines come after that vertex's end", () => {
    const [request, response] = call(103, 499, 2, "x_a");
    const spans = trace(
      log(
        both,
        call(102, 2999, 1, "x_a"),
        [request, [580, ...response.slice(1)]],
        done(500, "x_a.short"),
        done(3000, "x_a.long"),
      ),
    );
    expect(ofType(spans, "rpc").map((span) => [parentOf(spans, span).name, attribute(span, "inferred")])).toEqual([
      ["x_a.long", undefined],
      ["x_a.short", true],
    ]);
    expect(faultsOf(spans)).toEqual([]);
  });

  it("hangs under its walk when two vertices fit it alike", () => {
    const spans = trace(
      log(both, call(102, 499, 1, "x_a"), call(102, 499, 2, "x_a"), done(500, "x_a.short"), done(500, "x_a.long")),
    );
    expect(ofType(spans, "rpc").map((span) => parentOf(spans, span).name)).toEqual(["walk apply", "walk apply"]);
  });
});
