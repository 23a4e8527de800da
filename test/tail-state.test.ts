// A state backend that is slow to save, under `tail` and under `run`.
import { existsSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { soon } from "./support/shared-servers.ts";
import { runsOf } from "./support/spans.ts";
import { startStateBackend } from "./support/state-backend.mjs";
import { initialisedConfiguration, isolatedEnv, scratchDirectory, tfwalk } from "./support/workspace.ts";
import { configuration, pathWith, QUICK_APPLY, readIn, shows, tracedIn, wrap } from "./support/wrapping.ts";

async function savingFor(delayMs, { lock, status = undefined }) {
  const backend = await startStateBackend("http", (action) => (action === "save" ? { delayMs, status } : {}));
  onTestFinished(backend.close);
  const files = { "main.tf": backend.block({ lock }) + QUICK_APPLY };
  return initialisedConfiguration(files, { pluginDirectory: scratchDirectory() });
}

describeWith(["terraform"], "a slow save of the state", () => {
  const APPLY = ["apply", "-auto-approve"];

  it.each([true, false])("outlasts --end-after under tail, and its refusal is a failure (lock: %s)", async (lock) => {
    const cwd = await savingFor(5000, { lock, status: 403 });
    const tailer = tfwalk(["tail", "tf.log", "--out", "trace.jsonl", "--end-after", "2s"], { cwd });
    onTestFinished(() => void tailer.kill("SIGKILL"));
    const env = isolatedEnv(cwd, { TF_LOG: "trace", TF_LOG_PATH: "tf.log" });
    const { exitCode } = await execa(program("terraform"), APPLY, { cwd, env, extendEnv: false, reject: false });
    expect(exitCode).toBe(1);
    await soon(() => existsSync(path.join(cwd, "trace.jsonl")) && runsOf(tracedIn(cwd))).toHaveLength(1);
    const [{ attributes, startMs, endMs }] = runsOf(tracedIn(cwd));
    expect([attributes["terraform.result"], endMs - startMs > 5000]).toEqual(["failure", true]);
  });

  it("stalls under run even without a lock, because the process is seen to live", async () => {
    const cwd = await savingFor(5000, { lock: false });
    const { exitCode, stderr } = await wrap(cwd, [program("terraform"), ...APPLY], { flags: ["--stalled", "2s"] });
    expect([exitCode, stderr]).toEqual([0, expect.stringMatching(/ALERT stalled.*state/)]);
  });
});

describeWith(["terraform"], "an init that hangs on its backend", () => {
  async function hanging() {
    const backend = await startStateBackend("http", () => ({ delayMs: 600_000 }));
    onTestFinished(backend.close);
    return configuration(backend.block() + QUICK_APPLY);
  }
  const resultIn = (cwd) => runsOf(tracedIn(cwd)).map(({ attributes }) => attributes["terraform.result"]);

  it("stalls under run, and is incomplete when a script kills it", async () => {
    const cwd = await hanging();
    const script = `echo $$ > pid; exec "$0" init -input=false`;
    const env = { PATH: pathWith("terraform") };
    const running = wrap(cwd, ["sh", "-c", script, "terraform"], { env, flags: ["--stalled", "1s"], timeout: 30_000 });
    await Promise.race([shows(running.stderr, "ALERT stalled"), running]);
    process.kill(Number(readIn(cwd, "pid")), "SIGKILL");
    expect((await running).stderr).toMatch(/ALERT stalled.*state/);
    expect(resultIn(cwd)).toEqual(["incomplete"]);
  });
});
