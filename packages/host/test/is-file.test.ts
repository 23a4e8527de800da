import { expect, it, onTestFinished, vi } from "vitest";

it("does without a shell while there is no memory to start one", async () => {
  const real = await import("node:child_process");
  const spawn = vi.fn(real.spawn).mockImplementationOnce(() => {
    throw new Error("spawn ENOMEM");
  });
  vi.doMock("node:child_process", () => ({ ...real, spawn }));
  onTestFinished(() => vi.doUnmock("node:child_process"));
  // Other files in this worker may have loaded it, and started its shell.
  const { isFile } = await import("../src/processes/is-file.ts?afresh");
  expect(await isFile(process.execPath)).toBe(false);
  expect(await Promise.all([process.execPath, "/"].map(isFile))).toEqual([true, false]);
});
