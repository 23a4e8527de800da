import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { compareProfiles } from "../src/profile/compare-profiles.ts";
import { openProfile } from "../src/profile/index.ts";
import { profileOf } from "../src/profile/profile.ts";
import { apply, batches, http, resource, runsOf } from "./runs.ts";

const profileOfRun = async (root) => openProfile(JSON.parse(JSON.stringify(profileOf((await runsOf(root))[0]))));
const sample = (name, version = 1) =>
  JSON.parse(readFileSync(new URL(`../../../test/fixtures/formats/digest-${version}/${name}.json`, import.meta.url)));
const causesOf = async (before, after) =>
  compareProfiles({ before: [await profileOfRun(before)], after: [await profileOfRun(after)], noiseMs: 500 }).causes;

it("opens profiles of format 1, and explains a change from them", () => {
  const [before, after] = ["before", "after"].map((name) => [openProfile(sample(name))]);
  const { causes } = compareProfiles({ before, after, noiseMs: 500 });
  expect(causes).toContainEqual(expect.objectContaining({ kind: "type", name: "http", afterCount: 20 }));
  expect(() => openProfile({ ...sample("after"), version: 3 })).toThrow("from a later tfwalk");
  expect(() => openProfile({ ...sample("after"), types: [] })).toThrow("damaged");
});

it("takes a finding of format 1 for the same as one of today", async () => {
  const today = openProfile(sample("apply", 2));
  const [{ rule, stakeMs, cause }] = today.findings.filter(({ cause }) => cause);
  const stored = (ms) => openProfile({ ...today, version: 1, findings: [{ kind: rule, stakeMs: ms, ...cause }] });
  const causesSince = (ms) => compareProfiles({ before: [stored(ms)], after: [today], noiseMs: 500 }).causes;
  expect(cause.key).toBe("retries ");
  expect(causesSince(stakeMs)).toEqual([]);
  expect(causesSince(stakeMs + 9000)).toMatchObject([{ kind: "retries", name: cause.name, effectMs: -9000 }]);
});

it("keeps the facts and the advice of the findings", async () => {
  const { findings } = await profileOfRun(apply(40, batches(100, 4, 10)));
  expect(findings).toMatchObject([
    { rule: "queueing", advice: { id: "raise_parallelism" }, facts: { slots: 10, load: { resources: 100 } } },
  ]);
});

it("is bounded, whatever the run", async () => {
  const many = Array.from({ length: 2000 }, (_, at) =>
    resource(`aws_t${at}.${"x".repeat(2000)}`, at, at + 1, { children: [http(`Call${at}`, at, at + 1)] }),
  );
  const profile = await profileOfRun(apply(2000, many));
  expect([profile.changed, profile.types.cutMs]).toEqual([2000, 1000]);
  const { applied, ...summary } = profile;
  expect(JSON.stringify(summary).length).toBeLessThan(20_000);
  expect(applied.times.length).toBeGreaterThan(0);
  expect(JSON.stringify(applied).length).toBeLessThan(50_000);
});

it("gives the wall time to the critical path, and shares out the time that it queued", async () => {
  const { types } = await profileOfRun(apply(12, batches(40, 3, 10)));
  expect(types.top).toMatchObject([{ name: "aws_thing", totalMs: 120_000, wallMs: 12_000, medianMs: 3000 }]);
});

it("charges a resource that overtakes another only with what the run lost", async () => {
  const runWith = (seconds) =>
    apply(Math.max(15, seconds), [resource("aws_a.a", 0, seconds), resource("aws_b.b", 0, 15)]);
  expect(await causesOf(runWith(1), runWith(20))).toMatchObject([{ name: "aws_a.a", effectMs: 5000 }]);
});

it("finds a change of -parallelism, and says where a time is only a bound", async () => {
  const slots = (count) => apply(120 / count, batches(40, 3, count), { "terraform.parallelism": count });
  expect(await causesOf(slots(10), slots(2))).toMatchObject([{ kind: "parallelism", effectMs: 48_000 }]);
  const lone = (seconds) => apply(seconds, [resource("aws_a.a", 0, seconds)]);
  expect(await causesOf(lone(0.05), lone(5))).toMatchObject([{ name: "aws_a.a", beforeMs: 50, atMost: "before" }]);
});
