import { expect, it, vi } from "vitest";
import { scratchDirectory } from "../../../test/support/workspace.ts";
import { describeStart } from "../src/describe-start.ts";
import { contextInJob } from "../src/start-context.ts";

vi.mock("@tfwalk/analysis/config/terragrunt", () => ({
  unitDependencies: () => Promise.reject(new Error("the parser did not load")),
}));

it("says why a unit's dependencies are not known, and describes its run without them", async () => {
  const start = { ...describeStart(["plan"], {}, process.cwd()), directory: scratchDirectory(), pid: 1, unit: "app" };
  const warn = vi.fn();
  expect(await contextInJob(start, [], { warn })).toMatchObject({ unit: "app", unitAfter: undefined });
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/which units .* depends on: the parser did not load$/)]]);
});
