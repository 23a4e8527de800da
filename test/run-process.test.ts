// What a wrapped program can tell of its surroundings, shown by a stand-in that is named `terraform`.
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { isAlive, processTable } from "../packages/host/src/processes/table.ts";
import { preloading } from "./support/built.ts";
import { startFakeBackend } from "./support/fake-backend.ts";
import { describeWith } from "./support/programs.ts";
import { isolatedEnv, scratchDirectory, tfwalk, tfwalkCommand, writeFiles } from "./support/workspace.ts";
import { fileAppears, onTerminal, readIn, waitFor, wrap } from "./support/wrapping.ts";

/** Long enough for a second copy of a signal to come through two relays. Only waiting can show that none does. */
const SETTLE_MS = 1000;

function standIn(source) {
  const cwd = scratchDirectory();
  writeFiles(cwd, { "bin/terraform": `#!${process.execPath}\nconst fs = require("node:fs");\n${source}` });
  chmodSync(path.join(cwd, "bin/terraform"), 0o755);
  return { cwd, env: { PATH: `${cwd}/bin:${process.env.PATH}` } };
}

const COUNTER = `
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => fs.appendFileSync("signals", signal + " "));
  setInterval(() => fs.existsSync("finish") && process.exit(7), 20);
  setTimeout(() => process.exit(), 60_000);
  fs.writeFileSync("pid", String(process.pid));
  fs.writeFileSync("started", "");`;

async function signalsSeen(cwd, wrapper) {
  await fileAppears(cwd, "signals");
  await sleep(SETTLE_MS);
  writeFileSync(path.join(cwd, "finish"), "");
  expect((await wrapper).exitCode).toBe(7);
  return readIn(cwd, "signals").trim();
}

describe.each([
  ["directly", ["terraform"]],
  ["through a shim", ["env", "terraform"]],
])("a program run %s", (_, command) => {
  async function startCounter() {
    const { cwd, env } = standIn(COUNTER);
    const wrapper = wrap(cwd, command, { env: { ...env, TMPDIR: cwd }, detached: true, stdio: "ignore" });
    await fileAppears(cwd, "started");
    return { cwd, pid: wrapper.pid, exit: wrapper };
  }

  it.each([
    ["SIGINT", "the wrapper", [1]],
    ["SIGINT", "the group", [-1]],
    ["SIGTERM", "the wrapper", [1]],
    ["SIGTERM", "the group", [-1]],
    ["SIGTERM", "both, as timeout does", [1, -1]],
  ])("gets %s once when it is sent to %s", async (signal, _, signs) => {
    const { cwd, pid, exit } = await startCounter();
    for (const sign of signs) process.kill(sign * pid, signal);
    expect(await signalsSeen(cwd, exit)).toBe(signal);
  });

  it.runIf(process.platform === "linux")(
    "gets SIGINT once when it is sent to each process whose command line matches, as by pkill -f",
    async () => {
      const { cwd, pid, exit } = await startCounter();
      const matching = processTable().filter(
        (row) => row.group === pid && readFileSync(`/proc/${row.pid}/cmdline`, "utf8").includes("terraform"),
      );
      expect(matching.map((row) => row.pid)).toEqual(expect.arrayContaining([pid, Number(readIn(cwd, "pid"))]));
      for (const row of matching) process.kill(row.pid, "SIGINT");
      expect(await signalsSeen(cwd, exit)).toBe("SIGINT");
    },
  );

  it("gets a second interrupt that was really sent", async () => {
    const { cwd, pid, exit } = await startCounter();
    process.kill(-pid, "SIGINT");
    await sleep(SETTLE_MS);
    process.kill(pid, "SIGINT");
    await waitFor(() => readIn(cwd, "signals").length > 7);
    expect(await signalsSeen(cwd, exit)).toBe("SIGINT SIGINT");
  });

  it("goes on when tfwalk is killed", async () => {
    const { cwd, pid, exit } = await startCounter();
    process.kill(pid, "SIGKILL");
    await exit;
    await sleep(SETTLE_MS);
    const child = Number(readIn(cwd, "pid"));
    expect(isAlive(child)).toBe(true);
    process.kill(child, "SIGKILL");
  });

  it("ends tfwalk by the signal that ended it", async () => {
    const { cwd, env } = standIn('process.kill(process.pid, "SIGTERM")');
    expect((await wrap(cwd, command, { env })).signal).toBe("SIGTERM");
  });

  it("gets its arguments, input, variables and extra descriptors", async () => {
    const { cwd, env } = standIn(`
      const read = (file) => fs.readFileSync(file, "utf8").trim();
      const log = fs.realpathSync(process.env.TF_TEMP_LOG_PATH);
      const modes = [log, require("node:path").dirname(log)].map((file) => (fs.statSync(file).mode & 0o777).toString(8));
      const { PATH, "TF_VAR_my-name": name } = process.env;
      console.log(JSON.stringify([process.argv.slice(2, 5), read(0), read(3), read(5), read(process.argv[5]), name, PATH.replace(/^[^:]*tfwalk-spool-[^:]*:/, ""), modes]));`);
    const line = `echo typed | "$@" --out "a b" "" <(echo substituted) 3<<<three 5< <(echo five)`;
    const { stdout } = await execa("bash", ["-c", line, "-", ...tfwalkCommand, "run", ...command], {
      cwd,
      env: isolatedEnv(cwd, { ...env, "TF_VAR_my-name": "kept" }),
      extendEnv: false,
      timeout: 30_000,
    });
    expect(JSON.parse(stdout)).toEqual([
      ["--out", "a b", ""],
      "typed",
      "three",
      "five",
      "substituted",
      "kept",
      env.PATH,
      ["600", "700"],
    ]);
  });

  it.runIf(process.platform === "linux")("keeps blocking pipes while spans are sent", async () => {
    const backend = await startFakeBackend();
    const { cwd, env } = standIn(`
      const stamp = (hoursAgo) => new Date(Date.now() - hoursAgo * 3600_000).toISOString();
      const banner = (hoursAgo) => stamp(hoursAgo) + " [INFO]  Terraform version: 1.15.5\\n" + stamp(hoursAgo) + ' [INFO]  CLI args: []string{"terraform", "plan"}\\n';
      fs.appendFileSync(process.env.TF_TEMP_LOG_PATH, banner(2) + banner(1) + banner(0));
      setInterval(() => {
        if (!fs.existsSync("finish")) return;
        const flags = (fd) => Number.parseInt(/flags:\\s*(\\d+)/.exec(fs.readFileSync("/proc/self/fdinfo/" + fd, "utf8"))[1], 8);
        fs.writeSync(1, String([0, 1, 2].map((fd) => flags(fd) & fs.constants.O_NONBLOCK)));
        process.exit();
      }, 20);`);
    const wrapper = wrap(cwd, command, { env: { ...env, ...backend.env }, flags: ["--otlp", backend.url] });
    await waitFor(() => backend.accepted.length > 0);
    writeFileSync(path.join(cwd, "finish"), "");
    expect((await wrapper).stdout).toBe("0,0,0");
  });

  describeWith(["script"], "on a terminal", () => {
    it("gets Ctrl-C once", async () => {
      const { cwd, env } = standIn(COUNTER);
      const session = onTerminal(cwd, ["run", "--", ...command], env);
      await fileAppears(cwd, "started");
      session.stdin.write("\x03");
      expect(await signalsSeen(cwd, session)).toBe("SIGINT");
    });
  });
});

