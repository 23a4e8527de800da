// From a log's lines to the sentence that quotes one of them.
import { LogReader } from "@tfwalk/log";
import { restoreSnapshot } from "@tfwalk/log/stored";
import { describe, expect, it } from "vitest";
import {
  begin,
  done,
  failed,
  fields,
  log,
  opening,
  plugin,
  read,
  runOf,
  scene,
  trace,
  uuid,
  walk,
} from "../../../test/support/traces.ts";
import { runsIn } from "../../analysis/test/recorded.ts";
import { strictSpan } from "../../log/src/scrub/strict-spans.ts";
import { analyse } from "../src/report/analyse.ts";

const ADDRESS = "oven_vm.a";
const says = (atMs, message, level = "DEBUG", more = "") =>
  plugin(atMs, "oven", fields(atMs, `${message}: @module=oven${more}`), level);
const launch = [
  [1, "DEBUG", "provider: starting plugin: path=terraform-provider-oven_v1.0.0"],
  [2, "DEBUG", "provider: using plugin: version=5"],
];
const slow = (lines, end = done(20_000, ADDRESS)) => log(opening(), walk(0), launch, begin(10, ADDRESS), lines, end);
const atDebug = (text) => text.replace(/^\S+ \[TRACE\].*\n/gm, "");
const findingsOf = async (text) => analyse((await runsIn(Buffer.from(text)))[0], 1).report.findings;
const quoteOf = async (text) => (await findingsOf(text))[0].facts.quote;
const quotesIn = (text, options = {}) =>
  read(text, options).flatMap(({ events }) => events.filter(({ kind }) => kind === "quote"));
const every = (stepMs, line) =>
  Array.from({ length: Math.floor(19_000 / stepMs) }, (_, at) => line(100 + at * stepMs, at));

