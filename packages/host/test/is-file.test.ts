import { spawn } from "node:child_process";
import { expect, it, vi } from "vitest";
import { isFile } from "../src/processes/is-file.ts";

vi.mock("node:child_process", { spy: true });

it("does without a shell while there is no memory to start one", async () => {
  spawn.mockImplementationOnce(() => {
    throw new Error("spawn ENOMEM");
  });
  expect(await isFile(process.execPath)).toBe(false);
  expect(await Promise.all([process.execPath, "/"].map(isFile))).toEqual([true, false]);
});
