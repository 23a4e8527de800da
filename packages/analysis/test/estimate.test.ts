import { describe, expect, it } from "vitest";
import { describeEstimate } from "../../present/src/estimate/words.ts";
import { estimateApply, PastTimes, remainingOf, timePlan } from "../src/estimate/index.ts";
import { changesOf } from "../src/profile/changes.ts";
import { apply, resource, run, runsOf } from "./runs.ts";

const create = (name, ...after) => ({ name, action: "create", provider: "aws", after });
const took = (address, seconds, more = {}) => ({ address, action: "create", ms: seconds * 1000, ...more });

async function estimateOf(
  steps,
  own,
  { others = [], parallelism = 10, saveMs = undefined, mostSteps = undefined } = {},
) {
  const past = new PastTimes();
  for (const times of own) past.add({ times, saveMs }, true);
  for (const times of others) past.add({ times }, false);
  const [plan] = await runsOf(run(0, [], { "terraform.command": "plan" }));
  return estimateApply(plan, steps, past, parallelism, mostSteps);
}
const thrice = (times) => [times, times, times];
const seconds = ({ estimateMs }) => Math.round(estimateMs / 1000);

describe("an estimate", () => {
  it("goes by a resource's own past, then its block's, its type's here and its type's anywhere", async () => {
    const steps = [create("aws_db.a[0]"), create("aws_db.a[7]", 0), create("aws_db.new", 1), create("aws_cdn.new", 2)];
    const own = [[took("aws_db.a[0]", 10), took("aws_db.a[1]", 20), took("aws_db.b", 90)]];
    const { criticalPath } = await estimateOf(steps, own, {
      others: [[took("aws_cdn.x", 40), took("aws_db.a[0]", 999)]],
    });
    expect(criticalPath.map(({ basis, durationMs }) => [basis, durationMs / 1000])).toEqual([
      ["resource", 10],
      ["block", 15],
      ["project", 20],
      ["all", 40],
    ]);
  });

  it("counts what has no history as nothing, and names it", async () => {
    const steps = [{ ...create("aws_db.a"), action: "delete" }, create("aws_db.a", 0), create("aws_cdn.b", 1)];
    const estimate = await estimateOf(steps, thrice([took("aws_db.a", 60)]));
    expect([seconds(estimate), estimate.changes, estimate.unknown]).toEqual([60, 2, ["aws_cdn.b", "aws_db.a"]]);
    expect(String(describeEstimate(estimate))).toContain("history: the delete of aws_db.a; the create of aws_cdn.b.");
  });

  it("promises no more than the low end of its range as the least", async () => {
    const estimate = await estimateOf([create("aws_db.a"), create("aws_cdn.b")], [[took("aws_db.a", 10)]]);
    expect(String(describeEstimate(estimate))).toMatch(
      /^At least 8s .* The changes that have history take about 10s\./,
    );
  });

  it("goes by the latest times once two in a row are far from the earlier ones", async () => {
    const after = async (...times) =>
      seconds(
        await estimateOf(
          [create("aws_db.a")],
          times.map((each) => [took("aws_db.a", each)]),
        ),
      );
    expect(await after(20, 20, 8, 8, 8, 8)).toBe(20);
    expect(await after(20, 8, 8, 8, 8)).toBeLessThan(10);
    expect(await after(8, 8, 20, 8, 8)).toBeLessThan(10);
  });

  it("takes another state's times only for what this one has never done", () => {
    const past = new PastTimes([
      { times: [took("aws_db.a", 900)], isOwn: true },
      ...thrice({ times: [took("aws_db.a", 60), took("aws_cdn.b", 5)], isOwn: true, isOtherState: true }),
    ]);
    for (const each of [past, new PastTimes(past.applies)])
      expect(["aws_db.a", "aws_cdn.b"].map((name) => each.usual(create(name)).ms)).toEqual([900_000, 5000]);
  });

  const twenty = Array.from({ length: 20 }, (_, at) => `aws_q.q[${at}]`);

  it("queues for slots", async () => {
    const history = thrice(twenty.map((name) => took(name, 10)));
    const [steps, secondsAt] = [
      twenty.map((name) => create(name)),
      async (parallelism) => seconds(await estimateOf(steps, history, { parallelism })),
    ];
    expect([await secondsAt(5), await secondsAt(20)]).toEqual([40, 10]);
  });

  it("keeps to a limit on concurrency that earlier applies met", async () => {
    const turns = twenty.map((name, at) => resource(name, Math.max(0, at - 9) * 2, (at + 1) * 2));
    const { times } = changesOf((await runsOf(apply(40, turns)))[0]);
    expect(
      seconds(
        await estimateOf(
          twenty.slice(0, 3).map((name) => create(name)),
          thrice(times),
        ),
      ),
    ).toBe(6);
  });

  it("finds the limit that creates met though their quick deletes came first, and says that it assumes it", async () => {
    const names = [4, 1, 5, 0, 2, 3].map((at) => `aws_q.q[${at}]`);
    const replaced = names.flatMap((name, at) => [
      resource(name, 0, 0.05, { attributes: { "terraform.action": "delete" } }),
      resource(name, 0.05, (at + 1) * 3),
    ]);
    const { times } = changesOf((await runsOf(apply(18, replaced)))[0]);
    const estimate = await estimateOf(
      names.slice(0, 2).map((name) => create(name)),
      thrice(times),
    );
    expect(seconds(estimate)).toBe(6);
    expect(String(describeEstimate(estimate))).toContain("It assumes that 2 actions are held to a limit");
  });

  it("sets aside a limit that most earlier applies did not meet", async () => {
    const [free, held] = [{}, { ms: 0, turnMs: 3000 }].map((more) => twenty.map((name) => took(name, 10, more)));
    const { lowMs, highMs } = await estimateOf([create(twenty[0])], [held, free, free]);
    expect([lowMs > 9000, highMs < 11_000]).toEqual([true, true]);
  });

  it("ends though a damaged trace gives its graph a cycle", async () => {
    const history = thrice([took("aws_a.a", 5), took("aws_a.b", 5)]);
    expect(seconds(await estimateOf([create("aws_a.a", 1, 0), create("aws_a.b", 0)], history))).toBe(10);
  });

  it("adds the saves of the state", async () => {
    // The first change starts the clock, the third is 30 s later, and one more save is at the end.
    const history = thrice([took("aws_a.a", 30), took("aws_a.b", 5), took("aws_a.c", 25)]);
    const steps = [create("aws_a.a"), create("aws_a.b", 0), create("aws_a.c", 1)];
    expect(seconds(await estimateOf(steps, history, { saveMs: 4000 }))).toBe(68);
  });

  it("is that of the typical times, with no range, where it may replay only a few steps", async () => {
    const history = [100, 140, 70].map((each) => [took("aws_db.a", each)]);
    const { lowMs, highMs } = await estimateOf([create("aws_db.a")], history, { mostSteps: 10 });
    expect([lowMs, highMs].map((ms) => Math.round(ms / 1000))).toEqual([103, 103]);
  });

  it("has a range as wide as the past was", async () => {
    const widthWith = async (...times) => {
      const { lowMs, highMs } = await estimateOf(
        [create("aws_db.a")],
        times.map((each) => [took("aws_db.a", each)]),
      );
      return highMs - lowMs;
    };
    expect(await widthWith(100, 101, 99)).toBeLessThan(12_000);
    expect(await widthWith(100, 140, 70)).toBeGreaterThan(60_000);
  });
});

