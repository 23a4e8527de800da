import { describe, expect, it } from "vitest";
import { renderTrends } from "../../../present/src/trends/render.ts";
import { newSlowdown } from "../../src/trends/slowdown.ts";
import { madeUp } from "./made-up.ts";
import { HOUR_MS, seriesOf, trendIn } from "./series.ts";

const changesOf = async (runs) => (await trendIn(runs)).changes;
const changeIn = async (...parts) => {
  const { changes } = await trendIn(await seriesOf(...parts));
  expect(changes).toHaveLength(1);
  return changes[0];
};

describe("steps", () => {
  it("finds 95% of +30% steps within two runs, and alarms on at most 3% of flat series", async () => {
    const draw = madeUp(1);
    let [found, alarmed] = [0, 0];
    for (let series = 0; series < 200; series++) {
      const place = 10 + (series % 21);
      const changes = await changesOf(draw(40, (at) => (at >= place ? 1.3 : 1)));
      found += +changes.some(({ firstRun }) => Math.abs(firstRun.id.slice(3) - place) <= 2);
      alarmed += +((await changesOf(draw(40))).length > 0);
    }
    expect(found).toBeGreaterThanOrEqual(190);
    expect(alarmed).toBeLessThanOrEqual(6);
  });

  it("names a pull request only if all the runs since are of it", async () => {
    const slow = (pullRequest) => [3, { each: 8 }, { branch: "slow", pullRequest }];
    const change = await changeIn([10, {}, { pullRequest: "6" }], slow("7"), slow("8"));
    expect(change.reasons).toContain("All 6 runs since are of branch slow.");
  });

  it("blames no branch that the pull requests before were of too", async () => {
    const of = (pullRequest) => ({ branch: "develop", onDefaultBranch: false, pullRequest });
    const change = await changeIn([10, {}, of("6")], [3, { each: 8 }, of("7")], [3, { each: 8 }, of("8")]);
    expect(change.reasons.join()).not.toContain("runs since are of");
  });

  it("tells a slowdown that is over from one that holds", async () => {
    const { changes } = await trendIn(await seriesOf([10, {}], [8, { each: 8 }], [8, {}]));
    expect(changes).toMatchObject([
      {
        direction: "slower",
        holds: false,
        firstRun: { id: "run10" },
        text: expect.stringMatching(/^went up from 26s to 46s on /),
      },
      {
        direction: "faster",
        holds: true,
        firstRun: { id: "run18" },
        text: expect.stringMatching(/^26s, down from 46s since /),
      },
    ]);
  });

  it("takes a few slow runs, or a change of under half a second, for none", async () => {
    expect((await trendIn(await seriesOf([10, {}], [3, { each: 8 }], [10, {}], [2, { each: 8 }]))).changes).toEqual([]);
    const quick = madeUp(2)(40, (at) => (at < 20 ? 0.002 : 0.004));
    expect(await changesOf(quick)).toEqual([]);
  });
});

describe("the runs of a trend", () => {
  const [main, other] = [
    { branch: "main", onDefaultBranch: true },
    { branch: "slow", onDefaultBranch: false },
  ];

  it("are the default branch's", async () => {
    const runs = await seriesOf([10, {}, main], [6, { each: 8 }, other]);
    expect(await trendIn(runs)).toMatchObject({
      runs: 10,
      changes: [],
      notes: [expect.stringContaining("out 6 runs")],
    });
    expect(await trendIn(runs, { sinceMs: runs[10].startedAtMs })).toMatchObject({ runs: 6, changes: [] });
  });

  it("are all where none is of that, and one branch's step is then named for it and gets no notice", async () => {
    const runs = await seriesOf([10, {}, { branch: "a" }], [6, { each: 8 }, { branch: "slow" }]);
    const { changes } = await trendIn(runs);
    expect(changes[0].reasons).toContain("All 6 runs since are of branch slow.");
    expect(newSlowdown(runs, changes, [], Date.now())).toBeUndefined();
  });

  it("have a change of their period, though the level before it lies outside", async () => {
    const runs = await seriesOf([10, { each: 2 }], [10, {}], [9, { each: 8 }]);
    for (const period of [{ sinceMs: runs[17].startedAtMs }, { limit: 12 }]) {
      expect(await trendIn(runs, period)).toMatchObject({ runs: 12, changes: [{ firstRun: { id: "run20" } }] });
    }
    expect((await trendIn(runs, { limit: 8 })).changes).toEqual([]);
  });
});