describe("a finding quotes", () => {
  it("the line before a silence, with its number", async () => {
    const text = slow([
      says(50, "Reading the image"),
      says(100, "Waiting for the disk"),
      says(19_900, "Disk is ready"),
    ]);
    const [{ facts, details }] = await findingsOf(text);
    expect(facts.quote).toMatchObject({ text: "Waiting for the disk", place: "before_silence", ms: 19_800 });
    expect(text.split("\n")[facts.quote.line - 1]).toContain("Waiting for the disk");
    expect(JSON.stringify(details[0])).toContain("of silence");
  });

  it("a warning after the silence, rather than the line before", async () => {
    const text = slow([says(100, "Reading the image"), says(19_900, "the connection timed out", "WARN")]);
    expect(await quoteOf(text)).toMatchObject({ text: "the connection timed out", place: "after_silence" });
  });

  it("a line that says what the silence was", async () => {
    const text = slow([says(100, "Volume is new"), says(19_900, "The upload took 19s")]);
    expect(await quoteOf(text)).toMatchObject({ text: "The upload took 19s", place: "after_silence" });
  });

  it("a line behind the name of a function", async () => {
    expect(await quoteOf(slow([says(100, "[OvenCreate] copying the disk")]))).toMatchObject({
      text: "copying the disk",
    });
  });

  it.each([
    "SDK debug logging enabled",
    "Volume name is set",
    "Instance Diff is nil in SimpleDiff",
    "setting computed for disk",
  ])("nothing that only happens to come last: %s", async (message) =>
    expect(await quoteOf(slow([says(100, message)]))).toBeUndefined(),
  );

  it.each([500, 3000])("a line that comes every %i ms, also at debug level and where the log ends", async (stepMs) => {
    const lines = every(stepMs, (atMs, at) => says(atMs, `500 agent is not running, attempt ${at}`));
    for (const text of [slow(lines), slow(lines, []), atDebug(slow(lines, []))])
      expect(await quoteOf(text)).toMatchObject({ text: "500 agent is not running, attempt 0", place: "repeated" });
  });

  it("a line that repeats until the log ends, though no resource is known to be at work", async () => {
    const lines = every(3000, (atMs) => says(atMs, "the endpoint timed out, retrying"));
    const expanded = [[50, "DEBUG", `ReferenceTransformer: "${ADDRESS}" references: []`]];
    const [{ rule, facts }] = await findingsOf(
      atDebug(log(opening('"plan"'), walk(0, {}, "Plan"), launch, expanded, lines)),
    );
    expect([rule, facts.quote?.text]).toEqual(["log_stops", "the endpoint timed out, retrying"]);
  });

  it.each(["seed phrase", "community"])("no common words after %s", async (label) => {
    const text = slow([says(100, `Sending ${label} able about absent`)]);
    expect(await quoteOf(text)).toMatchObject({ text: `Sending ${label}` });
  });

  it("why a provisioner cannot connect", async () => {
    const error = "dial tcp 127.0.0.1:22: connect: connection refused";
    const lines = every(4000, (atMs) => [atMs, "WARN", `retryable error: ${error}`]);
    const text = atDebug(slow(lines, failed(20_000, ADDRESS, "file provisioner error")));
    expect(await quoteOf(text)).toMatchObject({ text: error, speaker: "provisioner", ambiguous: false });
  });

  it.each(["no-ssh.terraform", "no-ssh-debug.tofu"])("the failed handshakes of %s", async (name) => {
    expect(await quoteOf(scene(name))).toMatchObject({ text: expect.stringContaining("handshake failed") });
  });

  it("with a doubt, if another resource could be meant", async () => {
    const text = slow([...begin(20, "oven_vm.b"), says(100, "Waiting for the disk"), ...done(15_000, "oven_vm.b")]);
    expect(await quoteOf(text)).toMatchObject({ ambiguous: true });
  });

  it("nothing that may be the first words of a change whose end is not logged", async () => {
    const start = (atMs, name) => [atMs, "INFO", `Starting apply for oven_vm.${name}`];
    const over = 'Provider "oven" produced an unexpected new value for oven_vm.a, but we are tolerating it';
    const lines = [start(20, "b"), start(21, "a"), says(300, "Attaching the disk", "INFO"), [20_000, "WARN", over]];
    const exit = [20_010, "INFO", "provider: plugin process exited: plugin=terraform-provider-oven_v1.0.0 id=7"];
    const text = log(opening().slice(0, 2), [[10, "INFO", "backend/local: apply calling Apply"]], lines, [exit]);
    const [{ facts }] = await findingsOf(text);
    expect([facts.address, facts.quote]).toEqual([ADDRESS, undefined]);
  });

  it("nothing that may be the last words of another resource", async () => {
    const text = slow([...begin(20, "oven_vm.b"), says(100, "Created the disk"), ...done(500, "oven_vm.b")]);
    expect(await quoteOf(text)).toBeUndefined();
  });

  it.each([
    ["another provider", plugin(100, "kiln", fields(100, "Waiting for the disk:"))],
    ["another type", says(100, "Waiting for the disk", "DEBUG", " tf_resource_type=oven_disk")],
    ["an earlier time", says(5, "Waiting for the disk")],
    ["the last moments", says(17_000, "Waiting for the disk")],
  ])("nothing of %s", async (_, line) => {
    expect(quotesIn(slow([line]))).toHaveLength(1);
    expect(await quoteOf(slow([line]))).toBeUndefined();
  });
});

