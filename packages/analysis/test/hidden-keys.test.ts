import { describe, expect, it } from "vitest";
import { compare } from "../../present/src/diff/compare.ts";
import { compareProfiles } from "../src/profile/compare-profiles.ts";
import { profileOf } from "../src/profile/profile.ts";
import { apply, resource, runsOf } from "./runs.ts";

const key = (salt, at) => `aws_user.u["#${salt}${String(at).padStart(11, "0")}"]`;
const runWith = async (salt, ...seconds) => {
  const users = seconds.map((each, at) => resource(key(salt, at), 0, each));
  return runsOf(apply(Math.max(...seconds), users));
};
const ofProfiles = (change) => (before, after) =>
  compareProfiles({ before: [change(profileOf(before[0]))], after: [change(profileOf(after[0]))], noiseMs: 500 })
    .causes;

it("adds up a block's instances that are each too quick to be compared", async () => {
  const inTurn = (salt, each) =>
    runsOf(
      apply(
        40 * each,
        Array.from({ length: 40 }, (_, at) => resource(key(salt, at), at * each, (at + 1) * each)),
      ),
    );
  const { causes } = compare(await inTurn("a", 0.05), await inTurn("b", 0.2)).runs[0];
  expect(causes).toMatchObject([{ kind: "resource", name: "aws_user.u", beforeMs: 2000, afterMs: 8000 }]);
});

describe.each([
  ["spans", (before, after) => compare(before, after).runs[0].causes],
  ["profiles", ofProfiles((profile) => profile)],
  ["profiles that 0.1.0 stored", ofProfiles(({ hiddenBlocks: _, ...profile }) => profile)],
])("a diff of %s", (_, causesOf) => {
  it("compares hidden keys by their block where the salts differ", async () => {
    const causes = causesOf(await runWith("a", 0.5), await runWith("b", 4));
    expect(causes).toMatchObject([{ kind: "resource", name: "aws_user.u", beforeMs: 500, afterMs: 4000 }]);
    expect(causes[0].atMost).toBeUndefined();
  });

  it("finds no cause in other hashes alone", async () => {
    expect(causesOf(await runWith("a", 4, 1), await runWith("b", 4, 1))).toEqual([]);
  });

  it("names the instance where the salt is the same", async () => {
    const causes = causesOf(await runWith("a", 0.5, 0.5), await runWith("a", 0.5, 4));
    expect(causes).toMatchObject([{ name: key("a", 1), beforeMs: 500, afterMs: 4000 }]);
  });
});

it("gives the whole block's time from a profile, which lists only its slowest instances", async () => {
  const rest = Array(49).fill(0.5);
  const causes = ofProfiles((profile) => profile)(await runWith("a", 0.5, ...rest), await runWith("b", 40, ...rest));
  expect(causes[0]).toMatchObject({ name: "aws_user.u", beforeMs: 25_000, afterMs: 64_500, afterCount: 50 });
});
