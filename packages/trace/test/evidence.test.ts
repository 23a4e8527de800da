// What is worked out where a log does not say it, and what is admitted to be unknown.
import { describe, expect, it } from "vitest";
import {
  attribute,
  begin,
  done,
  fields,
  fixture,
  log,
  ms,
  ofType,
  opening,
  plugin,
  resource,
  runOf,
  scene,
  trace,
  uuid,
  walk,
} from "../../../test/support/traces.ts";

const binary = (provider) => `.terraform/providers/terraform-provider-${provider}_v1.0.0`;
const launch = (atMs, provider) => [
  [atMs, "INFO", "provider: configuring client automatic mTLS"],
  [atMs, "DEBUG", `provider: starting plugin: path=${binary(provider)}`],
  [atMs + 20, "DEBUG", "provider: using plugin: version=5"],
];
const exit = (atMs, provider, tail = "") => [
  [atMs, "INFO", `provider: plugin process exited: plugin=${binary(provider)} id=1${tail}`],
];
const change = (atMs, address) => [[atMs, "INFO", `Starting apply for ${address}`]];
const saved = (atMs) => [[atMs, "DEBUG", "State storage *statemgr.Filesystem declined to persist a state snapshot"]];
const infoStart = (args = '"apply", "plan.out"') => [
  ...opening(args).slice(0, 2),
  [1, "INFO", "backend/local: starting Apply operation"],
];
const debugStart = [...infoStart(), [2, "DEBUG", "Starting graph walk: walkApply"]];
const infoApply = (atMs) => [[atMs, "INFO", "backend/local: apply calling Apply"]];
const timed = (spans, ...addresses) =>
  addresses.map((address) => resource(spans, address)).map((span) => [ms(span), attribute(span, "one_of")]);
const notesOf = (spans) => (attribute(runOf(spans), "notes") ?? []).join(" ");

describe("below trace level, a change", () => {
  it.each([
    ["a_b.slow", "c_d.quick"],
    ["c_d.quick", "a_b.slow"],
  ])("does not outlast its provider, when %s starts before %s", (first, second) => {
    const work = [
      ...change(1000, first),
      ...change(1000, second),
      ...saved(1100),
      ...exit(1110, "c"),
      ...saved(7000),
      ...exit(7010, "a"),
    ];
    const spans = trace(log(debugStart, launch(100, "a"), launch(200, "c"), work));
    expect(timed(spans, "a_b.slow", "c_d.quick")).toEqual([
      [6000, undefined],
      [100, undefined],
    ]);
  });

  it("ends with its provider at info level, but not with another alias's", () => {
    const spans = trace(
      log(
        infoStart(),
        infoApply(2),
        change(1000, "a_b.c"),
        change(1000, "d_e.f"),
        exit(1500, "a"),
        exit(2000, "d"),
        exit(9000, "a"),
      ),
    );
    expect(timed(spans, "a_b.c", "d_e.f")).toEqual([
      [8000, undefined],
      [1000, undefined],
    ]);
  });

  it("is one of several where its provider had others", () => {
    const both = ["time_sleep.long", "time_sleep.short"];
    expect(timed(trace(scene("two-ends-debug.terraform")), ...both).map(([, oneOf]) => oneOf)).toEqual([both, both]);
  });

  it("is over in a cut log once its provider is, and unfinished if that died", () => {
    const work = [
      ...change(1000, "a_b.c"),
      ...change(1000, "d_e.f"),
      ...change(1000, "g_h.i"),
      ...exit(2000, "a"),
      ...exit(3000, "d", ' error="exit status 2"'),
    ];
    const spans = trace(log(debugStart, launch(100, "a"), launch(200, "d"), launch(300, "g"), work));
    expect(["a_b.c", "d_e.f"].map((address) => attribute(resource(spans, address), "outcome"))).toEqual([
      "ok",
      "unfinished",
    ]);
  });

  it("has not queued while it waited for something else", () => {
    const references = [[1, "DEBUG", 'ReferenceTransformer: "a_b.second" references: [a_b.first]']];
    const spans = trace(
      log(references, debugStart, change(1000, "a_b.first"), saved(2000), change(9000, "a_b.second"), saved(9100)),
    );
    expect(attribute(resource(spans, "a_b.second"), "queued_ms")).toBe(0);
  });
});

describe("an outcome", () => {
  const forced = [
    [5000, "WARN", "terraform: Stop called, initiating interrupt sequence"],
    [6000, "WARN", "running operation was forcefully canceled"],
  ];

  it.each([
    ["info", [...infoStart(), ...infoApply(2), ...change(1000, "a_b.c"), ...exit(6010, "a")]],
    ["trace", [...opening(), ...walk(2), ...begin(1000, "a_b.c"), ...done(6010, "a_b.c")]],
  ])("is unfinished after a second interrupt, at %s level", (_, lines) => {
    const spans = trace(log(lines, forced));
    expect([attribute(resource(spans, "a_b.c"), "outcome"), attribute(runOf(spans), "result")]).toEqual([
      "unfinished",
      "cancellation",
    ]);
  });

  it.each([
    ['Errors while provisioning a_b.c with "local-exec", so aborting', "error", "failure"],
    ["maybeTainted: a_b.c encountered an error during creation, so it is now marked as tainted", "error", "failure"],
    [
      'Errors while provisioning a_b.c with "local-exec", but continuing as requested in configuration',
      "ok",
      "success",
    ],
    ["maybeTainted: a_b.c was already tainted, so nothing to do", "ok", "success"],
  ])("before 1.1 follows from %j", (line, outcome, result) => {
    const spans = trace(
      log(opening(), walk(2), begin(10, "a_b.c"), [[20, "WARN", line]], done(30, "a_b.c")).replace("1.15.5", "0.15.5"),
    );
    expect([attribute(resource(spans, "a_b.c"), "outcome"), attribute(runOf(spans), "result")]).toEqual([
      outcome,
      result,
    ]);
  });

  it("is not repeated for the expander of what failed", () => {
    const errors = ["local.a", "local.a (expand)"].map((name) => [
      10,
      "ERROR",
      `vertex "${name}" error: Invalid index`,
    ]);
    expect(ofType(trace(log(debugStart, errors)), "vertex").map(({ name }) => name)).toEqual(["local.a"]);
  });
});

