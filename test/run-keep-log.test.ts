import { existsSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { tfwalk } from "./support/workspace.ts";
import { configuration, pathWith, QUICK_APPLY, readIn, tracedIn, wrap } from "./support/wrapping.ts";

describeWith(["terraform"], "run --keep-log", () => {
  const keeping = (cwd, command, file = "tf.log") =>
    wrap(cwd, command, { flags: ["--keep-log", file], env: { PATH: pathWith("terraform") } });
  /** The line that each resource's span points at. */
  const linesOf = (spans, log) =>
    spans
      .filter(({ attributes }) => attributes["terraform.address"])
      .map(({ attributes }) => log.split("\n")[attributes["terraform.log.line"] - 1]);
  const ITS_VISIT = expect.stringMatching(/vertex "terraform_data.only.*": starting visit/);

  it("keeps the lines that the spans number, privately, in place of an older file", async () => {
    const cwd = configuration(QUICK_APPLY);
    writeFileSync(path.join(cwd, "tf.log"), "older\n", { mode: 0o644 });
    const { stderr } = await keeping(cwd, ["terraform", "apply", "-auto-approve"]);
    expect(stderr).toContain("kept the log in tf.log; it holds secrets in clear");
    expect(statSync(path.join(cwd, "tf.log")).mode & 0o777).toBe(0o600);
    const lines = linesOf(tracedIn(cwd), readIn(cwd, "tf.log"));
    expect(lines.length).toBeGreaterThan(0);
    expect(lines).toEqual(lines.map(() => ITS_VISIT));
  });

  it("keeps the stored run, with its usage, when the kept log is traced again", async () => {
    const cwd = configuration(QUICK_APPLY);
    await tfwalk(["run", "--keep-log", "tf.log", "--", program("terraform"), "apply", "-auto-approve"], { cwd });
    const latest = async () => JSON.parse((await tfwalk(["report", "--json"], { cwd })).stdout).runs[0];
    const { id, usage } = await latest();
    expect(usage.cpuMs).toBeGreaterThan(0);
    expect((await tfwalk(["trace", "tf.log"], { cwd })).stderr).toContain("stays as it is");
    expect(await latest()).toMatchObject({ id, usage });
  });

  it("gives each Terraform of a script a file of its own, and says which", async () => {
    const cwd = configuration(QUICK_APPLY);
    const { stderr } = await keeping(cwd, ["sh", "-c", "terraform plan; terraform apply -auto-approve"]);
    expect(stderr.match(/kept .*;/g)).toEqual([
      "kept the log of plan in tf.log;",
      "kept the log of apply in tf.2.log;",
    ]);
    const changes = tracedIn(cwd).filter(({ attributes }) => attributes["terraform.address"]);
    expect(linesOf(changes.slice(-1), readIn(cwd, "tf.2.log"))).toEqual([ITS_VISIT]);
  });

  it("removes the numbered logs of an earlier command, and no other file", async () => {
    const cwd = configuration(QUICK_APPLY);
    await keeping(cwd, ["sh", "-c", "terraform plan; terraform plan; terraform plan"]);
    writeFileSync(path.join(cwd, "tf.4.log"), "my notes\n", { mode: 0o600 });
    const logs = () => readdirSync(cwd).filter((name) => name.endsWith(".log"));
    expect(logs()).toHaveLength(4);
    await keeping(cwd, ["terraform", "plan"]);
    expect(logs()).toEqual(["tf.4.log", "tf.log"]);
  });

  it.each([
    ["no/such/tf.log", "no such file or directory"],
    ["link", "it is not a regular file"],
  ])("warns of %s, and traces all the same", async (file, reason) => {
    const cwd = configuration(QUICK_APPLY);
    symlinkSync("elsewhere", path.join(cwd, "link"));
    const { exitCode, stderr } = await keeping(cwd, ["terraform", "plan"], file);
    expect([exitCode, stderr.match(/warning.*/g)]).toEqual([0, [`warning: cannot keep the log in ${file}: ${reason}`]]);
    expect([tracedIn(cwd).length > 0, existsSync(path.join(cwd, "elsewhere"))]).toEqual([true, false]);
  });

  it("refuses the file of --out", async () => {
    const { exitCode, stderr } = await keeping(configuration(QUICK_APPLY), ["terraform", "plan"], "trace.jsonl");
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("a file of its own")]);
  });
});
