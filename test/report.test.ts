import { copyFileSync, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { recordApply } from "../bench/what-if-graph.mjs";
import { OWN_LOGS } from "./support/log-files.ts";
import { describeWith, program } from "./support/programs.ts";
import { repositoryRoot, scratchDirectory, tfwalk } from "./support/workspace.ts";

const EXAMPLE = path.join(repositoryRoot, "examples/estate/apply.log.gz");
const FIELD = path.join(repositoryRoot, "../shared/corpus/field");

async function output(args, options = {}) {
  const { stdout, stderr, exitCode } = await tfwalk(args, options);
  expect(exitCode, stderr).toBe(0);
  return stdout;
}

it("explains the example on one screen", async () => {
  const text = await output(["report", EXAMPLE]);
  expect(text.split("\n").length).toBeLessThanOrEqual(33);
  expect(text).toMatch(/^terraform apply succeeded in .*\n\nWhat to do\n→ +[\d.]+s {2}Set skip_credentials_validation/);
  expect(text).toMatch(/\nFindings\n1\. +[\d.]+s {2}Starting providers held the run up/);
  expect(text).toMatch(/-parallelism=\d+ would save about \d+s\. The run was throttled/);
  expect(text).not.toContain("API operations");
  const all = await output(["report", EXAMPLE, "--all"]);
  for (const head of [
    "Wall time",
    "Critical path",
    "What if",
    "Slowest resources",
    "API operations",
    "Retried calls",
  ]) {
    expect(all).toContain(head);
  }
});

it("prints versioned JSON, with the settings asked for", async () => {
  const { version, runs } = JSON.parse(await output(["report", EXAMPLE, "--json", "--parallelism", "4,10"]));
  const [{ whatIf, walks, floor, wallTimePartsMs, durationMs }] = runs;
  expect(version).toBe(1);
  expect(whatIf).toMatchObject([{ parallelism: 4 }, { parallelism: 10, walkMs: walks.at(-1).durationMs }]);
  expect(whatIf[0].walkMs).toBeGreaterThan(whatIf[1].walkMs);
  expect(floor.walkMs).toBeLessThan(whatIf[1].walkMs);
  expect(Object.values(wallTimePartsMs).reduce((a, b) => a + b)).toBe(durationMs);
});

it("documents every field of both kinds of JSON", async () => {
  const read = (file) => readFileSync(path.join(repositoryRoot, file), "utf8");
  const manual = read("docs/reference/json.md");
  const undocumented = new Set();
  for (const [command, ...args] of [
    ["report", EXAMPLE],
    ["diff", EXAMPLE, EXAMPLE, "--threshold", "1%"],
  ]) {
    const schema = read(`dist/schemas/${command}.json`);
    JSON.stringify(JSON.parse(await output([command, ...args, "--json"])), (key, value) => {
      if (!/^\d*$/.test(key) && !schema.includes(`"${key}": {`) && !manual.includes(`\`${key}\``))
        undocumented.add(key);
      // Only the main facts of each rule are promised.
      return key === "facts" ? undefined : value;
    });
  }
  expect([...undocumented]).toEqual([]);
});

it("reports on the latest run by default, and on standard input", async () => {
  const cwd = scratchDirectory();
  const none = await tfwalk(["report"], { cwd });
  expect([none.exitCode, none.stdout]).toEqual([1, ""]);
  expect(none.stderr).toContain("no run is stored");
  await output(["trace", EXAMPLE], { cwd });
  expect(await output(["report"], { cwd })).toBe(await output(["report", "-"], { input: readFileSync(EXAMPLE) }));
});

it("numbers the runs of a file, and reports the one chosen", async () => {
  // Gzip members join as the files in them would.
  const input = Buffer.concat([readFileSync(EXAMPLE), readFileSync(EXAMPLE)]);
  const numbers = async (...flags) =>
    JSON.parse(await output(["report", "-", "--json", ...flags], { input })).runs.map((run) => run.number);
  expect(await numbers()).toEqual([1, 2]);
  expect(await numbers("--run", "2")).toEqual([2]);
});

it.each([
  [["report", "a.gz", "--parallelism", "0"], 2, "whole numbers"],
  [["report", "a.gz", "--parallelism", "4,"], 2, "whole numbers"],
  [["report", "a.gz", "--json", "--markdown"], 2, "cannot be used with"],
  [["report", "a.gz", "--run", "2"], 2, "the last run is 1"],
  [["report", "a.gz", "--html", "./a.gz"], 2, "would overwrite"],
  [["report", "a.gz", "--html", "."], 1, "cannot write ."],
  [["report", "missing.log"], 1, "cannot read missing.log"],
  [["diff", "a.gz", "a.gz", "--threshold", "20"], 2, "such as 20%"],
])("refuses %j", async (args, code, message) => {
  const cwd = scratchDirectory();
  copyFileSync(EXAMPLE, path.join(cwd, "a.gz"));
  const { exitCode, stderr } = await tfwalk(args, { cwd });
  expect(stderr).toContain(message);
  expect(exitCode).toBe(code);
});

describeWith(["terraform", "providers"], "a run that is large enough to be folded", () => {
  it("has one report, from its log and from its trace at either detail", async () => {
    const cwd = scratchDirectory();
    await recordApply({
      terraform: program("terraform"),
      providers: program("providers"),
      configuration: `resource "null_resource" "a" {\n count = 300\n}\nresource "null_resource" "b" {\n count = 100\n depends_on = [null_resource.a]\n}\n`,
      parallelism: 10,
      log: path.join(cwd, "log"),
    });
    for (const detail of ["auto", "full"]) await output(["trace", "log", "--detail", detail, "--out", detail], { cwd });
    const isFolded = (file) => readFileSync(path.join(cwd, file), "utf8").includes("terraform.folded.count");
    expect([isFolded("auto"), isFolded("full")]).toEqual([true, false]);

    for (const format of [["--all"], ["--json"], ["--markdown"], ["--html", "-"]]) {
      const fromLog = await output(["report", "log", ...format], { cwd });
      expect(fromLog).toContain("null_resource.b[");
      for (const trace of ["auto", "full"]) expect(await output(["report", trace, ...format], { cwd })).toBe(fromLog);
    }
    const diff = JSON.parse(await output(["diff", "log", "auto", "--json", "--threshold", "0%"], { cwd }));
    expect(diff).toMatchObject({ verdict: "same", changeMs: 0, runs: [{ causes: [] }] });
  });
});

describe("the first finding", () => {
  const own = [
    ["hang.terraform-0.11", /still applying null_resource\.stuck after about 1\ds/],
    ["hang.terraform-1.15", /still creating aws_kinesis_stream\.events after 1m.*DescribeStreamSummary 7 times/],
    ["polling-debug.terraform-1.15", /aws_kinesis_stream\.events took about 49s.*DescribeStreamSummary 7 times/],
    ["panic.terraform-0.13", /random provider panicked .*random_integer\.wide: invalid argument to Intn.*Create/],
    ["panic.terraform-1.15", /random provider panicked .*random_integer\.wide: invalid argument to Intn.*Create/],
  ];
  /** Other people's logs, which are read too where they lie beside the checkout. */
  const published = [
    ["aws-apply.terraform-0.11.3", /^aws_instance\.node took about 1m 4\ds.*1m 20s of that was in .*provisioner/],
    [
      "triton-hang.terraform-0.9.4",
      /still applying triton_machine\.master after about 1m 3\ds.*polled its status 11 times/,
    ],
    ["vcd-panic.terraform-0.11.11", /vcd provider panicked .*vcd_vapp_vm\.master: .*index out of range.*AddVM/],
    ["vsphere-panic.terraform-0.6.9", /vsphere provider panicked .*nil pointer dereference.*buildVMRelocateSpec/],
    ["aws-debug-throttled.terraform-1.10.5", /aws_lb\.app took about 3m 10s.*DescribeLoadBalancers 16 times/],
  ];

  it.each([
    ...own.map((row) => [...row, OWN_LOGS]),
    ...(existsSync(FIELD) ? published.map((row) => [...row, FIELD]) : []),
  ])("names the cause in %s", async (name, cause, directory) => {
    const { runs } = JSON.parse(await output(["report", path.join(directory, `${name}.log.gz`), "--json"]));
    const [{ title, details }] = runs[0].findings;
    expect([title, ...details].join(" ")).toMatch(cause);
  });
});
