// Reading and saving the state. The scenes' backend takes 3 s to save, 1 s to read and 0.5 s to lock or unlock.
import { describe, expect, it } from "vitest";
import {
  attribute,
  begin,
  done,
  faultsOf,
  log,
  ms,
  ofType,
  opening,
  parentOf,
  resource,
  runOf,
  scene,
  sceneNames,
  trace,
  walk,
} from "../../../test/support/traces.ts";

const steps = (spans, step) => ofType(spans, "step").filter((span) => attribute(span, "step") === step);
const seconds = (span) => Math.round(ms(span) / 1000);
const requestsUnder = (spans, parent) =>
  ofType(spans, "http")
    .filter((span) => span.parentSpanId === parent.spanId)
    .map(({ name }) => name);
const notesOf = (spans) => (attribute(runOf(spans), "notes") ?? []).join(" ");
const upTo = (text, pattern) => text.slice(0, text.indexOf("\n", text.search(pattern)) + 1);

it.each(sceneNames)("%s gives well-formed trees, with no secret in them", (name) => {
  const spans = trace(scene(name));
  expect(faultsOf(spans)).toEqual([]);
  expect(JSON.stringify(spans)).not.toMatch(/canary|\/tmp\/scene|5,1,9/);
});

describe("an init", () => {
  const resultOf = (spans) => attribute(runOf(spans), "result");

  it.each(["init-http.terraform", "init-http.tofu", "init-s3.terraform", "init-s3.tofu"])(
    "%s reads the state, and saves none",
    (name) => {
      const spans = trace(scene(name));
      expect(steps(spans, "state_read").map(seconds)).toContain(1);
      expect([steps(spans, "state_save"), resultOf(spans)]).toEqual([[], expect.stringMatching(/success|unknown/)]);
    },
  );

  it.each([
    ["init-http.tofu", /\] GET http/],
    ["init-s3.terraform", /HTTP Request Sent.*ListObjects/],
    ["init-s3.terraform", /HTTP Request Sent.*HeadObject/],
    ["init-s3.tofu", /HTTP Request Sent.*HeadObject/],
  ])("%s is incomplete if it stops at %s, whose answer would be logged", (name, request) => {
    expect(resultOf(trace(upTo(scene(name), request)))).toBe("incomplete");
  });

  it("has a note if it stops at a request whose answer would not be", () => {
    const spans = trace(upTo(scene("init-http.terraform"), /\] GET http/));
    expect([resultOf(spans), notesOf(spans)]).toEqual(["unknown", expect.stringContaining("finished or hung")]);
  });
});

describe.each([
  ["slow-http.terraform", "http", ["GET state", "POST state"]],
  ["slow-http.tofu", "http", ["GET state", "POST state"]],
  ["slow-s3.terraform", "s3", ["S3.HeadObject", "S3.PutObject"]],
  ["slow-gcs.terraform", "gcs", []],
])("%s", (name, backend, requests) => {
  const spans = trace(scene(name));
  const [during, final] = steps(spans, "state_save");

  it("keeps the upload out of the resource that made it, and of the one that waited", () => {
    const [kiln, beside] = [resource(spans, "time_sleep.kiln"), resource(spans, "time_sleep.beside")];
    expect([seconds(kiln), seconds(beside)]).toEqual([21, 22]);
    expect(attribute(kiln, "saving_ms")).toBeCloseTo(ms(during), -2);
    expect(attribute(beside, "saving_ms")).toBeCloseTo(ms(during) - 1000, -2.5);
    expect(attribute(resource(spans, "time_sleep.last"), "queued_ms")).toBe(0);
  });

  it("has a span for each save, with its requests", () => {
    expect([during, final].map((save) => [parentOf(spans, save).type, attribute(save, "backend")])).toEqual([
      ["walk", backend],
      ["run", backend],
    ]);
    expect(seconds(during)).toBe(requests.length > 0 ? 4 : 3);
    expect(requestsUnder(spans, during)).toEqual(requests);
  });

  it("has every read", () => {
    expect(steps(spans, "state_read").filter((read) => ms(read) >= 1000)).toHaveLength(
      name === "slow-http.tofu" ? 1 : 2,
    );
  });
});

it("keeps the upload out of the resources at debug level too", () => {
  const spans = trace(scene("slow-http-debug.terraform"));
  expect(seconds(resource(spans, "time_sleep.kiln"))).toBe(21);
  expect(["state_read", "state_lock", "state_save"].map((step) => steps(spans, step).map(seconds))).toEqual([
    [1, 1],
    [1],
    [4, 3],
  ]);
});

it.each(["slow-s3.tofu", "slow-s3-info.terraform"])("tells the unlocking from the save in %s", (name) => {
  const spans = trace(scene(name));
  expect(["state_save", "state_unlock"].map((step) => steps(spans, step).map(seconds))).toEqual([[4], [1]]);
  expect(attribute(runOf(spans), "result")).toBe("success");
});

it("gives each of a local state's serial saves its own time, whichever line comes first", () => {
  const saved = (atMs) => [
    [atMs, "TRACE", "statemgr.Filesystem: have already backed up original a to b on a previous write"],
    [atMs + 1000, "DEBUG", "State storage *statemgr.Filesystem declined to persist a state snapshot"],
  ];
  const written = (address) => [
    [20, "TRACE", `NodeAbstractResourceInstance.writeResourceInstanceState to workingState for ${address}`],
  ];
  const spans = trace(
    log(
      opening(),
      walk(0),
      begin(10, "a_b.c"),
      begin(10, "a_b.d"),
      written("a_b.c"),
      written("a_b.d"),
      saved(21),
      saved(1021),
      done(1025, "a_b.c"),
      done(2022, "a_b.d"),
    ),
  );
  expect(steps(spans, "state_save").map(ms)).toEqual([1000, 1000]);
  expect(
    ["a_b.c", "a_b.d"].map((address) => [
      ms(resource(spans, address)),
      attribute(resource(spans, address), "saving_ms"),
    ]),
  ).toEqual([
    [10, 1005],
    [10, 2002],
  ]);
});

