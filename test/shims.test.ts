import { chmodSync, cpSync, existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { preloading } from "./support/built.ts";
import { describeWith, itWith, program } from "./support/programs.ts";
import { savedRuns } from "./support/saved-runs.ts";
import { isolatedEnv, scratchDirectory, tfwalk, tfwalkCommand, tfwalkScript, writeFiles } from "./support/workspace.ts";
import { configuration, fileAppears, HELD_APPLY, QUICK_APPLY, readIn, waitFor } from "./support/wrapping.ts";

const APPLY = ["apply", "-auto-approve", "-no-color"];
const SYSTEM = "/usr/bin:/bin";

function scriptIn(name, text) {
  const directory = scratchDirectory();
  writeFiles(directory, { [name]: text });
  chmodSync(path.join(directory, name), 0o755);
  return directory;
}

async function shimmed(
  text = QUICK_APPLY,
  { real = path.dirname(program("terraform")), command = tfwalkCommand } = {},
) {
  const cwd = configuration(text);
  const shims = path.join(scratchDirectory(), "it's $(a) shim");
  const state = scratchDirectory();
  await execa(command[0], [...command.slice(1), "shims", shims], {
    env: { PATH: `${real}:${SYSTEM}` },
    extendEnv: false,
  });
  const envWith = (env) => isolatedEnv(cwd, { PATH: `${shims}:${real}:${SYSTEM}`, TFWALK_STATE: state, ...env });
  const start = (command, args, env = {}, options = {}) =>
    execa(command, args, { cwd, env: envWith(env), extendEnv: false, reject: false, ...options });
  return { cwd, shims, real, state, start, envWith, runs: () => savedRuns(state).map(({ name }) => name) };
}

const seen = ({ stdout, stderr, exitCode }) => ({ stdout, stderr, exitCode });

describeWith(["terraform"], "tfwalk shims", () => {
  it("traces a plan with the output and exit code that Terraform gives alone, and logs its own words", async () => {
    const { start, state } = await shimmed();
    const args = ["plan", "-detailed-exitcode"];
    const env = { LC_ALL: "xx_XX.UTF-8", TFWALK_OUT: "main.tf/trace.jsonl" };
    expect(seen(await start("terraform", args, env))).toEqual(seen(await start(program("terraform"), args, env)));
    expect(savedRuns(state)).toMatchObject([{ name: "terraform plan", attributes: { "process.exit.code": 2 } }]);
    expect(readIn(state, "shims.log")).toMatch(/warning: .*trace\.jsonl/);
  });

  it("starts Node for no command that it passes on", async () => {
    const { start, cwd, runs } = await shimmed();
    writeFiles(cwd, { "mark.cjs": 'require("fs").writeFileSync("node-started", "")' });
    const env = preloading(`${cwd}/mark.cjs`);
    for (const args of [["version"], ["workspace", "show"], ["-chdir=.", "show", "-json"], ["plan", "-help"], []]) {
      expect(seen(await start("terraform", args, env))).toEqual(seen(await start(program("terraform"), args)));
    }
    expect(existsSync(path.join(cwd, "node-started"))).toBe(false);
    await start("terraform", ["-chdir=.", "plan"], env);
    expect(existsSync(path.join(cwd, "node-started"))).toBe(true);
    expect(runs()).toHaveLength(1);
  });

  it.each(["plan", "output"])("gives %s its arguments, input and variables", async (command) => {
    const echo = `#!${process.execPath}
      const { env, argv } = process;
      console.log(JSON.stringify([argv.slice(2), require("fs").readFileSync(0, "utf8"), env["TF_VAR_a-b"], env.LC_ALL]));`;
    const { start } = await shimmed("", { real: scriptIn("terraform", echo) });
    const args = [command, "", "--", "--out", "$(x) 'y' *\n"];
    const { stdout, stderr } = await start("terraform", args, { "TF_VAR_a-b": "1", LC_ALL: "xx" }, { input: "yes" });
    expect([JSON.parse(stdout), stderr]).toEqual([[args, "yes", "1", "xx"], ""]);
  });

  it("still gives the TF_LOG that was asked for on standard error", async () => {
    const { stderr } = await (await shimmed()).start("terraform", ["plan"], { TF_LOG: "info" });
    expect(stderr).toContain("Terraform version");
    expect(stderr).not.toMatch(/^tfwalk|\[TRACE\]/m);
  });

  itWith(["tofu", "terraform-0.13"], "finds OpenTofu and pinned versions on PATH", async () => {
    const real = scratchDirectory();
    symlinkSync(program("tofu"), path.join(real, "tofu"));
    symlinkSync(program("terraform-0.13"), path.join(real, "terraform0.13.7"));
    const { start, shims, state } = await shimmed('output "a" { value = 1 }', { real });
    expect(readdirSync(shims).filter((name) => name[0] !== ".")).toEqual(["terraform0.13.7", "tofu"]);
    for (const name of ["terraform0.13.7", "tofu"]) expect((await start(name, ["plan"])).exitCode).toBe(0);
    expect(savedRuns(state).map(({ attributes }) => attributes["terraform.version"])).toEqual(["0.13.7", "1.11.5"]);
  });

  it.each([{ TFWALK_DETAIL: "most" }, { TFWALK_OUT: "-" }, { NODE_OPTIONS: "--no-such-flag", BUN_BE_BUN: "1" }])(
    "applies once, untraced and in silence, with %j",
    async (env) => {
      const { start, runs } = await shimmed();
      const { stdout, stderr, exitCode } = await start("terraform", APPLY, env);
      expect([stdout.match(/Apply complete/g).length, stderr, exitCode, runs()]).toEqual([1, "", 0, []]);
    },
  );

  it.each(["node", "dist", "part of dist"])("applies when %s has gone", async (gone) => {
    const home = scratchDirectory();
    const [node, dist] = [path.join(home, "node"), path.join(home, "dist")];
    if (gone === "node") cpSync(process.execPath, node);
    cpSync(path.dirname(tfwalkScript), dist, { recursive: true });
    writeFiles(home, { "package.json": '{ "type": "module" }' });
    const { start } = await shimmed(QUICK_APPLY, {
      command: [gone === "node" ? node : process.execPath, `${dist}/tfwalk.js`],
    });
    const part = `dist/${readdirSync(dist).find((name) => /^run-wrapped.*\.cjs$/.test(name))}`;
    rmSync(path.join(home, gone === "part of dist" ? part : gone), { recursive: true });
    expect(await start("terraform", APPLY)).toMatchObject({
      exitCode: 0,
      stderr: "",
      stdout: expect.stringContaining("Apply complete"),
    });
  });

  it("is called by its full path, with no Terraform on PATH", async () => {
    const { start, shims, runs } = await shimmed();
    expect((await start(`${shims}/terraform`, ["plan"], { PATH: SYSTEM })).exitCode).toBe(0);
    expect(runs()).toEqual(["terraform plan"]);
  });

  // As a version manager does where no version is chosen.
  const HANDS_BACK = `#!/bin/sh
    echo >>managed; IFS=:
    for d in $PATH; do [ -x "$d/terraform" ] && ! [ "$d/terraform" -ef "$0" ] && exec "$d/terraform" "$@"; done`;

  it.each(["shims manager real", "manager shims real", "shims others manager real"])(
    "runs and traces once with PATH as: %s",
    async (order) => {
      const { start, cwd, shims, real, runs } = await shimmed();
      const places = { shims, real, manager: scriptIn("terraform", HANDS_BACK), others: (await shimmed()).shims };
      const PATH = [...order.split(" ").map((place) => places[place]), SYSTEM].join(":");
      expect(await start("terraform", ["plan"], { PATH })).toMatchObject({ exitCode: 0, stderr: "" });
      expect([readIn(cwd, "managed"), runs()]).toEqual(["\n", ["terraform plan"]]);
      expect((await start("terraform", ["version"], { PATH })).stdout).toContain("Terraform v");
    },
  );

  it("fails, and does not loop, where there is no real program", async () => {
    const { start, real } = await shimmed("", { real: scriptIn("terraform", HANDS_BACK) });
    expect(await start("terraform", ["version"])).toMatchObject({
      exitCode: 126,
      stderr: expect.stringContaining("only wrappers"),
    });
    rmSync(path.join(real, "terraform"));
    expect(await start("terraform", ["plan"])).toMatchObject({ exitCode: 127, stderr: "terraform: command not found" });
  });

  it.each([[["terraform", "plan"]], [["sh", "-c", "terraform plan"]]])("leaves %j to tfwalk run", async (command) => {
    const { cwd, envWith, state, runs } = await shimmed();
    expect((await tfwalk(["run", "--", ...command], { cwd, env: envWith({}) })).exitCode).toBe(0);
    expect([runs(), existsSync(path.join(state, "shims.log"))]).toEqual([["terraform plan"], false]);
  });

  it("leaves a run to tfwalk run when an earlier release wrote it", async () => {
    const { cwd, shims, envWith, state, runs } = await shimmed();
    const present = readIn(shims, "terraform");
    const earlier = present.replace(
      /^\[ -w "\$TFWALK_SHIM_SPOOL".*/m,
      "case $TF_LOG_PATH in */tfwalk-spool-*/*) tfwalk_traced= ;; esac",
    );
    expect(earlier).not.toBe(present);
    writeFiles(shims, { terraform: earlier });
    for (const command of ["terraform plan", "env terraform plan"]) {
      expect((await tfwalk(["run", "--", ...command.split(" ")], { cwd, env: envWith({}) })).exitCode).toBe(0);
    }
    expect([runs(), existsSync(path.join(state, "shims.log"))]).toEqual([["terraform plan", "terraform plan"], false]);
  });

  it.each([["C.UTF-8"], ["xx_XX"], [undefined]])(
    "passes on an LC_ALL of %s when its first line is split at spaces, as on macOS",
    async (LC_ALL) => {
      const echo = `#!${process.execPath}\nconsole.log(String(process.env.LC_ALL))`;
      const { start, shims } = await shimmed("", { real: scriptIn("terraform", echo) });
      const [interpreter, ...words] = /^#!(.*)/.exec(readIn(shims, "terraform"))[1].split(/[ \t]+/);
      const result = await start(interpreter, [...words, `${shims}/terraform`, "plan"], { LC_ALL });
      expect(seen(result)).toEqual({ stdout: String(LC_ALL), stderr: "", exitCode: 0 });
    },
  );

  it("runs a provisioner's Terraform", async () => {
    const { start, cwd } = await shimmed(`resource "terraform_data" "outer" {
      provisioner "local-exec" { command = "cd inner && terraform apply -auto-approve" }
    }`);
    writeFiles(cwd, { "inner/main.tf": QUICK_APPLY });
    expect(await start("terraform", APPLY)).toMatchObject({ exitCode: 0, stderr: "" });
    expect(readIn(cwd, "inner/terraform.tfstate")).toContain('"only"');
  });

  it.each(["pid", "group"])("gives Terraform one interrupt, sent to the %s", async (target) => {
    const { start, cwd } = await shimmed(HELD_APPLY);
    const apply = start("terraform", APPLY, {}, { detached: true, all: true });
    await fileAppears(cwd, "started");
    process.kill(target === "pid" ? apply.pid : -apply.pid, "SIGINT");
    const { all, exitCode } = await apply;
    expect([exitCode, all.match(/Interrupt received|Two interrupts|tfwalk:/g)]).toEqual([1, ["Interrupt received"]]);
    expect(readIn(cwd, "terraform.tfstate")).toContain('"first"');
  });

  it("does not apply after an interrupt that comes while it checks Node", async () => {
    const { start, cwd } = await shimmed();
    const waits = 'const fs = require("fs"); fs.writeFileSync("started", ""); while (!fs.existsSync("finish"));';
    writeFiles(cwd, { "wait.cjs": waits });
    const apply = start("terraform", APPLY, preloading(`${cwd}/wait.cjs`));
    await fileAppears(cwd, "started");
    apply.kill("SIGINT");
    writeFiles(cwd, { finish: "" });
    expect(await apply).toMatchObject({ signal: "SIGINT", stdout: "", stderr: "" });
  });

  it("takes Terraform with it when it is killed", async () => {
    const real = scriptIn("terraform", "#!/bin/sh\necho $$ >pid; mv pid started; exec sleep 100");
    const { start, cwd } = await shimmed("", { real });
    const apply = start("terraform", APPLY, {}, { stdio: "ignore" });
    await fileAppears(cwd, "started");
    await waitFor(async () => (await execa("ps", ["-o", "args=", "--ppid", `${apply.pid}`])).stdout.includes("-KILL"));
    apply.kill("SIGKILL");
    const state = () => execa("ps", ["-o", "stat=", "-p", readIn(cwd, "started").trim()], { reject: false });
    await waitFor(async () => /^Z|^$/.test((await state()).stdout));
  });

  it("replaces its own shims, and nothing else", async () => {
    const { shims } = await shimmed();
    expect((await tfwalk(["shims", shims, "terraform", "terraform1.9.8"])).exitCode).toBe(0);
    const taken = scriptIn("tofu", "mine");
    symlinkSync("nowhere", path.join(taken, "terraform1.9.8"));
    for (const name of ["tofu", "terraform1.9.8"]) {
      const { exitCode, stderr } = await tfwalk(["shims", taken, "terraform", name]);
      expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`its ${name} is not a shim`)]);
    }
    expect([readdirSync(taken), readIn(taken, "tofu")]).toEqual([["terraform1.9.8", "tofu"], "mine"]);
    expect((await tfwalk(["shims", taken, "../terraform"])).exitCode).toBe(2);
    expect((await tfwalk(["shims", taken], { env: { PATH: taken.concat("/none") } })).stderr).toContain(
      "no terraform or tofu",
    );
  });
});
