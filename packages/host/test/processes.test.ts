import { spawn } from "node:child_process";
import { chmodSync, existsSync, realpathSync } from "node:fs";
import { availableParallelism } from "node:os";
import path from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { startMuteListener } from "../../../test/support/mute-listener.ts";
import { scratchDirectory, writeFiles } from "../../../test/support/workspace.ts";
import { isFile } from "../src/processes/is-file.ts";
import { machineOf, memoryKillCounter } from "../src/processes/limits.ts";
import { findWriter, LinuxTree } from "../src/processes/linux-tree.ts";
import { Meter } from "../src/processes/meter.ts";
import { PortableTree } from "../src/processes/portable-tree.ts";
import { Sampler } from "../src/processes/sampler.ts";
import { connectionsIn } from "../src/processes/sockets.ts";

function start(command, files = {}) {
  const cwd = scratchDirectory();
  writeFiles(cwd, files);
  for (const name of Object.keys(files)) chmodSync(path.join(cwd, name), 0o755);
  const child = spawn("bash", ["-c", `${command}; true`], { cwd, detached: true, stdio: "pipe" });
  onTestFinished(() => void process.kill(-child.pid, "SIGKILL"));
  return child.pid;
}
const until = (check) => vi.waitUntil(check, { timeout: 60_000, interval: 50 });

describe.runIf(process.platform === "linux")("a process's name", () => {
  const WAIT = "read line <&0; true";
  const NODE_WAIT = "process.stdin.resume()";

  it.each([
    ["./a-long-name-for-a-helper.sh hunter2", "sh", "a-long-name-for-a-helper.sh"],
    ["bash -euo pipefail dir/deploy.sh hunter2", "bash", "deploy.sh"],
    ["bash dir/moves.sh", "bash", "moves.sh"],
    ["./by-env.sh", "bash", "by-env.sh"],
    [`sh -c '${WAIT}' dir/deploy.sh`, "sh", undefined],
    ["node main.js hunter2", "node", "main.js"],
    [`node -e '${NODE_WAIT}' main.js`, "node", undefined],
    ["node --require ./main.js main.js", "node", undefined],
    ["cat - dir/deploy.sh", "cat", undefined],
    ["(exec -a hunter2 cat)", "cat", undefined],
    [`node -e 'process.title = "hunter2"; ${NODE_WAIT}'`, "node", undefined],
  ])("of %s is %s, %s", async (command, program, script) => {
    const files = {
      "a-long-name-for-a-helper.sh": `#!/bin/sh\n${WAIT}`,
      "dir/deploy.sh": WAIT,
      "dir/moves.sh": `cd /; ${WAIT}`,
      "by-env.sh": `#!/usr/bin/env bash\n${WAIT}`,
      "main.js": NODE_WAIT,
    };
    const tree = new LinuxTree(start(command, files));
    const named = async () => (await tree.read()).slice(1).map((each) => [each.program, each.script]);
    await vi.waitFor(async () => expect(await named()).toEqual([[program, script]]), { timeout: 30_000 });
    // A title is set a moment after the start.
    await new Promise((resolve) => setTimeout(resolve, command.includes("title") ? 500 : 0));
    await named();
    // Looks are answered in order.
    await isFile("/");
    expect(await named()).toEqual([[program, script]]);
  });
});

describe.runIf(process.platform === "linux")("sampling", () => {
  it("tells a connection that is never made from one that is not answered", async () => {
    const listeners = [await startMuteListener({ drops: true }), await startMuteListener({ drops: false })];
    onTestFinished(() => Promise.all(listeners.map(({ close }) => close())));
    const [dropped, mute] = listeners.map(({ port }) => port);
    const pid = start(`exec 3<>/dev/tcp/127.0.0.1/${mute}; echo hello >&3; exec 4<>/dev/tcp/127.0.0.1/${dropped}`);
    const sampler = new Sampler(pid, new LinuxTree(pid));
    const seen = new Map();
    await until(async () => {
      for (const { kind, address, port, state } of await sampler.sample())
        if (kind === "connection") seen.set(`${address}:${port}`, state);
      return seen.size === 2;
    });
    expect(Object.fromEntries(seen)).toEqual({
      [`127.0.0.1:${dropped}`]: "connecting",
      [`127.0.0.1:${mute}`]: "unanswered",
    });
  });

  it("finds the writer of a log among many open files", async () => {
    const log = path.join(realpathSync(scratchDirectory()), "log");
    const pid = start(`exec 3>${log}; for n in $(seq 60); do exec {fd}</dev/null; done; read line`);
    await until(() => existsSync(`/proc/${pid}/fd/69`));
    expect(findWriter(pid, log)).toBe(pid);
  });

  it("keeps to 200 children of a thousand, and measures them all", async () => {
    const pid = start("for n in $(seq 1000); do sleep 600 & done; wait");
    await until(async () => (await new LinuxTree(pid).read()).length > 1000);
    await new Promise((resolve) => setTimeout(resolve, 300));
    const sampler = new Sampler(pid, new LinuxTree(pid));
    expect((await sampler.sample()).filter(({ kind }) => kind === "process")).toHaveLength(200);
    const sleeps = sampler.finish(Date.now() * 1000).find(({ name }) => name === "sleep");
    expect(sleeps.peakMemoryBytes).toBeGreaterThan(1000 * 50_000);
  });

  it("has names and memory from ps, and says that the rest is missing", async () => {
    const pid = start("sleep 600");
    const tree = new PortableTree(pid);
    await until(async () => (await tree.read()).at(-1)?.program === "sleep");
    const sampler = new Sampler(pid, tree);
    expect((await sampler.sample())[0]).toMatchObject({ kind: "machine", partial: true });
    expect(
      sampler.finish(Date.now() * 1000).find(({ name, kind }) => kind === "process_usage" && name === "sleep")
        .peakMemoryBytes,
    ).toBeGreaterThan(1e5);
  });
});

