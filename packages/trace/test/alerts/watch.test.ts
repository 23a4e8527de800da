import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { cover, nothingCovered } from "../../src/alerts/rules/covered-time.ts";
import { scene, us } from "./scene.ts";

const vertex = (name, from, rest) => ({
  spanId: name,
  name,
  startUs: us(from),
  sinceUs: us(from),
  countBlocked: () => 3,
  ...rest,
});

describe("a stall", () => {
  const lastCall = { name: "RDS.DescribeDBInstances", startUs: us(305), open: false };
  const stuck = { lastProgressUs: us(10), working: [vertex("db", 10, { lastCall })] };

  it("says which call is only probably its last, and gives that in no field", () => {
    const run = scene();
    const likely = { name: "RDS.CreateDBInstance", startUs: us(9), open: true, inferred: true };
    run.heartbeat(311, { lastProgressUs: us(10), working: [vertex("db", 5, { lastCall: likely })] });
    expect(run.told()).toEqual([expect.stringContaining("last call probably RDS.CreateDBInstance (still open),")]);
    expect(run.notices[0].details.call).toBeUndefined();
  });

  it("searches the graph once for a stall, however long it lasts", () => {
    const run = scene();
    let searches = 0;
    const working = [vertex("db", 1, { countBlocked: () => ++searches })];
    for (let at = 302; at < 400; at++) run.event(at, { working });
    expect(searches).toBe(1);
  });

  it("is not a wait for approval, or a log that has simply ended", () => {
    const run = scene();
    run.heartbeat(2000, { ...stuck, awaitingInput: true });
    run.heartbeat(3000);
    expect(run.notices).toEqual([]);
  });

  it("is work that may be queued or over, but only when nothing else is at work, and nothing happens", () => {
    const run = scene();
    const unsure = vertex("local.name", 1, { seenUs: 0 });
    run.event(900, { lastProgressUs: us(800), working: [unsure] });
    run.event(1200, { lastProgressUs: us(800), working: [unsure, vertex("db", 1000)] });
    expect(run.notices).toEqual([]);
    run.event(1600, { lastProgressUs: us(1250), working: [unsure] });
    expect(run.notices).toMatchObject([{ firedUs: us(1550), details: { vertex: "local.name" } }]);
  });

  it("is a save that hangs, and of the rest only what is in a call", () => {
    const run = scene();
    const calling = vertex("calling", 1, { lastCall: { ...lastCall, open: true } });
    run.heartbeat(400, { own: vertex("save state", 2), working: [vertex("held up", 1), calling] });
    expect(run.notices.map(({ details }) => [details.vertex, details.others])).toEqual([
      ["save state", undefined],
      ["calling", undefined],
    ]);
  });

  it("leaves a span alone when only a heartbeat saw it", () => {
    const run = scene();
    run.heartbeat(310.2, stuck);
    run.event(309.9, stuck);
    expect(run.finish("vertex", "db", 5, 309.9).events).toEqual([]);
    expect(run.notices.map((n) => n.status)).toEqual(["firing", "resolved"]);
  });

  it("does not count the silence that it waited out as the notice's age, and no more than that", () => {
    const run = scene({ stalledMs: 900_000 });
    run.event(10, stuck);
    run.heartbeat(86_400, stuck);
    expect(run.notices[0].silentMs).toBe(900_000);
  });
});

it("tells of a long wait for the state lock, and of its end", () => {
  const run = scene({ stalledMs: 60_000 });
  const waiting = { stateLock: { spanId: "lock", startUs: us(1) } };
  run.heartbeat(60, waiting);
  expect(run.notices).toEqual([]);
  run.heartbeat(61, waiting);
  const span = run.finish("step", "lock", 1, 91, { "terraform.step": "state_lock" });
  expect(run.told()).toEqual([
    "firing: No state lock after waiting 1m",
    "resolved: The wait for the state lock ended after 1m 30s",
  ]);
  expect(span.events).toMatchObject([{ name: "terraform.alert.state_lock", timeUs: us(61) }]);
});

