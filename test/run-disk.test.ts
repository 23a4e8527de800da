// Real Terraform, on disks that are too small for its log.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import which from "which";
import { argumentsOf, isAlive, processTable } from "../packages/host/src/processes/table.ts";
import { namesIn } from "../services/wrapper/src/spool/shim-directory.ts";
import { preloading } from "./support/built.ts";
import { describeWith, itWith, program } from "./support/programs.ts";
import { describeOnSmallDisks, smallDisks } from "./support/small-disks.ts";
import { runsOf, spansOf } from "./support/spans.ts";
import { writeFiles } from "./support/workspace.ts";
import { shows, waitFor } from "./support/wrapping.ts";

const MIB = 2 ** 20;
const APPLY = ["terraform", "apply", "-auto-approve"];
const BY_SCRIPT = ["sh", "-c", `${APPLY.join(" ")}; exit $?`];

/** 300 resources log 2 MB, for a state of 100 kB. They begin once the file `finish` exists. */
const estate = (root, count) => `
  resource "terraform_data" "held" {
    provisioner "local-exec" { command = "touch ${root}/started; while [ -e ${root}/started -a ! -e ${root}/finish ]; do sleep 0.1; done" }
  }
  resource "terraform_data" "many" {
    count      = ${count}
    depends_on = [terraform_data.held]
  }`;

/** The working directory and TMPDIR are both on `disk`, unless a `tmp` is asked for. */
async function site({ count = 300, fallocate = true, ...sizes }) {
  const disks = await smallDisks(sizes);
  const { root, at, seen } = disks;
  const temporary = sizes.tmp ? "tmp" : "disk/tmp";
  mkdirSync(seen(temporary), { recursive: true });
  writeFiles(seen("disk"), { "main.tf": estate(root, count) });
  mkdirSync(at("bin"));
  symlinkSync(program("terraform"), at("bin/terraform"));
  for (const name of ["sh", "cat", "touch", "sleep", "env", "nsenter", ...(fallocate ? ["fallocate", "dd"] : [])]) {
    symlinkSync(which.sync(name), at(`bin/${name}`));
  }
  const finish = () => writeFileSync(at("finish"), "");
  const state = () => JSON.parse(readFileSync(seen("disk/terraform.tfstate"), "utf8"));
  return {
    ...disks,
    finish,
    started: () => waitFor(() => existsSync(at("started"))),
    run: (command, { flags = [], env = {}, ...options } = {}) =>
      disks.tfwalk(["run", "--out", at("trace.jsonl"), ...flags, "--", ...command], {
        cwd: "disk",
        env: { PATH: at("bin"), TMPDIR: at(temporary), ...env },
        ...options,
      }),
    recorded: () => state().resources.find(({ name }) => name === "many")?.instances.length,
    spans: () => spansOf(readFileSync(at("trace.jsonl"), "utf8")),
    /** Once this holds, the trace has begun. */
    traced: () => waitFor(() => statSync(at("trace.jsonl"), { throwIfNoEntry: false })?.size > 0),
    spooledBytes: () =>
      namesIn(seen(temporary))
        .flatMap((spool) => namesIn(seen(`${temporary}/${spool}`)).map((name) => seen(`${temporary}/${spool}/${name}`)))
        .filter((file) => file.endsWith(".log"))
        .reduce((sum, file) => sum + 512 * (statSync(file, { throwIfNoEntry: false })?.blocks ?? 0), 0),
  };
}

const creations = (log) => new Set(log.match(/many\[\d+\]: applying the planned Create/g)).size;
const guardsOf = (pid) =>
  processTable().filter((row) => row.parent === pid && argumentsOf(row.pid)?.includes("spool-guard"));
const terraformIn = (group) => processTable().find((row) => row.group === group && row.name === "terraform");