describe("a save that is refused", () => {
  it.each([
    ["refused-http.terraform", "the state could not be saved, so Terraform wrote errored.tfstate"],
    ["refused-http-debug.tofu", "the state could not be saved: HTTP 403"],
    ["refused-s3-debug.terraform", "the state could not be saved: HTTP 403"],
  ])("fails the run of %s", (name, message) => {
    const spans = trace(scene(name));
    expect([attribute(runOf(spans), "result"), runOf(spans).error]).toEqual(["failure", message]);
    expect(steps(spans, "state_save").map((save) => [seconds(save), save.error !== undefined])).toEqual([[2, true]]);
  });

  it("cannot be seen at debug level with Terraform's http backend, and the run says so", () => {
    expect(notesOf(trace(scene("refused-http-debug.terraform")))).toContain(
      "does not say whether the backend accepted the state",
    );
  });

  it("fails nothing if another try follows", () => {
    const retried = scene("slow-http.terraform").replace(
      /^(\S+) \[DEBUG\] (POST \S+)\n(?=\S+ \[DEBUG\] UNLOCK)/m,
      "$&$1 [DEBUG] $2 (status: 503): retrying in 1s (2 left)\n",
    );
    const spans = trace(retried);
    expect(attribute(runOf(spans), "result")).toBe("success");
    const tries = ofType(spans, "http").filter((span) => span.parentSpanId === steps(spans, "state_save")[1].spanId);
    expect(tries.map(({ error, attributes }) => [error, attributes["http.request.resend_count"]])).toEqual([
      ["503", undefined],
      [undefined, 1],
    ]);
  });

  it("is not a state file that the user has named errored.tfstate", () => {
    const spans = trace(scene("blocks.terraform").replaceAll("terraform.tfstate", "errored.tfstate"));
    expect(attribute(runOf(spans), "result")).toBe("success");
  });
});

describe("a log that stops", () => {
  it.each([
    ["a read", "slow-http.terraform", /\] GET /, "read state"],
    ["a save within the walk", "slow-http.terraform", /\] POST /, "save state"],
    ["the last save, with a lock to release", "refused-http.terraform", /\] POST /, "save state"],
    [
      "an upload whose answer would be logged",
      "refused-s3-debug.terraform",
      /Sent.*tf_backend.operation=Put/,
      "save state",
    ],
    ["a graph's build", "slow-http.tofu", /Building and walking validate/, "build graph validate"],
  ])("in %s is incomplete", (_, name, line, step) => {
    const spans = trace(upTo(scene(name), line));
    expect(attribute(runOf(spans), "result")).toBe("incomplete");
    expect(
      ofType(spans, "step")
        .filter((span) => attribute(span, "outcome") === "unfinished")
        .map((span) => span.name),
    ).toEqual([step]);
  });

  it.each(["no-lock.terraform", "slow-gcs.terraform"])(
    "in a save that nothing follows, as in %s, succeeded with a note",
    (name) => {
      const spans = trace(scene(name));
      expect(attribute(runOf(spans), "result")).toBe("success");
      expect(notesOf(spans)).toContain("may have hung or been cut off");
    },
  );

  it("in such a save lasts until the exit, where that is known", () => {
    const spans = trace(scene("no-lock.terraform"), { end: { reason: "exit", exitCode: 0, silentMs: 3000 } });
    expect([seconds(steps(spans, "state_save")[0]), notesOf(spans)]).toEqual([4, ""]);
  });
});

describe("an install", () => {
  const start = [...opening('"init"'), [5, "DEBUG", "Starting graph walk: walkInit"]];
  const download = [
    [10, "DEBUG", "GET https://registry.example.test/v1/providers/a/oven/versions"],
    [10, "TRACE", "HTTP client GET request to https://registry.example.test/v1/providers/a/oven/versions"],
    [
      2010,
      "TRACE",
      "providercache.Dir.InstallPackage: installing registry.example.test/a/oven v1.0.0 from https://u:canary@files.example.test/o.zip",
    ],
    [2010, "TRACE", "HTTP client GET request to https://u:canary@files.example.test/o.zip?sig=canary"],
  ];

  it("ends at Terraform's next line, with its requests", () => {
    const spans = trace(
      log(start, download, [
        [9010, "TRACE", "providercache.fillMetaCache: scanning directory"],
        [20_000, "TRACE", "Meta.Backend: no config given"],
      ]),
    );
    expect(ofType(spans, "http").map((span) => [span.name, seconds(span), parentOf(spans, span).name])).toEqual([
      ["GET registry.example.test", 2, "terraform init"],
      ["GET files.example.test", 7, "install provider oven"],
    ]);
    expect(attribute(runOf(spans), "result")).toBe("unknown");
    expect(notesOf(spans)).toContain("whether it succeeded is not known");
    expect(JSON.stringify(spans)).not.toContain("canary");
  });

  it.each([2, 4])("that hangs after %i lines is no success", (lines) => {
    expect(attribute(runOf(trace(log(start, download.slice(0, lines)))), "result")).toBe("incomplete");
  });
});
