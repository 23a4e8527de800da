import { execFileSync } from "node:child_process";
import path from "node:path";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { githubJob } from "./support/github-runner.ts";
import { startJaeger } from "./support/jaeger.ts";
import { describeWith, itWith, program } from "./support/programs.ts";
import { runsOf, spansOf } from "./support/spans.ts";
import { isolatedEnv, scratchDirectory, tfwalk, tfwalkCommand, writeFiles } from "./support/workspace.ts";
import { pathWith, QUICK_APPLY, readIn, tracedIn, wrap } from "./support/wrapping.ts";

const [TRACE_ID, PARENT_ID] = ["1".repeat(32), "2".repeat(16)];
const jobOf = (spans) => spans.find(({ type }) => type === "job");
const identities = (spans) => runsOf(spans).map(({ name, resource }) => [name, resource["terraform.project"]]);
const ownLines = (stderr) => stderr.split("\n").filter((line) => line.startsWith("tfwalk:"));

function estate(files = {}) {
  const cwd = scratchDirectory();
  writeFiles(cwd, { "live/dns/main.tf": QUICK_APPLY, "live/app/main.tf": QUICK_APPLY, ...files });
  for (const args of [
    ["init", "-q"],
    ["remote", "add", "origin", "git@git.example:shop/estate.git"],
  ]) {
    execFileSync("git", args, { cwd, env: isolatedEnv(cwd) });
  }
  return cwd;
}