describe("causes", () => {
  it("names the version, the type and the commit", async () => {
    const change = await changeIn(
      [10, {}, { commit: "a".repeat(40) }],
      [6, { each: 8, aws: "5.82.0" }, { commit: "4f2a1c9e55" }],
    );
    expect(change.text).toMatch(/^46s, up from 26s since \d+ \w+( \d+)? \(commit 4f2a1c9\)\.$/);
    expect(change.reasons).toEqual([
      "aws went from 5.80.0 to 5.82.0; refreshing aws_route53_record costs 20s more (4s → 8s each).",
    ]);
    expect(change.causes[0]).toMatchObject({
      kind: "type",
      name: "aws_route53_record",
      effectMs: 20_000,
      beforeCount: 50,
    });
  });

  it("says of data sources that they are read", async () => {
    const change = await changeIn([10, { type: "data.http" }], [6, { type: "data.http", each: 8 }]);
    expect(change.reasons).toEqual(["Reading data sources of type http costs 20s more (4s → 8s each)."]);
  });

  it("blames neither a resource off the critical path, nor a version whose work is the same", async () => {
    const change = await changeIn([10, {}], [6, { read: 11, aside: 15, aws: "5.82.0" }]);
    expect(change.causes.map(({ name }) => name)).toEqual(["reading state"]);
    expect(change.reasons).toEqual([
      "Reading state costs 10s more.",
      "At the same time aws went from 5.80.0 to 5.82.0, but its own work accounts for little of the change.",
    ]);
  });

  it("draws on all the runs of a side, so the first run's own bad luck is no cause", async () => {
    const change = await changeIn(
      [10, {}],
      [1, { each: 8, read: 9 }],
      [5, { each: 8 }],
      [4, { each: 8, aws: "5.82.0" }],
    );
    expect([change.causes.filter(({ kind }) => kind === "phase"), change.versions]).toEqual([[], []]);
  });

  it("says that the work grew, unless each resource also takes longer", async () => {
    const grown = await changeIn([10, {}], [6, { records: 100 }]);
    expect(grown.reasons[0]).toBe("The work grew, from 51 to 101 resources, which likely accounts for most of it.");
    expect((await changeIn([10, {}], [6, { records: 60, each: 12 }])).work).toEqual({
      before: 51,
      after: 61,
      explains: false,
    });
  });

  it("puts a slow machine down to load, until it has lasted a day", async () => {
    const busy = await trendIn(await seriesOf([10, {}], [6, { local: 3 }]));
    expect([busy.changes, busy.notes]).toEqual([[], [expect.stringContaining("likely the load on the machine")]]);
    expect((await changeIn([10, {}], [26, { local: 3 }])).reasons[0]).toMatch(/^Likely a slower or busier machine/);
  });

  it("says when too little is kept", async () => {
    expect((await changeIn([10, {}, { profile: undefined }], [6, { each: 8 }])).reasons).toEqual([
      "The history keeps too little detail of these runs to say why.",
    ]);
  });
});

describe("applies", () => {
  const changing = (count, each, type?) => ({ changes: { count, each, type } });

  it("calls no larger change a slowdown", async () => {
    const { changes, notes } = await trendIn(await seriesOf([10, changing(5, 30)], [8, changing(40, 30)]));
    expect([changes, notes]).toEqual([
      [],
      [expect.stringContaining("the work grew: they change 40 resources, against 5")],
    ]);
  });

  it("nor a change of slower resources", async () => {
    const { changes, notes } = await trendIn(
      await seriesOf([10, changing(5, 30)], [8, changing(5, 300, "aws_db_instance")]),
    );
    expect([changes, notes]).toEqual([[], [expect.stringContaining("cannot be compared")]]);
  });

  it("finds a slowdown among applies of all sizes", async () => {
    const sized = (each) => (at) => changing([1, 60, 20, 5, 90, 30][at % 6], each);
    const change = await changeIn([12, sized(30)], [12, sized(50)]);
    expect(change).toMatchObject({ direction: "slower", likeForLike: true, firstRun: { id: "run12" } });
    expect(change.reasons[0]).toMatch(/^Creating aws_instance costs .* more \(30s → 50s each\)\.$/);
  });
});

describe("a notice", () => {
  const noticeOf = async (runs, told = [], nowMs = Date.now()) =>
    newSlowdown(runs, (await trendIn(runs)).changes, told, nowMs);

  it("comes at the fifth slow run, once, and again only for another slowdown", async () => {
    const runs = await seriesOf([10, {}], [8, { each: 8 }], [6, { each: 16 }], [6, {}], [6, { each: 8 }]);
    const [told, sentAt] = [[], []];
    for (let length = 1; length <= runs.length; length++) {
      const notice = await noticeOf(runs.slice(0, length), told);
      if (notice) [told[told.length], sentAt[sentAt.length]] = [notice.told, length];
    }
    expect(sentAt).toEqual([15, 23, 35]);
  });

  it("is not for old runs, more work, or one pull request's runs", async () => {
    const runs = await seriesOf([10, {}], [6, { each: 8 }]);
    expect(await noticeOf(runs)).toBeDefined();
    expect(await noticeOf(runs, [], Date.now() + 31 * 24 * HOUR_MS)).toBeUndefined();
    expect(await noticeOf(await seriesOf([10, {}], [6, { records: 100 }]))).toBeUndefined();
    expect(await noticeOf(await seriesOf([10, {}], [6, { each: 8 }, { pullRequest: "7" }]))).toBeUndefined();
  });
});

it("draws a series, marks its step, and keeps its name from a terminal and a CI runner", async () => {
  const trend = await trendIn(await seriesOf([6, {}], [4, { each: 8 }]));
  const text = renderTrends(
    { version: 1, series: [{ ...trend, project: "::error::\u001b[2Jx\ny", command: "plan" }] },
    { width: 100, color: false },
  );
  expect(text).toMatch(/^: :error::x y plan: 46s, up from 26s since /);
  expect(text).toContain("\n  ▅▅▅▅▅▅████\n        ^\n");
});