describe("the time left", () => {
  function secondsLeft(steps, times, progress, parallelism = 10) {
    const past = new PastTimes(thrice({ times, isOwn: true }));
    const left = remainingOf(timePlan(steps, past), {
      graph: "",
      parallelism,
      done: "",
      open: [],
      latest: [],
      ...progress,
    });
    return left && { seconds: Math.round(left.ms / 10_000) * 10, unknown: left.unknown };
  }
  const chain = [create("aws_vpc.a"), create("aws_db.b", 0), create("aws_app.c", 1)];
  const times = [took("aws_vpc.a", 20), took("aws_db.b", 100), took("aws_app.c", 30)];

  it.each([
    [40, 90],
    [100, 30],
    [300, 130],
  ])("of a change of 100 s that has been open for %i s, with 30 s behind it, is %i s", (open, seconds) => {
    expect(secondsLeft(chain, times, { done: "100", open: [[1, open * 1000]] })).toEqual({ seconds, unknown: 0 });
  });

  it("is the least to expect where some changes have no history, and absent where all do", () => {
    expect(secondsLeft(chain, times.slice(0, 2), { done: "100" })).toEqual({ seconds: 100, unknown: 1 });
    expect(secondsLeft(chain, times.slice(0, 2), { done: "110" })).toBeUndefined();
  });

  it("follows the pace of the changes of a type that are over", () => {
    const names = Array.from({ length: 8 }, (_, at) => `aws_q.q[${at}]`);
    const [steps, usual] = [names.map((name) => create(name)), names.map((name) => took(name, 10))];
    const after = (ms) => ({ done: "1111", latest: [0, 1, 2, 3].map((index) => [index, ms]) });
    expect([10_000, 30_000].map((ms) => secondsLeft(steps, usual, after(ms), 1).seconds)).toEqual([40, 120]);
  });
});
