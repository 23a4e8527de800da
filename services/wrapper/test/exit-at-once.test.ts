import { expect, it, onTestFinished, vi } from "vitest";
import { loadExitAtOnce } from "../src/exit-at-once.ts";

it("falls back on the usual exit where Node has no WebAssembly", async () => {
  vi.stubGlobal("WebAssembly", undefined);
  onTestFinished(() => void vi.unstubAllGlobals());
  expect(await loadExitAtOnce()).toBe(process.exit);
});