describeWith(["terraform"], "tfwalk run", () => {
  describeOnSmallDisks("on a disk that is nearly full at the start", () => {
    it.each([
      [1, 300],
      [4, 1200],
    ])("of %i MiB traces %i resources through memory", async (disk, count) => {
      const { run, finish, recorded, spans } = await site({ disk, shm: 128, count });
      finish();
      const { exitCode, stderr } = await run(APPLY, { flags: ["--detail", "full"] });
      expect([exitCode, recorded()]).toEqual([0, count]);
      expect(stderr).toMatch(/warning: .*tmp has only [\d.]+ MiB free.* through memory/);
      expect(runsOf(spans())[0].attributes["terraform.notes"]).toBeUndefined();
      expect(new Set(spans().flatMap(({ name }) => name.match(/many\[\d+\]/) ?? [])).size).toBe(count);
    });

    it.each([[APPLY], [BY_SCRIPT]])("with no memory to use runs %j untraced, with the user's log", async (command) => {
      const { run, finish, recorded, at } = await site({ disk: 1 });
      finish();
      const { exitCode, stderr } = await run(command, { env: { TF_LOG: "debug", TF_LOG_PATH: at("mine.log") } });
      expect([exitCode, recorded()]).toEqual([0, 300]);
      expect(stderr).toMatch(/^tfwalk: warning: not tracing.*Set TMPDIR to a disk with more than 32 MiB$/);
      expect(creations(readFileSync(at("mine.log"), "utf8"))).toBe(300);
    });

    it("writes nothing there while Terraform runs, and afterwards only --out", async () => {
      const { run, at, seen, started, finish, recorded, freeBytes } = await site({ disk: 4, shm: 128 });
      const flags = ["--out", "trace.jsonl", "--state", at("disk/state"), "--keep-log", "kept.log"];
      const running = run(APPLY, { flags });
      await Promise.all([started(), shows(running.stderr, "cannot keep the log in kept.log: the last 32 MiB")]);
      await sleep(2000);
      expect(freeBytes("disk")).toBeGreaterThan(3.95 * MIB);
      finish();
      expect([(await running).exitCode, recorded()]).toEqual([0, 300]);
      expect(existsSync(seen("disk/kept.log"))).toBe(false);
      expect(runsOf(spansOf(readFileSync(seen("disk/trace.jsonl"), "utf8")))).toHaveLength(1);
      expect((await running).stderr).toMatch(/cannot save the trace in .*: the last 32 MiB/);
      expect(readdirSync(seen("disk"), { recursive: true }).filter((name) => name.endsWith(".jsonl"))).toEqual([
        "trace.jsonl",
      ]);
    });
  });

  describeOnSmallDisks("on a disk that fills during the run", () => {
    it.each([
      ["Terraform", APPLY, true],
      ["Terraform without fallocate or dd", APPLY, false],
      ["a script", BY_SCRIPT, true],
    ])("gives up the trace of %s, which says so and has the run's length", async (_, command, fallocate) => {
      const { run, started, traced, fill, finish, recorded, spans } = await site({ disk: 48, fallocate });
      const running = run(command, { flags: ["--stalled", "5s"] });
      await Promise.all([started(), traced()]);
      const warned = shows(running.stderr, "warning: tracing stopped");
      fill("disk", MIB / 2);
      await warned;
      // Only waiting can show that no alert comes.
      await sleep(6000);
      const finishedAtMs = Date.now();
      finish();
      const { exitCode, stderr } = await running;
      expect([exitCode, recorded()]).toEqual([0, 300]);
      expect(stderr).not.toMatch(/stall/i);
      const [{ endMs, attributes }] = runsOf(spans());
      expect(attributes).toMatchObject({ "terraform.result": "success", "process.exit.code": 0 });
      expect(attributes["terraform.notes"]).toContainEqual(expect.stringMatching(/log .*lost/));
      expect(endMs).toBeGreaterThan(finishedAtMs);
      expect(endMs).toBeLessThan(Date.now());
    });

    it("records a shimmed exit with not a byte left, and runs later commands untraced", async () => {
      const { run, started, traced, fill, finish, spans } = await site({ disk: 8, tmp: 40 });
      const running = run(["sh", "-c", `${APPLY.join(" ")} && terraform plan && "$0" plan`, program("terraform")]);
      await Promise.all([started(), traced()]);
      const warned = shows(running.stderr, "tracing stopped");
      fill("tmp", 8 * MIB);
      await warned;
      await sleep(500);
      fill("tmp");
      finish();
      const { exitCode, stderr } = await running;
      expect([exitCode, stderr.includes("[TRACE]")]).toEqual([0, false]);
      expect(runsOf(spans()).map(({ attributes }) => attributes["process.exit.code"])).toEqual([0]);
    });

    it("stops where its own log reaches the margin, when it cannot free what it has read", async () => {
      const { run, finish, recorded } = await site({ disk: 34, fallocate: false, count: 600 });
      finish();
      const { exitCode, stderr } = await run(APPLY);
      expect([exitCode, recorded()]).toEqual([0, 600]);
      expect(stderr).toContain("warning: tracing stopped");
    });

    it("traces a log that is larger than the space above the margin, by freeing what it has read", async () => {
      const { run, spooledBytes, at } = await site({ disk: 48 });
      const line = `2026-01-01T00:00:00.000Z [TRACE] ${"x".repeat(990)}\n`;
      writeFileSync(at("part"), line.repeat(5000));
      const script = 'for n in 1 2 3 4 5; do cat "$0" >> "$TF_TEMP_LOG_PATH"; echo "$n"; read _; done';
      const running = run(["sh", "-c", script, at("part")]);
      for (const part of ["1", "2", "3", "4", "5"]) {
        await shows(running.stdout, part);
        await waitFor(() => spooledBytes() < 4.1 * MIB);
        running.stdin.write("\n");
      }
      expect((await running).stderr).not.toContain("warning");
    });

    it.each([
      // Enough that the copy cannot fall too far behind, however busy the machine is.
      ["Terraform", APPLY, {}, 12 * MIB],
      ["a script", BY_SCRIPT, {}, 12 * MIB],
      ["a TMPDIR with not a byte left", APPLY, { tmp: 40, shm: 128 }, 0],
    ])("keeps the user's log whole for %s", async (_, command, sizes, leftBytes) => {
      const { run, started, fill, finish, recorded, at } = await site({ disk: 48, count: 400, ...sizes });
      const running = run(command, { env: { TF_LOG: "trace", TF_LOG_PATH: at("mine.log") } });
      await started();
      fill(sizes.tmp ? "tmp" : "disk", leftBytes);
      finish();
      const { exitCode, stderr } = await running;
      expect([exitCode, recorded()]).toEqual([0, 400]);
      const log = readFileSync(at("mine.log"), "utf8");
      expect([creations(log), log.includes("\0"), stderr.includes("may lack")]).toEqual([400, false, false]);
    });

    it("saves the state with less left than the user's log takes, and says so if that log lacks lines", async () => {
      const { run, started, fill, finish, recorded, at } = await site({ disk: 48, count: 400 });
      const running = run(APPLY, { env: { TF_LOG: "trace", TF_LOG_PATH: at("mine.log") } });
      await started();
      fill("disk", 2 * MIB);
      finish();
      const { exitCode, stderr } = await running;
      expect([exitCode, recorded()]).toEqual([0, 400]);
      expect(creations(readFileSync(at("mine.log"), "utf8")) === 400 || stderr.includes("may lack")).toBe(true);
    });

    it("without fallocate puts the state before the user's log, and says so", async () => {
      const { run, started, fill, finish, recorded, at } = await site({ disk: 48, fallocate: false });
      const running = run(APPLY, { env: { TF_LOG: "trace", TF_LOG_PATH: at("mine.log") } });
      await started();
      const warned = shows(running.stderr, "mine.log may lack lines");
      fill("disk", MIB / 2);
      await warned;
      finish();
      expect([(await running).exitCode, recorded()]).toEqual([0, 300]);
    });

    it("removes a kept log", async () => {
      const { run, started, fill, finish, seen, recorded } = await site({ disk: 48, tmp: 48 });
      const running = run(APPLY, { flags: ["--keep-log", "kept.log"] });
      await Promise.all([started(), waitFor(() => existsSync(seen("disk/kept.log")))]);
      const warned = shows(running.stderr, "cannot keep the log");
      fill("disk", MIB / 2);
      await warned;
      finish();
      expect([(await running).exitCode, recorded(), existsSync(seen("disk/kept.log"))]).toEqual([0, 300, false]);
    });

    itWith(["terragrunt"], "leaves Terragrunt's unit its state", async () => {
      const { run, started, fill, finish, seen } = await site({ disk: 48 });
      writeFileSync(seen("disk/terragrunt.hcl"), "");
      const running = run([program("terragrunt"), "run", "--non-interactive", "--", "apply", "-auto-approve"]);
      await Promise.race([started(), running.then(({ stderr }) => expect.unreachable(stderr))]);
      const warned = shows(running.stderr, "tracing stopped");
      fill("disk", MIB / 2);
      await warned;
      finish();
      expect((await running).exitCode).toBe(0);
      const state = readdirSync(seen("disk"), { recursive: true }).find((name) => name.endsWith("terraform.tfstate"));
      expect(readFileSync(seen(`disk/${state}`), "utf8").match(/index_key/g)).toHaveLength(300);
    });
  });

  describeOnSmallDisks("when tfwalk itself fails", () => {
    describe.each([
      ["Terraform", APPLY],
      ["a script", BY_SCRIPT],
    ])("under %s", (_, command) => {
      it.each([[true], [false]])("and all its group but Terraform is killed (with dd: %s)", async (fallocate) => {
        const { run, started, fill, finish, recorded, spooledBytes } = await site({ disk: 48, fallocate });
        const running = run(command, { detached: true, stdio: "ignore" });
        await started();
        const [guard] = guardsOf(running.pid);
        const terraform = terraformIn(running.pid);
        const others = killableAround(running.pid, terraform.pid);
        for (const signal of ["SIGSTOP", "SIGKILL"]) for (const { pid } of others) process.kill(pid, signal);
        await waitFor(() => spooledBytes() === 0);
        fill("disk", MIB / 2);
        finish();
        await waitFor(() => !isAlive(terraform.pid) && !isAlive(guard.pid));
        expect([recorded(), spooledBytes()]).toEqual([300, 0]);
      });

      it("the user's log is finished for it", async () => {
        const { run, started, finish, at } = await site({ disk: 48 });
        const env = { TF_LOG: "debug", TF_LOG_PATH: at("mine.log") };
        const running = run(command, { env, detached: true, stdio: "ignore" });
        await started();
        const [guard] = guardsOf(running.pid);
        const others = killableAround(running.pid, terraformIn(running.pid).pid);
        for (const signal of ["SIGSTOP", "SIGKILL"]) for (const { pid } of others) process.kill(pid, signal);
        finish();
        await waitFor(() => !isAlive(guard.pid));
        const log = readFileSync(at("mine.log"), "utf8");
        expect([creations(log), log.match(/Terraform version/g).length]).toEqual([300, 1]);
      });
    });

    it.each([
      ["it is stopped", (pid) => process.kill(pid, "SIGSTOP")],
      [
        "its guard is killed",
        async (pid) => {
          const [guard] = guardsOf(pid);
          process.kill(guard.pid, "SIGKILL");
          await waitFor(() => guardsOf(pid).some((next) => next.pid !== guard.pid));
        },
      ],
    ])("and %s", async (_, fault) => {
      const { run, started, fill, finish, recorded, spooledBytes } = await site({ disk: 48 });
      const running = run(APPLY, { detached: true });
      await started();
      const terraform = terraformIn(running.pid);
      await fault(running.pid);
      fill("disk", MIB / 2);
      await waitFor(() => spooledBytes() === 0);
      finish();
      await waitFor(() => !isAlive(terraform.pid));
      if (isAlive(running.pid)) process.kill(running.pid, "SIGCONT");
      expect([(await running).exitCode, recorded()]).toEqual([0, 300]);
      expect((await running).stderr).toContain("warning: tracing stopped");
    });

    it("and its tracing has crashed, the log is not kept", async () => {
      const { run, started, finish, at, spooledBytes } = await site({ disk: 48 });
      writeFileSync(at("fault.cjs"), 'if (!require("node:worker_threads").isMainThread) throw new Error("injected")');
      const running = run(APPLY, { env: preloading(at("fault.cjs")) });
      await started();
      await waitFor(() => spooledBytes() === 0);
      finish();
      expect((await running).stderr).toContain("tracing stopped: injected");
    });
  });
});

/** The members of the group that the test started, but for Terraform and its provisioner. */
function killableAround(group, terraform) {
  const table = processTable().filter((row) => row.group === group);
  const below = (row) =>
    row !== undefined && (row.pid === terraform || below(table.find(({ pid }) => pid === row.parent)));
  return table.filter((row) => !below(row));
}
