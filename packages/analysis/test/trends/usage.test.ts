import { renderDiffText } from "@tfwalk/present/diff";
import { describe, expect, it } from "vitest";
import { compare } from "../../../present/src/diff/compare.ts";
import { diffOfProfiles, diffWithBaseline } from "../../../present/src/trends/diffs.ts";
import { openProfile } from "../../src/profile/stored.ts";
import { findTrend } from "../../src/trends/trend.ts";
import { runsOf } from "../runs.ts";
import { plan, seriesOf, trendIn } from "./series.ts";

const textOf = (diff) => renderDiffText(diff, { width: 400, color: false });
const diffOf = async (before, after) => compare(await runsOf(plan(before).root), await runsOf(plan(after).root));

async function gate(before, after) {
  const earlier = await seriesOf([10, before], [1, after]);
  const diff = diffWithBaseline([{ run: earlier.pop(), earlier }], { percent: 20 });
  const [{ machine, notes }] = diff.runs;
  return { fails: diff.threshold.exceeded, note: machine ?? notes.find((note) => note.includes("machine")) };
}

// A usual run takes 26 s, and one that is `local: 3` takes 36 s.
const USUAL = { usage: {} };
const SMALLER = { local: 3, usage: { cores: 0.5, quota: true, bound: 16 } };
const BUSIER = { local: 3, usage: { bound: 15, waited: 11 } };
const SLOWER = { local: 3, usage: { cpu: 20 } };

describe("a machine that is measured", () => {
  it("is kept in a profile that opens again", async () => {
    const [{ profile }] = await seriesOf([1, BUSIER]);
    expect(openProfile(profile)).toMatchObject({
      usage: { cores: 4, cpuMs: 8000, boundMs: 15_000, starvedMs: 11_000 },
      providers: [{ name: "aws", peakMemoryBytes: 300 * 2 ** 20 }],
    });
  });

  it.each([
    [SMALLER, "Terraform had a quota of 0.5 cores, against 4 cores, and was limited by the processor for 16s"],
    [BUSIER, "Terraform waited for a free core for 11s, against 100ms"],
    [SLOWER, "the same work took 20s of processor time, against 8s"],
  ])("explains a baseline, a diff and a trend: %j", async (slow, evidence) => {
    const sentence = `The machine was slower or busier: ${evidence}`;
    expect(await gate(USUAL, slow)).toEqual({ fails: false, note: expect.stringContaining(sentence) });
    expect(textOf(await diffOf(USUAL, slow)).split("\n")[1]).toContain(sentence);
    expect(textOf(await diffOf(slow, USUAL))).toContain("The machine was faster or idler");
    const runs = await seriesOf([10, USUAL], [26, slow]);
    expect(textOf(diffOfProfiles(runs[0], runs[10]))).toContain(sentence);
    expect((await trendIn(runs)).changes[0].reasons[0]).toContain(`A slower or busier machine: ${evidence}`);
  });

  it.each([
    ["its small tasks slowed, with the same usage", { local: 3, usage: {} }],
    ["new work filled the same cores", { each: 6, usage: { cpu: 48, bound: 10, waited: 20 } }],
    ["it had fewer cores, and did not need them", { each: 6, usage: { cores: 2 } }],
    ["a new provider used more of the processor", { ...SLOWER, aws: "6.0.0" }],
  ])("is not blamed where %s", async (_, slow) => {
    expect(await gate(USUAL, slow)).toEqual({ fails: true, note: undefined });
    expect(textOf(await diffOf(USUAL, slow))).not.toContain("machine");
  });

  it("excuses no more than it cost", async () => {
    expect((await gate(USUAL, { ...BUSIER, each: 10 })).fails).toBe(true);
  });

  it("is inferred where one side has no usage, or no queue for a core is known", async () => {
    const likely = { fails: false, note: expect.stringContaining("was likely slower") };
    expect(await gate({}, BUSIER)).toEqual(likely);
    expect(await gate({ usage: { waited: 0 } }, { local: 3, usage: { waited: 0 } })).toEqual(likely);
  });
});

describe("a provider's memory", () => {
  const DOUBLED = { aws: "6.0.0", usage: { awsMiB: 640 } };
  const NEW = { aws: "6.0.0" };
  const SEEN = "aws went from 5.80.0 to 6.0.0, and its peak memory from 300 MiB to 640 MiB.";

  it("is told in a diff when it doubled with a version, for the same work", async () => {
    const diff = await diffOf(USUAL, DOUBLED);
    expect([diff.verdict, textOf(diff)]).toEqual(["same", expect.stringContaining(SEEN)]);
    for (const other of [{ records: 100 }, { usage: { awsMiB: 380 } }, { usage: undefined }])
      expect(textOf(await diffOf(USUAL, { ...DOUBLED, ...other }))).not.toContain("memory");
  });

  it("is told in a trend whose time stayed the same, among other upgrades and runs with no usage", async () => {
    const runs = await seriesOf([9, { aws: "5.0.0" }], [8, USUAL], [6, DOUBLED], [20, { ...DOUBLED, aws: "6.1.0" }]);
    expect(await trendIn(runs)).toMatchObject({ changes: [], notes: [expect.stringContaining(SEEN)] });
    expect((await trendIn(runs, { limit: 26 })).notes).toHaveLength(1);
    expect((await trendIn(runs, { limit: 25 })).notes).toEqual([]);
  });

  it.each([
    [
      "the latest",
      [
        [8, USUAL],
        [8, DOUBLED],
        [1, NEW],
      ],
    ],
    [
      "the latest ten",
      [
        [8, USUAL],
        [8, DOUBLED],
        [10, NEW],
      ],
    ],
    [
      "the first with the new version",
      [
        [8, USUAL],
        [1, NEW],
        [8, DOUBLED],
      ],
    ],
    [
      "the last four with the old one",
      [
        [8, USUAL],
        [4, {}],
        [8, DOUBLED],
      ],
    ],
    [
      "the middle one",
      [
        [3, USUAL],
        [5, DOUBLED],
        [1, NEW],
        [8, DOUBLED],
      ],
    ],
  ])("is told once in a trend where no sample was taken of %s", async (_, stretches) => {
    expect((await trendIn(await seriesOf(...stretches))).notes).toEqual([expect.stringContaining(SEEN)]);
  });

  it("costs a steady series two profiles", async () => {
    const [runs, asked] = [await seriesOf([30, USUAL]), []];
    await findTrend(
      runs.map(({ profile, ...rest }) => rest),
      async (ids) => {
        asked.push(...ids);
        return new Map(ids.map((id) => [id, runs[0].profile]));
      },
    );
    expect(asked).toEqual(["run29", "run0"]);
  });
});