describe("a quote", () => {
  it.each([
    ["Creating the user hunter2 now", "Creating the user *** now"],
    ['Creating the user "admin" now', "Creating the user *** now"],
    ["Setting the password to open door", "Setting the password"],
    ["Sending the request body: open door", "Sending the request body"],
    ["Creating the user: {Name:open door}", "Creating the user"],
    ["Creating the user with [open door]", "Creating the user with"],
    ["Creating the user: name=open door", "Creating the user"],
    ["Now connecting to postgres://app.user:48213[Zq@db.example.com/app", "Now connecting to"],
    ["Now connecting to https://correct.horse.secret@db.example.com/x", "Now connecting to"],
    ["Creating the user with Master<9Zq!", "Creating the user with"],
    ["Creating the user with Password123!", "Creating the user with"],
    ["Sending the call with Bearer master", "Sending the call with Bearer"],
    ["Waiting for state to become: [available hunter2]", "Waiting for state to become 'available, ***'"],
    ["Creating the user identified by master", "Creating the user identified by"],
  ])("of %s is %s", (message, quoted) => {
    expect(quotesIn(slow([says(100, message)])).map((quote) => quote.message)).toEqual([quoted]);
  });

  it("is never a row of a dump, or a program's output", () => {
    expect(quotesIn(slow([plugin(100, "oven", "open the door")]))).toEqual([]);
  });

  it.each(["[ERROR] open the door", "2020/01/01 00:00:00 [ERROR] open the door"])("is never a body's row %s", (row) => {
    const dump = ["[DEBUG] Oven API Response Details:", "---[ RESPONSE ]-----", "HTTP/1.1 200 OK", "", "{", row];
    expect(quotesIn(slow(dump.map((line) => plugin(100, "oven", line))))).toEqual([]);
  });

  it("has no part of a known value", () => {
    const given = opening('"apply", "-var", "phrase=open door {now"');
    const text = log(
      given,
      walk(0),
      begin(10, ADDRESS),
      [says(100, "Waiting for the open door {now")],
      done(9000, ADDRESS),
    );
    expect(quotesIn(text).map(({ message }) => message)).toEqual(["Waiting for the ***"]);
  });

  it("does not leave under --strict, from a log or from saved spans", () => {
    const text = slow([says(100, "Waiting for the disk")]);
    expect(quotesIn(text, { strict: true })).toEqual([]);
    expect(JSON.stringify(runOf(trace(text)))).toContain("the disk");
    expect(JSON.stringify(strictSpan(runOf(trace(text)), { salt: "s" }))).not.toContain("the disk");
  });

  it("waits in a snapshot only as it would leave", () => {
    const text = slow([says(100, "Waiting for the disk hunter2")]);
    const first = new LogReader({ source: "test" });
    first.push(Buffer.from(text.slice(0, text.indexOf("\n", text.indexOf("hunter2")) + 1)));
    const stored = JSON.stringify(first.snapshot());
    expect(stored).not.toContain("hunter2");
    const saved = restoreSnapshot(JSON.parse(stored));
    const second = new LogReader({ source: "test" }, saved);
    const events = [...second.push(Buffer.from(text.slice(saved.offset))), ...second.finish()].flatMap(
      (batch) => batch.events,
    );
    expect(events.filter(({ kind }) => kind === "quote")).toEqual(quotesIn(text));
  });

  it("is one of a bounded number", () => {
    const lines = Array.from({ length: 500 }, (_, at) => says(100 + at * 3000, "Waiting for the disk"));
    expect(quotesIn(slow(lines, []))).toHaveLength(21);
  });
});

describe("errors", () => {
  const failing = (...errors) =>
    findingsOf(
      log(
        opening(),
        walk(0),
        ...errors.flatMap((error, at) => [begin(10, `oven_vm.a${at}`), failed(20, `oven_vm.a${at}`, error)]),
      ),
    );
  const expired = "ExpiredToken: The security token is expired";

  it("of one cause are one finding, whatever was being done", async () => {
    const findings = await failing(
      ...["reading disk", "creating image"].map(
        (doing, at) => `${doing}, RequestID: ${uuid(at)}, api error ${expired}`,
      ),
    );
    expect(findings.map(({ facts }) => facts)).toMatchObject([{ failed: { count: 2 }, error: expired }]);
  });

  it("that differ only in an address and a time are one finding", async () => {
    const findings = await failing(...[1, 2].map((at) => `after ${at}m3s: dial tcp 10.0.0.${at}:22: no route`));
    expect(findings.map(({ facts }) => [facts.failed.count, facts.error])).toEqual([
      [2, "after …: dial tcp …: no route"],
    ]);
  });

  it.each(["client-request-id = ID client-trace-id = ID", "(Request ID: ID)", 'CorrelationId="ID"', "[req_id=ID]"])(
    "lose %s",
    async (form) => {
      const [{ facts }] = await failing(`creating the disk ${form.replace(/ID(?!:)/g, uuid(1))} was denied`);
      expect(facts.error).toBe("creating the disk was denied");
    },
  );

  const withDetails = async (...details) => {
    const lines = details.flatMap((detail, at) => [
      ...begin(10, `oven_vm.a${at}`),
      plugin(
        19,
        "oven",
        fields(
          19,
          `Response contains error diagnostic: tf_req_id=${uuid(at)} diagnostic_summary="Client Error" diagnostic_detail=${JSON.stringify(detail)}`,
        ),
        "ERROR",
      ),
      ...failed(20, `oven_vm.a${at}`, "Client Error"),
    ]);
    return (await findingsOf(log(opening(), walk(0), lines))).map(({ facts }) => facts.error);
  };

  it.each([
    ["Unable to open the door: unexpected status 403: AccessDenied: ask master", ": status 403, AccessDenied"],
    ['Post "https://oven.example.test/a": dial tcp 10.0.0.1:443: connect: connection refused', ": connection refused"],
    ["[401] Invalid Token", ": status 401, invalid token"],
    ['The phrase "status 404: InvalidDoor: already exists" is too long', ""],
    ["HunterInvalidZq: open the door", ""],
    ["The value 'error: 499 already exists' isn't allowed", ""],
    ['The body "a \\" status 477" is too long', ""],
    ["Unable to set password: NoEntryHere: too short", ""],
    ["Check that the rate limit is positive", ""],
  ])("gain only a status, a code or a fixed phrase from the detail %s", async (detail, cause) => {
    expect(await withDetails(detail)).toEqual([`Client Error${cause}`]);
  });

  it.each([
    [
      "\n\nURL: PUT https://oven.example.test/hunter2\nCode: 403. Errors:\n\n* permission denied",
      ": status 403: permission denied",
    ],
    ["\n\u2502 Error: another request failed\n\u2502 status 500", ""],
  ])("gain the cause that their later lines name: %j", async (rest, cause) => {
    const [{ facts }] = await failing(`Error making API request${rest}`);
    expect(facts.error).toBe(`Error making API request${cause}`);
  });

  it("of one summary gain no cause that may be another's", async () => {
    expect(await withDetails("status 403", "status 500")).toEqual(["Client Error"]);
  });

  it("that only end alike stay apart", async () => {
    expect(await failing("reading disk: exit status 1", "creating image: exit status 1")).toHaveLength(2);
  });

  it("keep their cause however long they are, and lose their request id", async () => {
    const [{ facts }] = await failing(
      `${"reading the disk: ".repeat(30)}failed, RequestID: ${uuid(1)}, api error ${expired}`,
    );
    expect(facts).toMatchObject({
      error: expect.stringMatching(`^reading the disk: .* … .*failed, api error ${expired}$`),
    });
  });
});

