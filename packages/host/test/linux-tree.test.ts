import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, it, onTestFinished, vi } from "vitest";
import { LinuxTree } from "../src/processes/linux-tree.ts";
import * as proc from "../src/processes/proc.ts";

it.runIf(process.platform === "linux")(
  "finds a child that a list left out, with its true start, and keeps it",
  async () => {
    // The number of the latest process stands still, as it does in some sandboxes, or when it is read in the middle of a fork.
    vi.spyOn(proc, "lastPid").mockReturnValue("7");
    const shell = spawn("sh", ["-c", "read go; sleep 600 & echo; wait"], { detached: true });
    onTestFinished(() => void process.kill(-shell.pid, "SIGKILL"));
    const tree = new LinuxTree(shell.pid);
    await tree.read();
    shell.stdin.write("\n");
    await once(shell.stdout, "data");
    const begunByUs = Date.now() * 1000;
    const child = await vi.waitUntil(async () => (await tree.read())[1], { timeout: 30_000, interval: 100 });
    expect(child.sinceUs).toBeLessThan(begunByUs + 100_000);

    const childrenOf = vi.spyOn(proc, "childrenOf").mockReturnValue([]);
    await vi.waitUntil(async () => (await tree.read()) && childrenOf.mock.calls.length > 0, {
      timeout: 30_000,
      interval: 100,
    });
    expect(await tree.read()).toContain(child);
  },
);
