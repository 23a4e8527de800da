import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { startReceiver } from "./support/receiver.ts";
import {
  isolatedEnv,
  repositoryRoot,
  requiredProviders,
  scratchDirectory,
  tfwalk,
  writeFiles,
} from "./support/workspace.ts";

const EXAMPLE = path.join(repositoryRoot, "examples/estate/apply.log.gz");
const SLEEP = `${requiredProviders("time")}resource "time_sleep" "s" { create_duration = "3s" }\n`;

const threeModules = (inTurn) => ({
  "part/main.tf": SLEEP,
  "main.tf": ["a", "b", "c"]
    .map((name, at, all) => {
      const wait = inTurn && at > 0 ? `  depends_on = [module.${all[at - 1]}]\n` : "";
      return `module "${name}" {\n  source = "./part"\n${wait}}\n`;
    })
    .join(""),
});

/** Gives the path of the log. */
async function record(files, { cwd, tool = "terraform", command = ["apply", "-auto-approve"] }) {
  writeFiles(cwd, files);
  const run = (args, env = {}) => execa(program(tool), args, { cwd, extendEnv: false, env: isolatedEnv(cwd, env) });
  await run(["init", `-plugin-dir=${program("providers")}`]);
  const log = path.join(cwd, "run.log");
  await run(command, { TF_LOG: "trace", TF_LOG_PATH: log });
  return log;
}

async function output(args, options = {}) {
  const { stdout, stderr, exitCode } = await tfwalk(args, options);
  expect(exitCode, stderr).toBe(0);
  return stdout;
}
const reportOf = async (args, options = {}) => JSON.parse(await output(["report", "--json", ...args], options)).runs[0];

describeWith(["terraform", "tofu", "providers"], "causes in real runs", () => {
  it("finds depends_on in the log alone, its line in the configuration, and nothing once it is gone", async () => {
    const top = scratchDirectory();
    mkdirSync(path.join(top, ".git"));
    const cwd = path.join(top, "live/a,b");
    const log = await record(threeModules(true), { cwd, tool: "tofu" });
    const [inferred] = (await reportOf([log], { cwd: top })).findings;
    expect(inferred).toMatchObject({ kind: "depends_on", estimated: true });
    expect(inferred.source).toBeUndefined();

    const line = readFileSync(path.join(cwd, "main.tf"), "utf8").split("\n").indexOf("  depends_on = [module.a]") + 1;
    const asked = await reportOf([log, "--independent", "module.c,module.b", "--instant", "module.a"], { cwd });
    expect(asked.findings[0]).toMatchObject({
      kind: "depends_on",
      estimated: false,
      source: { file: "main.tf", line },
    });
    const saved = asked.whatIfChanged.map(({ runMs }) => Math.round((asked.durationMs - runMs) / 3000));
    expect(saved).toEqual([1, 1]);

    const named = ["report", log, "--chdir", "live/a,b"];
    expect(await output(named, { cwd: top })).toContain(`live/a,b/main.tf:${line}`);
    expect(await output([...named, "--annotations", "github"], { cwd: top })).toMatch(
      new RegExp(
        `^::warning file=live/a%2Cb/main.tf,line=${line},title=tfwalk%3A tofu apply::depends_on makes 3 modules`,
      ),
    );
    const gitlab = JSON.parse(await output(["report", log, "--annotations", "gitlab"], { cwd }));
    expect(gitlab[0].location).toEqual({ path: "live/a,b/main.tf", lines: { begin: line } });

    const fixed = await record(threeModules(false), { cwd: path.join(top, "fixed"), tool: "tofu" });
    expect((await reportOf([fixed])).findings.map(({ kind }) => kind)).not.toContain("depends_on");
    const [{ causes, findings }] = JSON.parse(await output(["diff", fixed, log, "--json"])).runs;
    expect([causes[0].kind, findings[0].kind, findings[0].in]).toEqual(["depends_on", "depends_on", "after"]);
  });

  it("does not blame a depends_on whose wait a reference would keep", async () => {
    const files = {
      "part/main.tf": `${SLEEP}variable "in" { default = "" }
resource "terraform_data" "use" { input = var.in }
resource "time_sleep" "after" {
  create_duration = "3s"
  triggers        = { in = var.in }
}
output "id" { value = time_sleep.after.id }
`,
      "main.tf": `module "a" { source = "./part" }
module "b" {
  source     = "./part"
  in         = module.a.id
  depends_on = [module.a]
}
`,
    };
    const cwd = scratchDirectory();
    const log = await record(files, { cwd });
    expect((await reportOf([log], { cwd })).findings.map(({ kind }) => kind)).not.toContain("depends_on");
  });

  it("names a data source that a module repeats, and prints one instance's own lines", async () => {
    const { url } = await startReceiver((response) => setTimeout(() => response.end("who"), 2000));
    const files = {
      "part/main.tf": `${requiredProviders("http")}data "http" "who" { url = "${url}/who" }\n`,
      "main.tf": 'module "part" {\n  source = "./part"\n  count = 40\n}\n',
    };
    const log = await record(files, { cwd: scratchDirectory(), command: ["plan"] });
    const [first] = (await reportOf([log])).findings;
    expect(first).toMatchObject({ kind: "repeated_read", source: { file: "part/main.tf" } });
    expect(first.title).toContain("data.http.who was read 40 times");

    const { stdout, stderr } = await tfwalk(["report", log, "--lines", "module.part[7].data.http.who"]);
    expect(stderr).toContain("secrets in clear");
    const whole = readFileSync(log, "utf8").split("\n");
    const lines = stdout.trimEnd().split("\n");
    expect(lines.length).toBeGreaterThan(3);
    for (const line of lines)
      expect(line).toBe(`${Number.parseInt(line, 10)}: ${whole[Number.parseInt(line, 10) - 1]}`);
    expect(stdout).not.toContain("module.part[8]");
  });
});

it("takes no line from a configuration that is not the one that ran", async () => {
  const cwd = scratchDirectory();
  writeFileSync(path.join(cwd, "other.tf"), 'provider "aws" {\n  alias = "sydney"\n}\n');
  const files = ({ findings }) => findings.map(({ source }) => source?.file);
  expect(files(await reportOf([EXAMPLE], { cwd }))).not.toContain("other.tf");
  const named = await reportOf([EXAMPLE, "--chdir", cwd]);
  expect(files(named)).not.toContain("other.tf");
  expect(named.notes.join()).toContain("differs from the one that ran");
});

it.each([
  [["--chdir", "nowhere"], 1, "no .tf or .tofu file"],
  [["--annotations", "github", "--json"], 2, "cannot be used with"],
  [["--instant", "no_such.thing"], 1, "no resource or other object named no_such.thing"],
  [["--independent", "time_sleep.network,time_sleep.dns"], 1, "does not wait directly"],
  [["--independent", "a"], 2, "such as module.app,module.network"],
  [["--lines", "no_such.thing"], 1, "is about no_such.thing"],
])("refuses %j", async (flags, code, message) => {
  const { exitCode, stderr } = await tfwalk(["report", EXAMPLE, ...flags]);
  expect(stderr).toContain(message);
  expect(exitCode).toBe(code);
});

it("says that a saved trace has no lines", async () => {
  const cwd = scratchDirectory();
  await output(["trace", EXAMPLE, "--out", "saved"], { cwd });
  expect((await tfwalk(["report", "saved", "--lines", "time_sleep.dns"], { cwd })).stderr).toContain("--keep-log");
});
