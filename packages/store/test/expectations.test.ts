import { noteExpected } from "@tfwalk/trace";
import { expect, it, vi } from "vitest";
import { addExpectations } from "../src/query/expectations.ts";
import { tracing } from "./live/runs.ts";

const of = (project) => ({ "terraform.project": project });

function stage(lookUp = async ({ project }) => ({ project, usualMs: project === "new" ? {} : { key: 1 } })) {
  const [added, faults] = [[], []];
  const add = (runIds, { project }) => void added.push([project, ...runIds]);
  const asked = vi.fn(lookUp);
  return { added, faults, asked, ...addExpectations({ lookUp: asked, add, onFault: (error) => faults.push(error) }) };
}

it("adds to each open run once, asks once for those of a project, and adds nothing where nothing is known", async () => {
  const { open, ended, added, asked } = stage();
  for (const [runId, project] of ["1a", "2a", "1a", "3b", ["4", "new"], "5c"]) open(runId, of(project));
  ended("3");
  await vi.waitFor(() => expect(added).toHaveLength(2));
  open("1", of("a"));
  open("5", of("c/unit"));
  await vi.waitFor(() => expect(added).toHaveLength(3));
  expect(added).toEqual([
    ["a", "1", "2"],
    ["c", "5"],
    ["c/unit", "5"],
  ]);
  expect(asked).toHaveBeenCalledTimes(4);
});

it("asks for each workspace apart", async () => {
  const { open, asked } = stage();
  for (const workspace of ["dev", "prod"]) open(workspace, { ...of("a"), "terraform.workspace": workspace });
  await vi.waitFor(() => expect(asked.mock.calls.map(([whose]) => whose.workspace)).toEqual(["dev", "prod"]));
});

it("asks again once a run's log has named its state", async () => {
  const { open, added, asked } = stage();
  open("1", of("a"));
  await vi.waitFor(() => expect(added).toHaveLength(1));
  open("1", of("a"), { state: "prod" });
  await vi.waitFor(() => expect(asked.mock.calls.map(([whose]) => whose.state)).toEqual([undefined, "prod"]));
});

it("has a run take what is expected of its state in place of what was not, and never the other way", () => {
  const { run } = tracing("examples/estate/apply.log.gz").next().value;
  const taken = [undefined, undefined, "prod", "prod", undefined].map((state) =>
    noteExpected(run, { state, usualMs: {} }),
  );
  expect(taken).toEqual([true, false, true, false, false]);
});

it("tries again after a failure, behind the other projects", async () => {
  const { open, added, faults, asked } = stage();
  asked.mockRejectedValueOnce("away");
  open("1", of("a"));
  open("2", of("b"));
  await vi.waitFor(() => expect(added).toHaveLength(2), { timeout: 60_000 });
  expect([added.flat(), faults]).toEqual([["b", "2", "a", "1"], ["away"]]);
});
