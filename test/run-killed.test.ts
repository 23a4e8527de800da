// What stays in TMPDIR when tfwalk is killed.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readlinkSync, statSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { argumentsOf, isAlive, processTable } from "../packages/host/src/processes/table.ts";
import { describeWith } from "./support/programs.ts";
import { runsOf } from "./support/spans.ts";
import { isolatedEnv, tfwalk, tfwalkCommand, writeFiles } from "./support/workspace.ts";
import { configuration, fileAppears, HELD_APPLY, pathWith, readIn, tracedIn, waitFor } from "./support/wrapping.ts";

const APPLY = ["terraform", "apply", "-auto-approve", "-var", "password=hunter2"];
const OWN_PIDS = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"];
const hasNamespaces = spawnSync(OWN_PIDS[0], [...OWN_PIDS.slice(1), "true"]).status === 0;

async function startApply(command, prefix = []) {
  const cwd = configuration(`variable "password" {}\n${HELD_APPLY}`);
  // Longer than the path of a socket may be.
  const temporary = path.join(cwd, "t".repeat(120));
  mkdirSync(temporary);
  const env = { PATH: pathWith("terraform"), TMPDIR: temporary };
  const [first, ...rest] = [...prefix, ...tfwalkCommand, "run", "--out", "trace.jsonl", "--", ...command];
  const options = { cwd, env: isolatedEnv(cwd, env), extendEnv: false, reject: false, detached: true, stdio: "ignore" };
  const running = execa(first, rest, options);
  await fileAppears(cwd, "started");
  return {
    cwd,
    started: { running, pid: running.pid },
    spools: () => readdirSync(temporary).filter((name) => /^tfwalk-spool-\d+-\w{6}$/.test(name)),
    secretsLeft: () => spawnSync("grep", ["-rls", "hunter2", temporary], { encoding: "utf8" }).stdout,
    runNothing: () => tfwalk(["run", "--", "true"], { env }),
    finish: () => writeFiles(cwd, { finish: "" }),
  };
}

async function killWithGuard({ running, pid }) {
  const guard = processTable().find((row) => row.parent === pid && argumentsOf(row.pid)?.includes("spool-guard"));
  for (const signal of ["SIGSTOP", "SIGKILL"]) for (const each of [pid, guard.pid]) process.kill(each, signal);
  await running;
  await waitFor(() => !isAlive(guard.pid));
}

describeWith(["terraform"], "the raw log", () => {
  describe.runIf(process.platform === "linux")("of a killed tfwalk", () => {
    it("is removed by its guard", async () => {
      const { cwd, started, spools, finish } = await startApply(APPLY);
      process.kill(started.pid, "SIGKILL");
      await waitFor(() => spools().length === 0);
      finish();
      await waitFor(() => !existsSync(path.join(cwd, ".terraform.tfstate.lock.info")));
      expect(readIn(cwd, "terraform.tfstate")).toContain('"held"');
    });

    it("and guard is removed by the next run, which leaves the script and its Terraform at work", async () => {
      const script = `${APPLY.join(" ")} && terraform plan -var password=hunter2 2>stderr; echo $? >code; mv code ended`;
      const { cwd, started, spools, secretsLeft, runNothing, finish } = await startApply(["bash", "-c", script]);
      const terraform = processTable().find((row) => row.group === started.pid && row.name === "terraform");
      await killWithGuard(started);
      expect(secretsLeft()).not.toBe("");

      await runNothing();
      expect([spools(), secretsLeft()]).toEqual([[], ""]);
      const files = readdirSync(`/proc/${terraform.pid}/fd`).map((name) => `/proc/${terraform.pid}/fd/${name}`);
      const logs = files.filter((file) => readlinkSync(file).endsWith(".log (deleted)"));
      expect(logs.map((file) => statSync(file).blocks)).toEqual([0]);

      finish();
      await fileAppears(cwd, "ended");
      expect([readIn(cwd, "ended"), readIn(cwd, "stderr")]).toEqual(["0\n", ""]);
    });
  });

  describe.runIf(hasNamespaces)("of a tfwalk in another container with the same TMPDIR", () => {
    it("stays while that lives, even if it is stopped", async () => {
      const { cwd, started, spools, runNothing, finish } = await startApply(APPLY, OWN_PIDS);
      process.kill(-started.pid, "SIGSTOP");
      await runNothing();
      process.kill(-started.pid, "SIGCONT");
      expect(spools()).toHaveLength(1);
      finish();
      expect((await started.running).exitCode).toBe(0);
      expect(runsOf(tracedIn(cwd))[0].attributes["terraform.notes"]).toBeUndefined();
    });

    it("goes once that container was killed, though its pid is in use here", async () => {
      const { started, spools, secretsLeft, runNothing } = await startApply(APPLY, OWN_PIDS);
      const first = processTable().find((row) => row.parent === started.pid);
      process.kill(first.pid, "SIGKILL");
      await started.running;
      expect(spools()).toEqual([expect.stringMatching(/^tfwalk-spool-1-/)]);
      await runNothing();
      expect([spools(), secretsLeft()]).toEqual([[], ""]);
    });
  });
});
