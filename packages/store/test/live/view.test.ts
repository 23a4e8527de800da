import { describe, expect, it } from "vitest";
import { renderTop } from "../../../present/src/live/text.ts";
import { lockHolder, readPublished, viewOf } from "../../src/live/view.ts";
import { told } from "./runs.ts";

describe("the holder of a lock", () => {
  const holderFor = (waiter, ...others) =>
    viewOf([
      told("1", { lock: { status: "waiting" }, ...waiter }),
      ...others.map((other, n) => told(String(n + 2), { lock: { status: "held", backend: "s3" }, ...other })),
    ]).find(({ id }) => id.startsWith("1")).lock.holder;
  const [a, b] = [{ stateDigest: "a" }, { stateDigest: "b" }];

  it.each([
    ["the same state, under any name", a, [b, { ...a, project: "other", host: "runner-2" }], ["3", true]],
    ["the same names, with no profile", {}, [{ host: "runner-2" }], ["2", false]],
    ["the same state, but lost", a, [{ ...a, status: "lost" }], ["2", false]],
    ["the same state, beside one that is lost", a, [a, { ...a, status: "lost" }], ["2", true]],
    ["two that seem to hold it", a, [a, a], ["3", false]],
  ])("is named for %s", (_, waiter, others, expected) => {
    const { id, certain } = holderFor(waiter, ...others);
    expect([id[0], certain]).toEqual(expected);
  });

  it.each([
    ["the same names and another state", a, b],
    ["another workspace", {}, { workspace: "prod" }],
    ["no project", { project: undefined }, { project: undefined }],
    ["a local state on another machine", {}, { host: "runner-2", lock: { status: "held", backend: "local" } }],
    ["one that waits too", a, { ...a, lock: { status: "waiting" } }],
    ["one that takes no lock", a, { ...a, lock: undefined }],
  ])("is not named for %s", (_, waiter, other) => expect(holderFor(waiter, other)).toBeUndefined());

  it("is found by a profile that is not passed on", () => {
    expect(viewOf([told("1", a)])[0]).not.toHaveProperty("stateDigest");
  });
});

it("shows a run once, as it was last heard from, and those with alerts first", () => {
  const alerts = [{ kind: "stalled", summary: "Stuck" }];
  const runs = viewOf([told("1"), told("1", { status: "lost", ageMs: 9000 }), told("2", { alerts })]);
  expect(runs.map(({ id, status }) => `${id[0]} ${status}`)).toEqual(["2 running", "1 running"]);
});

it.each(["", "null", '{"version":2,"runs":[]}', '{"version":1,"runs":[{"id":1}]}'])("reads no runs from %j", (text) =>
  expect(readPublished(text)).toBeUndefined(),
);

describe("the screen", () => {
  const item = (name, blockedCount = 0) => ({ name, durationMs: 5000, blockedCount, retries: 2, lastCall: "S3.Put" });
  const open = [...Array.from({ length: 9 }, (_, n) => item(`module.${"long".repeat(20)}.r[${n}]`)), item("a.hang", 4)];
  const alerts = [{ kind: "stalled", summary: "Stuck on a.b" }];

  it.each([
    [40, 10],
    [80, 24],
    [200, 50],
  ])("fits %i columns and %i rows, and accounts for every run", (width, height) => {
    for (const count of [1, 3, 15, 200]) {
      const runs = Array.from({ length: count }, (_, n) => told(`f${n}f`, { open, alerts: n < 2 ? alerts : [] }));
      const text = renderTop(runs, { width, height, color: false });
      const lines = text.trimEnd().split("\n");
      expect(lines.length).toBeLessThanOrEqual(height);
      expect(Math.max(...lines.map((line) => line.length))).toBeLessThanOrEqual(width);
      const more = Number(/and (\d+) more runs?/.exec(text)?.[1] ?? 0);
      expect(lines.filter((line) => /^ ?f\d/.test(line)).length + more).toBe(count);
      if (width >= 80) expect(text).toContain("a.hang");
    }
  });

  it("lets no name steer the terminal or a CI runner", () => {
    const evil = "\u001b[2J\n::error::x";
    const run = told("1", { project: evil, phase: evil, host: evil, open: [item(evil)], alerts: [{ summary: evil }] });
    for (const height of [undefined, 5]) {
      const text = renderTop([run], { width: 200, height, color: false });
      expect(text).not.toContain("\u001b");
      expect(text).not.toMatch(/^\s*::/m);
    }
  });
});

it.each([
  ["estate/dns", "2"],
  ["other/dns", undefined],
])("tells a notice of a lock's holder in %s: %s", async (project, id) => {
  const runs = viewOf([
    told("1", { stateDigest: "a", lock: { status: "waiting" } }),
    told("2", { stateDigest: "a", lock: { status: "held" }, project }),
  ]);
  expect((await lockHolder({ runs: async () => runs }, runs[0].id))?.id[0]).toBe(id);
});