const wordsOf = ({ title, details }) => JSON.parse(JSON.stringify([title, ...details])).join(" ");

describe("a colon between clauses", () => {
  it.each([
    ["ManagedIdentityCredential: request to metadata endpoint failed: i/o timeout"],
    ["DefaultAzureCredential authentication failed"],
    ["Error getting the token: connection refused"],
    ["Retrying with the token: open door", "Retrying with the token"],
    ["Retrying with the password: door not open", "Retrying with the password"],
    ["Error getting the token: failed with password open door", "Error getting the token: failed with password"],
  ])("hides nothing but a value in %s", (message, quoted = message) => {
    expect(quotesIn(slow([says(100, message, "WARN")])).map((quote) => quote.message)).toEqual([quoted]);
  });
});

it("names the provider in whose start a debug log ends, and quotes it", async () => {
  const lines = every(3000, (atMs) => says(atMs, "ManagedIdentityCredential: the request timed out, retrying"));
  const [first] = await findingsOf(atDebug(log(opening('"plan"'), walk(0, {}, "Plan"), launch, lines)));
  expect(wordsOf(first)).toMatch(/still starting the oven provider after .*ManagedIdentityCredential: the request/);
});

describe("a provider that dies at launch", () => {
  const exit = [
    9,
    "ERROR",
    'provider: plugin process exited: path=terraform-provider-oven_v1.0.0 error="exit status 1"',
  ];
  const dies = (start, line) => log(opening('"plan"'), start, [plugin(5, "oven", line), exit]);

  it.each([
    ["./p/oven: /lib/libc.so.6: version `GLIBC_2.34' not found (required by ./p/oven)", "version GLIBC_2.34 not found"],
    [
      "./p/oven: error while loading shared libraries: libvirt.so.0: cannot open shared object file",
      "error while loading shared libraries: libvirt.so.0: cannot open shared object file",
    ],
    ["cannot start as user hunter2", "cannot start as user ***"],
  ])("is quoted: %s", async (line, text) => {
    expect(await quoteOf(dies(launch.slice(0, 1), line))).toMatchObject({ text, provider: "oven" });
  });

  it("or that hangs before it has given its schema, is quoted", async () => {
    const line = plugin(5, "oven", "assertion failed [address]: open door");
    expect(await quoteOf(atDebug(log(opening('"plan"'), launch, [line])))).toMatchObject({ text: "assertion failed" });
  });

  it("is not quoted once it may have been configured, or beside another process", () => {
    const inWalks = [0, 3].map((atMs) => [...walk(atMs, {}, "Plan"), ...launch]);
    for (const start of [...inWalks, [launch[0], launch[0]]])
      expect(quotesIn(dies(start, "open the door"))).toEqual([]);
  });
});