describe("throttling", () => {
  const retry = (run, at, seconds) =>
    run.finish("http", "SSM.PutParameter", at, at, {
      "terraform.provider": "aws",
      "terraform.throttled": true,
      "terraform.backoff_ms": seconds * 1000,
    });

  it("fires once at its share of the run, and marks the run", () => {
    const run = scene();
    retry(run, 80, 20);
    expect(run.notices).toEqual([]);
    retry(run, 100, 20);
    retry(run, 120, 20);
    const { events } = run.finish("run", "run", 0, 200);
    expect(run.told()).toEqual([
      "firing: Retries have taken 40s, 40% of the run: last SSM.PutParameter, 2 throttled so far",
      "resolved: The run ended; retries took 1m, 30% of the run",
    ]);
    expect(events).toMatchObject([{ name: "terraform.alert.throttled", timeUs: us(100) }]);
  });

  it.each([
    [undefined, 1],
    [503, 1],
    [200, 0],
  ])("counts a retry that ends with status %s %i times", (status, count) => {
    const run = scene();
    run.finish("http", "IAM.CreateRole", 0, 40, {
      "http.request.resend_count": 1,
      "http.response.status_code": status,
    });
    expect(run.notices).toHaveLength(count);
  });

  it("counts calls that wait side by side once", () => {
    const run = scene();
    for (let n = 0; n < 10; n++) retry(run, 30, 20);
    expect(run.notices).toEqual([]);
  });

  it("leaves the wait for approval out of the run", () => {
    const [quick, slow] = [scene(), scene()];
    quick.finish("step", "approval", 10, 950, { "terraform.step": "approval" });
    for (const run of [quick, slow]) retry(run, 1000, 40);
    expect([quick.notices.length, slow.notices.length]).toEqual([1, 0]);
  });

  it("measures the union of any intervals, in any order", () => {
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.nat(300), fc.nat(30)), { maxLength: 60 }), (intervals) => {
        const time = nothingCovered();
        for (const [from, length] of intervals) cover(time, from, from + length);
        const points = intervals.flatMap(([from, length]) => Array.from({ length }, (_, n) => from + n));
        expect(time.totalUs).toBe(new Set(points).size);
      }),
      { seed: 5 },
    );
  });

  it("stays small over a long run", () => {
    const time = nothingCovered();
    for (let n = 0; n < 10_000; n++) cover(time, n * 10, n * 10 + 1);
    expect([time.totalUs, time.recent.length]).toEqual([10_000, 256]);
  });
});

it("tells of a provider's crash once, before the run ends, and not of Terraform's own", () => {
  const exception = (type, message, provider) => ({
    name: "exception",
    timeUs: us(4),
    attributes: { "exception.type": type, "exception.message": message, "terraform.provider": provider },
  });
  const exceptions = [
    exception("provider panic", "nil map\ngoroutine 1", "vcd"),
    exception("provider exit", "exit status 2", "vcd"),
    exception("core panic", "oops"),
  ];
  const run = scene();
  run.heartbeat(5, { exceptions });
  expect(run.told()).toEqual(["firing: Provider vcd crashed: nil map"]);
  const span = run.finish("run", "run", 0, 9, { "terraform.result": "failure" }, { events: [...exceptions] });
  expect(run.told().slice(1)).toEqual(["resolved: The run ended (failure)"]);
  expect(span.events.slice(3)).toMatchObject([{ name: "terraform.alert.provider_crash" }]);
});

it.each([
  [{ timesUs: [us(4.2)], countedUs: us(4.2) }, ", because memory ran out", true],
  [{ timesUs: [], countedUs: us(4.2) }, ", and not for memory", false],
  [{ timesUs: [], countedUs: us(3.9) }, "", undefined],
  [{ timesUs: [us(0.5)], countedUs: us(4.2) }, "", undefined],
])("says whether memory killed a provider, only where that is known: %j", (memoryKills, why, outOfMemory) => {
  const attributes = {
    "exception.type": "provider exit",
    "exception.message": "signal: killed",
    "terraform.provider": "aws",
  };
  const run = scene();
  run.heartbeat(5, { exceptions: [{ name: "exception", timeUs: us(4), attributes }], memoryKills });
  expect(run.told()).toEqual([`firing: Provider aws crashed: signal: killed${why}`]);
  expect(run.notices[0].details.outOfMemory).toBe(outOfMemory);
});
