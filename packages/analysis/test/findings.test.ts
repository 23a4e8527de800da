import { expect, it } from "vitest";
import { apply, at, http, init, reportOf, resource, run, span, step, walk } from "./runs.ts";

const UNFINISHED = { "terraform.outcome": "unfinished" };
const titles = async (root) => (await reportOf(root)).findings.map(({ title }) => title);

it("ranks findings by the wall time at stake, and leaves out what is small", async () => {
  const root = run(100, [
    step("state_lock", 0, 25),
    init("aws", 25, 39),
    step("graph_build", 39, 40),
    walk("apply", 40, 100, [resource("aws_db.main", 40, 100)]),
  ]);
  expect(await titles(root)).toEqual([
    "aws_db.main took 1m to create, 60% of the run",
    "Getting the state lock took 25s, 25% of the run",
    "Starting providers held the run up for 14s, over 1 launch",
  ]);
});

it("tells polling from slow calls, and says when other work limits the saving", async () => {
  const polls = [0, 20, 40, 59].map((start) => http("RDS.Describe", start, start + 0.5));
  const { findings } = await reportOf(
    apply(60, [resource("aws_db.main", 0, 60, { children: polls }), resource("aws_nat.a", 0, 50)]),
  );
  expect(findings[0].details).toEqual([
    "The provider called RDS.Describe 4 times while it waited; API calls took only 2s.",
    "Other work runs beside it, so speeding up this alone would save only about 10s.",
  ]);
});

it("says what hung, its last call and what waited behind it", async () => {
  const attributes = { ...UNFINISHED, "terraform.blocked.count": 5, "terraform.blocked": ["a_b.c", "a_b.d"] };
  const children = [http("EC2.Run", 1, 2), http("EC2.Describe", 3, 90, { ...UNFINISHED, "terraform.log.line": 77 })];
  const report = await reportOf(
    apply(90, [resource("aws_vm.a", 0, 90, { attributes, children })], { "terraform.result": "incomplete" }),
  );
  expect(report.findings).toHaveLength(1);
  expect(report.findings[0].title).toBe("The run was still creating aws_vm.a after 1m 30s, when the log ended");
  expect(report.findings[0].details.slice(-2)).toEqual([
    "Its last call was EC2.Describe (line 77), which never returned.",
    "This held up a_b.c, a_b.d and 3 more.",
  ]);
  expect(report.open).toMatchObject([
    { name: "aws_vm.a", lastCall: { name: "EC2.Describe", open: true }, blockedCount: 5 },
  ]);
});

it("gives the last call that the trace records, and no earlier one of a run that records none", async () => {
  const open = { ...UNFINISHED, "terraform.resource.type": "aws_vm" };
  const recorded = {
    ...open,
    "terraform.last_call.name": "EC2.Run",
    "terraform.last_call.line": 77,
    "terraform.last_call.open": true,
    "terraform.last_call.inferred": true,
  };
  const planned = (attributes) => ({ attributes, children: [span("rpc", "PlanResourceChange", 0, 1)] });
  const vertices = [
    resource("aws_vm.a", 0, 90, planned(recorded)),
    resource("aws_vm.b", 1, 90, planned(open)),
    resource("aws_db.other", 2, 90, planned(UNFINISHED)),
    span("rpc", "ApplyResourceChange", 1, 90, open, [http("EC2.Run", 1, 90, { "terraform.log.line": 77 })]),
  ];
  const report = await reportOf(apply(90, vertices, { "terraform.result": "incomplete" }));
  expect(report.findings[0].details).toContain("Its last call was probably EC2.Run (line 77), which never returned.");
  expect(report.open.map(({ name, lastCall }) => [name, lastCall?.name, lastCall?.inferred])).toEqual([
    ["aws_vm.a", "EC2.Run", true],
    ["aws_vm.b", undefined, undefined],
    ["aws_db.other", "PlanResourceChange", undefined],
  ]);
});

it("names a wait for the lock that never ended", async () => {
  const [first] = await titles(run(30, [step("state_lock", 0, 30, UNFINISHED)], { "terraform.result": "incomplete" }));
  expect(first).toBe("The run was still waiting for the state lock after 30s, when the log ended");
});

it("blames a panic, not the error that it causes", async () => {
  const stack = [
    "goroutine 9 [running]:",
    "panic({0x1, 0x2})",
    "\t/go/runtime/panic.go:7 +0x1",
    "example.com/p/sdk.(*VM).Add(0xc0, 0x1)",
    "\t/src/sdk/vm.go:95 +0xd9c",
  ];
  const attributes = {
    "exception.type": "provider panic",
    "exception.message": "index out of range",
    "exception.stacktrace": stack.join("\n"),
    "terraform.provider": "vcd",
  };
  const skipped = resource("vcd_b.c", 5, 5, { after: ["vcd_vm.a"], attributes: { "terraform.outcome": "skipped" } });
  const events = [{ name: "exception", timeUs: at(5), attributes }];
  const { findings } = await reportOf(
    apply(
      5,
      [resource("vcd_vm.a", 0, 5, { error: "unexpected EOF" }), skipped],
      { "terraform.result": "failure" },
      { events },
    ),
  );
  expect(findings).toMatchObject([
    {
      kind: "crash",
      title: "The vcd provider panicked while creating vcd_vm.a: index out of range",
      details: ["In sdk.(*VM).Add (vm.go:95).", "This held up vcd_b.c."],
    },
  ]);
});

it("names what an interrupt cut short, apart from what had failed before it", async () => {
  const vertices = [
    resource("a_b.early", 0, 1, { error: "denied" }),
    resource("a_b.stuck", 0, 60, { error: "execution halted" }),
  ];
  expect(await titles(apply(60, vertices, { "terraform.result": "cancellation" }))).toEqual([
    "The run was interrupted after 1m, 1m of it creating a_b.stuck",
    "a_b.early failed after 1s: denied",
  ]);
});

it("names a resource once, though an interrupt cut two of its spans short", async () => {
  const halted = (address, start) => resource(address, start, 60, { error: "execution halted" });
  const vertices = [halted("a_b.stuck", 0), halted("a_b.stuck", 10), halted("a_b.other", 20)];
  const { findings } = await reportOf(apply(60, vertices, { "terraform.result": "cancellation" }));
  expect(findings[0].details).toContain("Also cut short: a_b.other.");
});

it("groups resources that failed alike", async () => {
  const failed = ["a_b.c", "a_b.d", "a_b.e"].map((name) => resource(name, 0, 3, { error: "quota exceeded" }));
  expect(await titles(apply(3, failed, { "terraform.result": "failure" }))).toEqual([
    "a_b.c and 2 more failed after 3s: quota exceeded",
  ]);
});

it("marks times from whole-second stamps as estimates, and makes nothing of one second", async () => {
  const old = { "terraform.log.coarse": true };
  const { findings, notes } = await reportOf(apply(42, [resource("a_b.c", 0, 42)], old));
  expect(findings[0]).toMatchObject({ title: "a_b.c took about 42s to create, 100% of the run", estimated: true });
  expect(notes[0]).toContain("whole-second");
  expect(await titles(apply(1, [resource("a_b.c", 0, 1)], old))).toEqual([]);
});
