import { expect, it } from "vitest";
import { answer } from "../src/measure/questions.ts";
import { apply, batches, http, reportOf, resource, rpc, run, runsOf, span, step, vertex, walk } from "./runs.ts";

const seconds = (report) => report.whatIf.map(({ walkMs }) => Number((walkMs / 1000).toPrecision(2)));
const adviceOf = (report) => report.findings.flatMap((finding) => finding.advice?.text ?? []);

it("predicts fewer and more slots, and the floor", async () => {
  const report = await reportOf(apply(240, batches(40, 60, 10)), [1, 4, 10, 20, 40, 500]);
  expect(seconds(report)).toEqual([2400, 600, 240, 120, 60, 60]);
  expect(report.floor).toEqual({ walkMs: 60_000, runMs: 60_000 });
  expect(adviceOf(report)).toEqual(["-parallelism=40 would save about 3m, if the API takes that many at once."]);
});

it("gives no advice for a chain, which no setting shortens", async () => {
  const chain = Array.from({ length: 12 }, (_, i) =>
    resource(`a_b.c${i}`, i * 5, i * 5 + 5, { after: i ? [`a_b.c${i - 1}`] : [] }),
  );
  const report = await reportOf(apply(60, chain), [1, 50]);
  expect(seconds(report)).toEqual([60, 60]);
  expect(adviceOf(report)).toEqual([]);
  expect(report.findings[0].title).toBe("A chain of 12 resources, each waiting on the one before, took 1m");
});

it("replays every walk, in which an expansion holds no slot while its instances run", async () => {
  const plan = walk("plan", 0, 20, [
    vertex("expand", "aws_thing.t (expand)", 0, 10, { children: batches(20, 5, 10) }),
    vertex("expand", "a_b.c (expand)", 10, 20, {
      after: ["aws_thing.t (expand)"],
      children: [resource("a_b.c", 10, 20)],
    }),
  ]);
  const report = await reportOf(run(30, [plan, walk("apply", 22, 30, [resource("a_b.c", 22, 30)])]), [1, 20]);
  expect(seconds(report)).toEqual([8, 8]);
  expect(report.whatIf.map(({ runMs }) => Math.round(runMs / 1000))).toEqual([120, 25]);
});

it("does not let resources that lose a dependency jump the queue for slots", async () => {
  const provider = vertex("provider", "provider.a", 0, 1);
  provider.attributes["terraform.provider"] = "a";
  const block = (name, start, after, lengths) => [
    vertex("expand", `${name} (expand)`, start, start + 0.01, { after }),
    ...lengths.map(([from, to], index) => resource(`${name}[${index}]`, from, to, { after: [`${name} (expand)`] })),
  ];
  // Terraform drops the edge from a_b.app's expansion to the provider, because a_b.net implies it.
  const vertices = [
    provider,
    ...block("a_b.db", 1, ["provider.a"], [[1.01, 41]]),
    ...block("a_b.net", 1, ["provider.a"], [[1.01, 31]]),
    ...block(
      "a_b.app",
      31,
      ["a_b.net[0]"],
      [
        [31.01, 41],
        [31.01, 41],
        [41, 51],
      ],
    ),
  ];
  const [tree] = await runsOf(apply(51, vertices, { "terraform.parallelism": 3 }));
  expect(answer(tree, { waiter: "a_b.app", awaited: "a_b.net" }).runMs / 1000).toBeCloseTo(41, 0);
});

it("says that throttling may undo the gain", async () => {
  const throttled = (start, index) => ({
    children: index ? [] : [http("SSM.Put", start, start + 1, { "terraform.throttled": true })],
  });
  const report = await reportOf(apply(240, batches(40, 60, 10, throttled)));
  expect(adviceOf(report)[0]).toContain("throttling may undo the gain");
  expect(report.whatIfNotes[0]).toContain("throttling may undo the gain");
});

it("promises nothing from more slots where Terraform's own work is the limit", async () => {
  const quickCall = (start) => ({ children: [rpc("aws", start, start + 0.001)] });
  const report = await reportOf(apply(40, batches(400, 1, 10, quickCall)), [2, 50]);
  expect(seconds(report)).toEqual([40, 40]);
  expect(adviceOf(report)).toEqual([]);
  expect(report.findings[0].kind).toBe("own_work");
});

it("counts provisioners, and calls that are tied to no resource, as work that overlaps", async () => {
  const provisioned = (start) => ({ children: [rpc("aws", start, start), step("provisioner", start, start + 10)] });
  expect(seconds(await reportOf(apply(20, batches(20, 10, 10, provisioned)), [20]))).toEqual([10]);
  const calls = batches(20, 10, 10).map((_, index) => rpc("aws", index < 10 ? 0 : 10, index < 10 ? 10 : 20));
  expect(seconds(await reportOf(apply(20, [...batches(20, 10, 10), ...calls]), [20]))).toEqual([10]);
});

it("gives only a bound without edges, and no advice for a run that stopped early", async () => {
  const bare = span("walk", "walk apply", 0, 240, { "terraform.walk": "apply" }, batches(40, 60, 10));
  const debug = await reportOf(run(240, [bare], { "terraform.log.level": "debug" }), [40]);
  expect([debug.estimated, seconds(debug), adviceOf(debug)]).toEqual([
    true,
    [240],
    [expect.stringContaining("saves up to 3m")],
  ]);
  expect(debug.whatIfNotes[0]).toContain("no dependency edges");

  const failing = batches(40, 60, 10, (_, index) => (index === 39 ? { error: "no" } : {}));
  expect(adviceOf(await reportOf(apply(240, failing, { "terraform.result": "failure" })))).toEqual([]);
});

it("draws the order of the queue afresh, whoever happened to go first", async () => {
  // On two slots these take 10s, unless the long one goes last: 15s, one time in three.
  const predicted = async (lags) => {
    const vertices = [10, 5, 5].map((length, index) => resource(`a_b.c${index}`, lags[index], lags[index] + length));
    return (await reportOf(apply(10.02, vertices), [2])).whatIf[0].walkMs;
  };
  for (const lags of [
    [0, 0.02, 0.02],
    [0.02, 0, 0],
  ])
    expect(Math.abs((await predicted(lags)) - 11_700)).toBeLessThan(800);
});

it("takes a long idle wait for an edge that the log lacks", async () => {
  const late = resource("a_b.late", 50, 60, { after: ["a_b.quick"] });
  const report = await reportOf(apply(60, [resource("a_b.quick", 0, 1), resource("a_b.slow", 0, 50), late]));
  expect(report.floor.runMs).toBe(60_000);
  // The critical path is the trace's, and holds only what the log names.
  expect(report.walks[0].criticalPath).toMatchObject([{ name: "a_b.quick" }, { name: "a_b.late", waitedMs: 49_000 }]);
});

it("takes a chain 10,000 deep, and a cycle", async () => {
  const chain = Array.from({ length: 10_000 }, (_, i) =>
    resource(`a_b.c${i}`, i, i + 1, { after: [`a_b.c${i ? i - 1 : 9999}`] }),
  );
  const report = await reportOf(apply(10_000, chain), [3]);
  expect(report.walks[0].criticalPath).toHaveLength(10_000);
  expect(seconds(report)).toEqual([10_000]);
});