describeWith(["terraform"], "whose run it is", () => {
  const env = (more = {}) => ({ PATH: pathWith("terraform"), ...more });

  it("is told by the repository and -chdir, in spans and the summary", async () => {
    const cwd = estate();
    const { stderr } = await wrap(cwd, ["terraform", "-chdir=live/dns", "plan"], {
      env: env({ OTEL_RESOURCE_ATTRIBUTES: "team=edge" }),
    });
    expect(identities(tracedIn(cwd))).toEqual([["terraform plan", "estate/live/dns"]]);
    expect(jobOf(tracedIn(cwd))).toBeUndefined();
    expect(stderr).toMatch(/project +estate\/live\/dns\n.*attributes +team=edge\n/);
  });

  it.each([
    ["on PATH", () => "terraform"],
    ["by its full path", () => program("terraform")],
  ])("adds each directory to --project, in a script that starts Terraform %s", async (_, tool) => {
    const cwd = estate();
    const script = '"$0" -chdir=live/dns plan; sleep 2; "$0" -chdir=live/app plan';
    await wrap(cwd, ["sh", "-c", script, tool()], { env: env(), flags: ["--project", "shop"] });
    const spans = tracedIn(cwd);
    expect(identities(spans)).toEqual([
      ["terraform plan live/dns", "shop/live/dns"],
      ["terraform plan live/app", "shop/live/app"],
    ]);
    expect(new Set(spans.map(({ resource }) => resource["terraform.project"])).size).toBe(3);
    const [first, second] = runsOf(spans);
    expect(second.startMs - first.endMs).toBeGreaterThan(1900);
    const [pause] = jobOf(spans).events;
    expect(pause.name).toBe("terraform.pause");
    expect(Math.abs(Number(pause.attributes[0].value.intValue) - (second.startMs - first.endMs))).toBeLessThan(50);
  });

  it("comes from a log's path under trace and tail, and otherwise from nowhere", async () => {
    const cwd = estate({ "logs/edge/dns/.keep": "" });
    const log = path.join(cwd, "logs/edge/dns/default.log");
    const options = { cwd, env: isolatedEnv(cwd, { TF_LOG: "trace", TF_LOG_PATH: log }), extendEnv: false };
    await execa(program("terraform"), ["plan"], { ...options, cwd: path.join(cwd, "live/dns") });
    const template = ["--path-attributes", "logs/{team}/{terraform.project}/*.log"];
    async function owners(out, ...args) {
      const { stderr } = await tfwalk([...args, log, "--out", out], { cwd });
      const owner = ({ resource }) => `${resource.team} ${resource["terraform.project"]}`;
      return [...new Set(spansOf(readIn(cwd, out)).map(owner)), stderr.includes("does not fit")];
    }
    expect(await owners("1", "trace", ...template)).toEqual(["edge dns", false]);
    expect(await owners("2", "tail", "--once", ...template)).toEqual(["edge dns", false]);
    expect(await owners("3", "tail", "--once", "--project", "shop", "--strict", ...template)).toEqual([
      "edge shop",
      false,
    ]);
    expect(await owners("4", "trace", "--path-attributes", "other/{team}/*.log")).toEqual([
      "undefined undefined",
      true,
    ]);
  });

  itWith(["jaeger"], "has a script as the one root, under TRACEPARENT, with one summary", async () => {
    const jaeger = await startJaeger();
    onTestFinished(() => jaeger.stop());
    const cwd = estate();
    const script = "cd live/dns; terraform plan; sleep 1.5; cd ../app; terraform plan -nonsense; exit 3";
    const { stderr } = await wrap(cwd, ["sh", "-c", script, "secret-argument"], {
      env: env({ TRACEPARENT: `00-${TRACE_ID}-${PARENT_ID}-01` }),
      flags: ["--otlp", jaeger.httpUrl],
    });
    const { spans } = await jaeger.trace(TRACE_ID);
    const childrenOf = (id) =>
      spans.filter(({ references }) => references.some((to) => to.refType === "CHILD_OF" && to.spanID === id));
    const [job, ...others] = childrenOf(PARENT_ID);
    expect([job.operationName, others]).toEqual(["sh", []]);
    const runs = childrenOf(job.spanID);
    expect(runs.map((run) => run.operationName).sort()).toEqual(["terraform plan live/app", "terraform plan live/dns"]);
    for (const { startTime, duration } of runs) {
      expect(startTime).toBeGreaterThanOrEqual(job.startTime);
      expect(startTime + duration).toBeLessThanOrEqual(job.startTime + job.duration);
    }

    const traced = tracedIn(cwd);
    expect(jobOf(traced).attributes).toMatchObject({ "terraform.result": "failure", "process.exit.code": 3 });
    expect([...new Set(traced.map(({ resource }) => resource["terraform.job.id"]))]).toEqual([expect.any(String)]);
    expect(readIn(cwd, "trace.jsonl")).not.toContain("secret-argument");
    expect(ownLines(stderr).filter((line) => /^tfwalk: \S/.test(line))).toEqual([
      expect.stringMatching(/^tfwalk: sh: failure \(exit 3\), .*, 2 runs in 2 units$/),
    ]);
    expect(stderr).toMatch(/failed +terraform plan live\/app: exit status 1/);
    expect(stderr).toMatch(/between runs +\S+ after terraform plan live\/dns/);
  });

  it.each([
    ["terraform plan -detailed-exitcode", undefined],
    ["sh -c 'terraform plan -detailed-exitcode'", "sh"],
  ])("has Terraform's own exit code behind setup-terraform's wrapper, for %s", async (command, job) => {
    const cwd = path.join(estate(), "live/dns");
    const runner = githubJob(cwd);
    runner.install("terraform");
    const { exitCode, outputs } = await runner.run(`${tfwalkCommand.join(" ")} run --out trace.jsonl -- ${command}`);
    expect([exitCode, outputs.exitcode]).toEqual([0, "2"]);
    const spans = tracedIn(cwd);
    expect(runsOf(spans).map(({ attributes }) => attributes["process.exit.code"])).toEqual([2]);
    expect(jobOf(spans)?.name).toBe(job);
  });

  it("adds nothing to what a program reads, even with 2>&1 and a backend that fails", async () => {
    const cwd = path.join(estate({ "live/dns/output.tf": 'output "zone" { value = "example" }' }), "live/dns");
    const shell = (command) =>
      execa("sh", ["-c", `${command} 2>&1`], { cwd, env: isolatedEnv(cwd, env()), extendEnv: false });
    await shell("terraform apply -auto-approve && terraform plan -out plan.bin");
    for (const command of ["show -json plan.bin", "output", "version -json", "workspace show", "state pull"]) {
      const wrapped = `${tfwalkCommand.join(" ")} run --out /dev/full -- terraform ${command}`;
      expect((await shell(wrapped)).stdout).toBe((await shell(`terraform ${command}`)).stdout);
    }
  });
});