describe("a question", () => {
  const stepsOf = (spans) =>
    ofType(spans, "step")
      .filter((span) => ms(span) > 2000)
      .map((span) => [attribute(span, "step"), attribute(span, "variable"), attribute(span, "inferred")]);

  it("is for a variable, or for approval", () => {
    expect(stepsOf(trace(scene("prompts.terraform")))).toEqual([
      ["variable_prompt", "var.region", undefined],
      ["approval", undefined, undefined],
    ]);
  });

  it("is the likely cause of a silence before the apply at info level", () => {
    const spans = trace(scene("prompts-info.terraform"));
    expect(stepsOf(spans)).toEqual([["approval", undefined, true]]);
    expect(notesOf(spans)).toContain("most likely the wait for approval");
  });

  const planned = (args, ...more) =>
    trace(log(infoStart(args), [[2, "INFO", "backend/local: apply calling Plan"]], ...more, infoApply(9000)));

  it.each(['"apply", "-auto-approve"', '"apply", "-var", "a=b", "plan.out"', '"destroy", "-force"'])(
    "is not asked after %s",
    (args) => {
      expect(stepsOf(planned(args))).toEqual([]);
    },
  );

  it("is not told from the plan while a provider has not been seen to exit", () => {
    const spans = planned('"apply", "-var", "a=b"', launch(10, "a").slice(0, 1));
    expect([stepsOf(spans), notesOf(spans)]).toEqual([[], expect.stringContaining("does not separate from the plan")]);
  });
});

describe("a provider's start", () => {
  const request = (atMs) => [
    plugin(
      atMs,
      "a",
      fields(atMs, `performing request: method=GET url=https://a.test/ tf_req_id=${uuid(1)} tf_rpc=Configure`),
    ),
  ];
  const longestInitMs = (spans) => Math.max(...ofType(spans, "provider_init").map(ms));

  it("is not all of its life in a log of providers alone", () => {
    const spans = trace(log(launch(0, "a"), exit(50, "a"), launch(1000, "a"), exit(900_000, "a")));
    expect([longestInitMs(spans), notesOf(spans)]).toEqual([50, expect.stringContaining("TF_LOG_PROVIDER alone")]);
  });

  it.each([
    ["a change has begun", change(300, "a_b.c")],
    ["a block is being planned", [[300, "DEBUG", 'ReferenceTransformer: "a_b.c[0]" references: []']]],
  ])("is over once %s, though later requests claim to be part of it", (_, evidence) => {
    expect(
      longestInitMs(
        trace(
          log(debugStart, launch(100, "a"), request(150), evidence, request(310), request(40_000), exit(41_000, "a")),
        ),
      ),
    ).toBe(200);
  });
});

describe("a paste of nothing but what is waiting", () => {
  const rounds = (pairs) =>
    [0, 5000, 10_000].flatMap((atMs) =>
      pairs.map(([name, on]) => [
        atMs,
        "TRACE",
        `dag/walk: vertex ${JSON.stringify(name)} is waiting for ${JSON.stringify(on)}`,
      ]),
    );
  const openOf = (spans) =>
    ofType(spans, "vertex").map((span) => [
      span.name,
      ms(span),
      attribute(span, "outcome"),
      attribute(span, "blocked.count"),
    ]);

  it("names what all wait on", () => {
    const spans = trace(
      log(
        rounds([
          ["root", "a_b.web"],
          ["a_b.web", "a_b.db"],
          ["a_b.dns", "a_b.web"],
        ]),
      ),
    );
    expect(openOf(spans)).toEqual([["a_b.db", 10_000, "unfinished", 2]]);
    expect(attribute(runOf(spans), "log.level")).toBe("trace");
    expect(attribute(runOf(spans), "result")).toBe("incomplete");
  });

  it("names the instance and not its block, nor what ended on the way", () => {
    const spans = trace(
      log(
        rounds([
          ["a_b.web (expand)", "a_b.db (expand)"],
          ["root", 'a_b.db["x"]'],
        ]),
        rounds([["a_b.dns", "a_b.early"]]).slice(0, 1),
      ),
    );
    expect(openOf(spans)).toEqual([['a_b.db["x"]', 10_000, "unfinished", 1]]);
  });
});

it("ends a walk whose root has completed, though lines were lost, and says so", () => {
  const lines = fixture("estate.terraform-1.15").split(/^/m);
  const lost = lines.findLastIndex((line) => line.includes('vertex "null_resource.last": visit complete'));
  const spans = trace(lines.toSpliced(lost - 2, 3).join(""));
  expect([attribute(runOf(spans), "result"), notesOf(spans)]).toEqual([
    "success",
    expect.stringContaining("log was lost"),
  ]);
});
