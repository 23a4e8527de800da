import { expect, it } from "vitest";
import { reportOf, resource, run, walk } from "./runs.ts";

const twoWalks = (planned) =>
  run(34, [
    walk("plan", 0, 10, [resource(planned, 0, 10)]),
    walk("apply", 10, 34, [resource("a_b.image", 10, 20), resource("a_b.db", 20, 34, { after: ["a_b.image"] })]),
  ]);
const costsOf = ({ findings }) => findings.map(({ span, stakeMs }) => [span.name, stakeMs]);

it("adds up what the plan and the apply each spend on one thing", async () => {
  const report = await reportOf(twoWalks("a_b.image"));
  expect(costsOf(report)).toEqual([
    ["a_b.image", 20_000],
    ["a_b.db", 14_000],
  ]);
  expect(report.findings[0].title).toMatch(/took 10s .*; 20s in all over 2 phases$/);
  expect(report.findings[0].details).toContain("It cost 10s in the plan phase, 10s in the apply phase.");
});

it("keeps different things apart", async () => {
  expect(costsOf(await reportOf(twoWalks("a_b.other"))).map(([, ms]) => ms)).toEqual([14_000, 10_000, 10_000]);
});