describeWith(["script"], "under nohup", () => {
  it("the command survives a hangup", async () => {
    const cwd = scratchDirectory();
    const session = onTerminal(
      cwd,
      ["run", "--", "sh", "-c", "kill -HUP $$ $PPID; sleep 0.5; exit 7"],
      {},
      "exec nohup",
    );
    expect((await session).exitCode).toBe(7);
  });
});

describe("tfwalk run", () => {
  it("passes on a script's SIGKILL of its Terraform", async () => {
    const { cwd, env } = standIn(COUNTER);
    const script = "terraform & until [ -e started ]; do sleep 0.1; done; sleep 0.5; kill -KILL $!";
    // The stand-in holds the output open for as long as it lives, which is a minute.
    const { timedOut, exitCode } = await wrap(cwd, ["sh", "-c", script], { env, timeout: 30_000 });
    expect([timedOut, exitCode]).toEqual([false, 0]);
  });

  it.each([
    ["throws", 'throw new Error("injected")', /tracing stopped: injected/],
    [
      "is held in a system call",
      'require("node:child_process").execSync("mkfifo hung"); require("node:fs").readFileSync("hung")',
      /did not finish in time/,
    ],
    [
      "never returns",
      "for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100)",
      /did not finish in time/,
    ],
  ])("still relays signals and the exit code when its tracing %s", async (_, fault, warning) => {
    const { cwd, env } = standIn(`fs.appendFileSync(process.env.TF_TEMP_LOG_PATH, "text\\n"); ${COUNTER}`);
    writeFiles(cwd, { "fault.cjs": `if (!require("node:worker_threads").isMainThread) { ${fault} }` });
    const wrapper = wrap(cwd, ["terraform"], { env: { ...env, ...preloading(`${cwd}/fault.cjs`) } });
    await fileAppears(cwd, "started");
    process.kill(wrapper.pid, "SIGINT");
    expect(await signalsSeen(cwd, wrapper)).toBe("SIGINT");
    expect((await wrapper).stderr).toMatch(warning);
  });

  it("gives an interrupt to a command that has left the process group", async () => {
    const { cwd, env } = standIn(COUNTER);
    const wrapper = wrap(cwd, ["perl", "-e", 'setpgrp; exec "bin/terraform"'], { env, detached: true });
    await fileAppears(cwd, "started");
    process.kill(-wrapper.pid, "SIGINT");
    expect(await signalsSeen(cwd, wrapper)).toBe("SIGINT");
  });

  it.each([
    [["--", "no-such-program"], 127, "tfwalk: no-such-program: command not found"],
    [["--", "/"], 126, "tfwalk: /: permission denied"],
    [["--", "sh", "-c", "exit 42"], 42, "tfwalk: nothing to trace: sh wrote no Terraform log"],
    [["--out", "-", "--", "true"], 2, expect.stringContaining("standard output belongs to the command")],
    [[], 2, expect.stringContaining("missing required argument")],
  ])("%j exits with %i", async (args, code, message) => {
    const { exitCode, stdout, stderr } = await tfwalk(["run", ...args]);
    expect([exitCode, stdout, stderr]).toEqual([code, "", message]);
  });
});
