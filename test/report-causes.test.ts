import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { record } from "../bench/advice.ts";
import { ADVICE_CASES, startSlowApis } from "../bench/advice-cases.ts";
import { describeWith } from "./support/programs.ts";
import { repositoryRoot, scratchDirectory, tfwalk } from "./support/workspace.ts";

const EXAMPLE = path.join(repositoryRoot, "examples/estate/apply.log.gz");
const caseOf = (kind) => ADVICE_CASES.find((each) => each.kind === kind);

async function output(args, options = {}) {
  const { stdout, stderr, exitCode } = await tfwalk(args, options);
  expect(exitCode, stderr).toBe(0);
  return stdout;
}
const reportOf = async (args, options = {}) => JSON.parse(await output(["report", "--json", ...args], options)).runs[0];

let apis: Awaited<ReturnType<typeof startSlowApis>>;
beforeAll(async () => {
  apis = await startSlowApis();
});
afterAll(() => apis.close());

describeWith(["terraform", "tofu", "providers"], "causes in real runs", () => {
  it("finds depends_on in the log alone, its line in the configuration, and nothing once it is gone", async () => {
    const top = scratchDirectory();
    mkdirSync(path.join(top, ".git"));
    const cwd = path.join(top, "live/a,b");
    const log = await record(caseOf("depends_on"), { cwd, apis, tool: "tofu" });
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

    const fixed = await record(caseOf("depends_on"), { cwd: path.join(top, "fixed"), apis, tool: "tofu" }, "");
    expect((await reportOf([fixed])).findings.map(({ kind }) => kind)).not.toContain("depends_on");
    const [{ causes, findings }] = JSON.parse(await output(["diff", fixed, log, "--json"])).runs;
    expect([causes[0].kind, findings[0].kind, findings[0].in]).toEqual(["depends_on", "depends_on", "after"]);
  });

  it("does not blame a depends_on whose wait a reference would keep", async () => {
    const files = () => ({
      "part/main.tf": `${caseOf("depends_on").files("", true)["part/main.tf"]}variable "in" { default = "" }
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
    });
    const cwd = scratchDirectory();
    const log = await record({ ...caseOf("depends_on"), files }, { cwd, apis });
    expect((await reportOf([log], { cwd })).findings.map(({ kind }) => kind)).not.toContain("depends_on");
  });

  it("names a data source that a module repeats, and prints one instance's own lines", async () => {
    const log = await record(caseOf("repeated_read"), { cwd: scratchDirectory(), apis });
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
  [["--instant", "no_such.thing"], 1, "no vertex of no_such.thing"],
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
