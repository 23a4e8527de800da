// Opens the state directory that release 2641ad5 left. See test/fixtures/formats/record-state.sh.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { repositoryRoot, scratchDirectory, tfwalk } from "./support/workspace.ts";

const sample = path.join(repositoryRoot, "test/fixtures/formats/2641ad5-state");
const { runs: stored } = JSON.parse(readFileSync(path.join(sample, "runs.json"), "utf8"));

async function unpacked() {
  const cwd = scratchDirectory();
  await execa("tar", ["--touch", "-xzf", path.join(sample, "state.tar.gz")], { cwd });
  async function ask(...args) {
    const { exitCode, stdout, stderr } = await tfwalk([...args, "--state", "state"], { cwd });
    expect(exitCode, stderr).toBe(0);
    return args.includes("--json") ? JSON.parse(stdout) : stdout;
  }
  return { at: (...names) => path.join(cwd, ...names), ask };
}

it("lists and explains each run of its history, with no saved trace left", async () => {
  const { at, ask } = await unpacked();
  rmSync(at("state/traces"), { recursive: true });
  expect(stored).toHaveLength(4);
  expect((await ask("runs", "--json")).runs).toMatchObject(stored);
  for (const { id, result, durationMs } of stored)
    expect((await ask("report", id, "--json")).runs).toMatchObject([{ id, result, durationMs }]);
  expect((await ask("report", "--job", stored[0].jobId, "--json")).runs).toHaveLength(2);
});

it("finds the same runs in its saved traces alone", async () => {
  const { at, ask } = await unpacked();
  rmSync(at("state/history"), { recursive: true });
  expect((await ask("runs", "--json")).runs.map(({ id }) => id)).toEqual(stored.map(({ id }) => id));
});

it("removes the saved traces that its history has, so that they bring no run back", async () => {
  const { at, ask } = await unpacked();
  await ask("runs");
  rmSync(at("state/history"), { recursive: true });
  expect((await ask("runs", "--json")).runs).toEqual([]);
});

it("shows the run of a wrapper that was killed", async () => {
  const { ask } = await unpacked();
  expect((await ask("top", "--json")).runs).toMatchObject([
    { project: "shop", phase: "apply", resources: { done: 1 } },
  ]);
});

it("finishes the run that its tailer had open, once", async () => {
  const { at, ask } = await unpacked();
  const position = at("state/positions/local", readdirSync(at("state/positions/local"))[0]);
  writeFileSync(position, JSON.stringify({ ...JSON.parse(readFileSync(position, "utf8")), path: at("tf.log") }));
  await ask("tail", "tf.log", "--once", "--project", "tailed");
  expect((await ask("runs", "--project", "tailed", "--json")).runs).toMatchObject([
    { command: "apply", result: "success" },
  ]);
});