it("reads IPv6 and mapped addresses, and leaves out what was accepted", () => {
  const row = (local, remote, state, inode, ato = 4) =>
    `0: ${local} ${remote} ${state} 0:0 0:0 0 0 0 ${inode} 1 0 20 ${ato} 0 10 -1`;
  const own = "00000000000000000000000001000000";
  const table = [
    row(`${own}:1F90`, `${"0".repeat(32)}:0000`, "0A", "1"),
    row(`${own}:1F90`, `${own}:C000`, "01", "2"),
    row(`${own}:C001`, "B80D0120000000000000000005000000:01BB", "01", "3"),
    row(`${own}:C002`, "0000000000000000FFFF0000070200C0:0016", "02", "4", 0),
  ].join("\n");
  expect([...connectionsIn(table, new Set(["1", "2", "3", "4"])).values()]).toEqual([
    { state: "open", address: "2001:db8::5", port: 443 },
    { state: "connecting", address: "192.0.2.7", port: 22 },
  ]);
});

describe("a container's limits", () => {
  function procWith(cgroup, mountsAt, files) {
    const top = scratchDirectory();
    writeFiles(top, {
      "proc/7/cgroup": cgroup,
      "proc/self/mountinfo": mountsAt(top),
      "proc/vmstat": "oom_kill 9\n",
      ...files,
    });
    return path.join(top, "proc");
  }

  it("are the least of its group and those above it, under version 2", () => {
    const proc = procWith("0::/pod/job\n", (top) => `30 20 0:26 / ${top}/cg rw shared:4 - cgroup2 cgroup2 rw\n`, {
      "cg/pod/cpu.max": "50000 100000\n",
      "cg/pod/memory.max": "max\n",
      "cg/pod/job/cpu.max": "max 100000\n",
      "cg/pod/job/memory.max": "268435456\n",
      "cg/pod/job/memory.events": "oom 3\noom_kill 2\noom_group_kill 0\n",
    });
    expect(machineOf(7, proc)).toMatchObject({ cores: 0.5, quota: true, memoryLimitBytes: 268_435_456 });
    expect(memoryKillCounter(7, proc)()).toBe(2);
  });

  it("are read at the mount's root under version 1, where that is the container's own group", () => {
    const mounts = (top) =>
      `31 20 0:27 /docker/c ${top}/cpu rw - cgroup cgroup rw,cpu,cpuacct\n32 20 0:28 /docker/c ${top}/memory rw - cgroup cgroup rw,memory\n`;
    const proc = procWith("4:memory:/docker/c\n2:cpu,cpuacct:/docker/c\n0::/\n", mounts, {
      "cpu/cpu.cfs_quota_us": "25000\n",
      "cpu/cpu.cfs_period_us": "100000\n",
      "memory/memory.limit_in_bytes": "134217728\n",
      "memory/memory.oom_control": "oom_kill_disable 0\nunder_oom 0\noom_kill 1\n",
    });
    expect(machineOf(7, proc)).toMatchObject({ cores: 0.25, quota: true, memoryLimitBytes: 134_217_728 });
    expect(memoryKillCounter(7, proc)()).toBe(1);
  });

  it("are the machine's where there are none", () => {
    const proc = procWith("", () => "", {});
    expect(machineOf(7, proc).cores).toBe(availableParallelism());
    expect(machineOf(7, proc).quota).toBeUndefined();
    expect(memoryKillCounter(7, proc)()).toBe(9);
  });
});

describe("a second of a run on two cores", () => {
  const boundWith = (cpuMs, waitedMs) => {
    const terraform = {
      program: "terraform",
      file: "t",
      args: [],
      sinceUs: 0,
      cpuMs,
      waitedMs,
      reapedCpuMs: 0,
      privateBytes: 1,
      fileBytes: 1,
      peakBytes: 2,
    };
    const meter = new Meter(2);
    return [...meter.sample([terraform], 1e6, 0), ...meter.finish(1e6)].some(({ bound }) => bound);
  };

  it.each([
    ["fills both", 1900, 0, true],
    ["queues behind other work", 300, 900, true],
    ["computes on one", 1000, 20, false],
    ["sleeps on a busy machine", 20, 100, false],
  ])("that %s is bound: %s", (_, cpuMs, waitedMs, bound) => {
    expect(boundWith(cpuMs, waitedMs)).toBe(bound);
  });
});