describe("resources of separate blocks that log a provider's lock", () => {
  const endsMs = [4000, 13_000, 16_000, 27_000, 33_000];
  const taking = (keyOf, lockedMs) =>
    log(
      opening(),
      walk(0),
      launch,
      ...endsMs.map((endMs, at) => [
        ...begin(10, `oven_vm.n${at}`),
        plugin(20, "oven", `[DEBUG] Locking "${keyOf(at)}"`),
        plugin(lockedMs(at), "oven", `[DEBUG] Locked "${keyOf(at)}"`),
        ...done(endMs, `oven_vm.n${at}`),
      ]),
    );

  it("took turns, at a key that stays behind", async () => {
    const text = taking(
      () => "open door",
      (at) => endsMs[at - 1] ?? 21,
    );
    const [first] = await findingsOf(text);
    expect(first.facts).toMatchObject({ evidence: "lock", resources: 5, atOnce: 1 });
    expect(wordsOf(first)).toContain("4 calls waited for one of its locks");
    expect(JSON.stringify(read(text))).not.toContain("door");
  });

  it("did not, if each had its lock at once", async () => {
    const findings = await findingsOf(taking(String, () => 21));
    expect(findings.map(({ rule }) => rule)).not.toContain("limited_concurrency");
  });
});

it("names the blocks of which one failed in validation, where no line says which", async () => {
  const graph = { "a_b.good": [], "a_b.one": ["a_b.good"], "a_b.two": [], "output.o": [] };
  const visits = Object.keys(graph).flatMap((name, at) => [
    [10 + at, "TRACE", `vertex "${name}": starting visit (*terraform.NodeValidatableResource)`],
    ...done(10 + at, name),
  ]);
  const last = { "a_b.after": ["a_b.good", "a_b.one", "a_b.two"], root: ["a_b.after", "output.o"] };
  const skips = Object.keys(last).map((name) => [20, "TRACE", `dag/walk: upstream of "${name}" errored, so skipping`]);
  const text = log(opening('"plan"'), walk(0, { ...graph, ...last }, "Validate"), visits, skips);
  const [first] = await findingsOf(text.replace("1.15.5", "0.14.11"));
  expect(wordsOf(first)).toContain("at least one of a_b.one, a_b.two, since");
});

it("gives a provider the panic whose first line has lost its prefix", async () => {
  const stack = ["", "goroutine 7 [running]:", "main.create(0xc0)", "\t/src/oven/vm.go:80 +0x1a"];
  const before = log(opening(), walk(0), launch, begin(10, ADDRESS), [says(20, "Creating the disk")]);
  const after = log(stack.map((row) => plugin(30, "oven", `${row} `)));
  const [{ facts }] = await findingsOf(`${before}panic: index out of range\n${after}`);
  expect(facts).toMatchObject({ provider: "oven", error: "index out of range", frames: ["main.create (vm.go:80)"] });
});

it("says that a change of a destroy is one, though an info log does not", async () => {
  const lines = [
    [10, "INFO", "backend/local: apply calling Apply"],
    [20, "INFO", `Starting apply for ${ADDRESS}`],
    [9000, "INFO", "provider: plugin process exited: plugin=terraform-provider-oven_v1.0.0 id=7"],
  ];
  for (const args of ['"destroy"', '"apply", "-destroy"'])
    expect((await findingsOf(log(opening(args).slice(0, 2), lines)))[0].facts.verb).toBe("delete");
});

it("gives a panic the failures that a log tells only of their blocks", async () => {
  const vertex = (atMs, name, text) => [atMs, "TRACE", `vertex "${name}": ${text}`];
  const lines = [
    vertex(5, ADDRESS, "starting visit (*terraform.NodePlannableResource)"),
    vertex(6, ADDRESS, "expanding dynamic subgraph"),
    vertex(10, `${ADDRESS}[0]`, "starting visit (*terraform.NodePlannableResourceInstance)"),
    [11, "TRACE", `EvalReadState: reading state for ${ADDRESS}[0]`],
    vertex(12, `${ADDRESS}[1]`, "starting visit (*terraform.NodePlannableResourceInstance)"),
    [13, "TRACE", `EvalReadState: reading state for ${ADDRESS}[1]`],
    plugin(5000, "oven", "panic: index out of range"),
    ...[0, 1].map((key) => vertex(5010, `${ADDRESS}[${key}]`, "visit complete")),
    vertex(5011, ADDRESS, "dynamic subgraph encountered errors"),
    vertex(5012, ADDRESS, "visit complete"),
  ];
  const findings = await findingsOf(
    log(opening('"plan"'), walk(0, {}, "Plan"), lines).replace(/version: \S+/, "version: 0.14.9"),
  );
  expect(findings.map(({ rule }) => rule)).not.toContain("resource_failure");
  expect(findings[0].facts.victims.names).toEqual([ADDRESS]);
});
