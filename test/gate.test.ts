// `diff --baseline` as a CI job meets it: with a history that other jobs and branches have written.
import { range } from "d3-array";
import { expect, it, onTestFinished } from "vitest";
import { itWith, program } from "./support/programs.ts";
import { startServe } from "./support/serve.ts";
import { soon } from "./support/shared-servers.ts";
import { tinyLog } from "./support/tiny-log.ts";
import { scratchDirectory, tfwalk, writeFiles } from "./support/workspace.ts";

const GATE = ["diff", "--baseline", "--threshold", "20%"];
const [QUICK_MS, SLOW_MS, DAY_MS] = [3000, 9000, 86_400_000];

function planLog(startMs, ms) {
  const [first, last] = [tinyLog(startMs), tinyLog(startMs + ms)];
  const vertex = 'vertex "null_resource.a"';
  return [
    first.line("INFO", " Terraform version: 1.15.5"),
    first.line("INFO", ' CLI command args: []string{"plan"}'),
    first.line("DEBUG", "Starting graph walk: walkPlan"),
    first.line("TRACE", `${vertex}: starting visit (*terraform.NodePlannableResourceInstance)`),
    last.line("TRACE", `${vertex}: visit complete`),
    last.line("INFO", " backend/local: plan operation completed"),
  ].join("");
}

const github = (branch, job) => ({
  GITHUB_ACTIONS: "true",
  GITHUB_WORKFLOW: "plan",
  GITHUB_RUN_ID: job,
  GITHUB_REF: `refs/heads/${branch}`,
  GITHUB_REF_NAME: branch,
});

const atlantis = (number) => ({
  ATLANTIS_TERRAFORM_VERSION: "1.15.5",
  PULL_NUM: number,
  PULL_URL: `https://github.example/acme/estate/pull/${number}`,
  HEAD_BRANCH_NAME: `change-${number}`,
});

function history() {
  const cwd = scratchDirectory();
  let nowMs = Date.now() - 30 * DAY_MS;
  const run = (args, env = {}) => tfwalk(args, { cwd, env });
  /** Stores a plan of each length, as one job would. */
  function plans(env, lengthsMs, apartMs = 60_000) {
    const logs = lengthsMs.map((ms) => {
      nowMs += apartMs;
      return [`${nowMs}.log`, planLog(nowMs, ms)];
    });
    writeFiles(cwd, Object.fromEntries(logs));
    return run(["trace", "--project", "shop", ...logs.map(([name]) => name)], env);
  }
  return { cwd, run, plans, wait: (ms) => (nowMs += ms) };
}
const times = (count, ms) => range(count).map(() => ms);

it("fails a slow branch however often it is pushed, here and through a server, and keeps it out of trends", async () => {
  const { cwd, run, plans } = history();
  await plans(github("main", "1"), times(8, QUICK_MS));
  await plans(github("slow", "2"), times(105, SLOW_MS));
  const job = github("slow", "3");
  expect((await plans(job, [SLOW_MS])).stderr).toMatch(/usual +no, slower: 9s, against a median of 3s in 8 earlier/);
  const local = await run(GATE, job);
  expect(local).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/^6s slower than usual/) });

  const server = await startServe([], { home: cwd });
  onTestFinished(() => server.kill());
  expect(await run([...GATE, "--server", server.url], job)).toMatchObject({ exitCode: 1, stdout: local.stdout });
  expect((await server.json("/api/trends")).series).toMatchObject([{ runs: 8, changes: [] }]);
  expect((await run(["diff", "--baseline", "abcdef012345", "--server", server.url])).exitCode).not.toBe(0);

  const notJudged = (why) => ({
    exitCode: 0,
    stdout: expect.stringMatching(`^#+ Not judged: .*${why}`),
    stderr: expect.stringMatching(`^::warning title=[^:]+::Not judged: .*${why}`),
  });
  const remote = [...GATE, "--markdown", "--server", server.url];
  expect(await run(remote, { ...job, TFWALK_TOKEN: "wrong" })).toMatchObject(notJudged("refused the token"));
  await server.kill();
  expect(await run(remote, job)).toMatchObject(notJudged("cannot reach"));
  expect(await run([...GATE, "--markdown"], github("slow", "4"))).toMatchObject(notJudged("no plan or apply of this"));
});

it("judges by what other runners sent, and a token that only reads adds nothing", async () => {
  const [fleet, main, change] = [history(), history(), history()];
  const server = await startServe([], { home: fleet.cwd });
  onTestFinished(() => server.kill());
  const access = async (name, ...rights) => ({
    TFWALK_SERVER: server.url,
    TFWALK_TOKEN: (await fleet.run(["token", "create", name, "--projects", "shop", ...rights])).stdout.trim(),
  });
  await main.plans({ ...github("main", "1"), ...(await access("ci", "--send", "--read")) }, times(6, QUICK_MS));
  await soon(async () => (await server.json("/api/runs")).runs).toHaveLength(6);

  const job = { ...github("slow", "2"), ...(await access("gate", "--read")) };
  change.wait(DAY_MS);
  expect(await change.plans(job, [SLOW_MS])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("only read"),
  });
  expect(await change.run(GATE, job)).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/^6s slower/) });
  expect((await server.json("/api/runs")).runs).toHaveLength(6);
});

it("judges every run of a job", async () => {
  const { run, plans } = history();
  await plans(github("main", "1"), times(5, QUICK_MS));
  await plans(github("change", "2"), [SLOW_MS, QUICK_MS]);
  const { exitCode, stdout } = await run([...GATE, "--json"], github("change", "2"));
  expect([exitCode, JSON.parse(stdout).runs.map(({ baseline }) => baseline.verdict)]).toEqual([1, ["slower", "same"]]);
});

it("goes by other pull requests under Atlantis, and judges this one's run though another's came later", async () => {
  const { run, plans } = history();
  await plans(atlantis("1"), times(5, QUICK_MS));
  expect((await plans(atlantis("2"), times(102, SLOW_MS))).stderr).toContain("5 earlier runs of other branches");
  await plans(atlantis("3"), [QUICK_MS]);
  expect(await run(GATE, atlantis("2"))).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("other branches"),
  });
  expect((await run(GATE, atlantis("4"))).stdout).toMatch(/^Not judged: no plan or apply/);
});

it("finds a slowdown of 9 days ago in a period of 12", async () => {
  const { run, plans } = history();
  await plans({}, [...times(20, QUICK_MS), ...times(9, SLOW_MS)], DAY_MS);
  const trend = async (since) => JSON.parse((await run(["trends", "--json", "--since", since])).stdout).series;
  expect(await trend("12d")).toMatchObject([{ runs: 11, changes: [{ direction: "slower", runsAfter: 9 }] }]);
  expect(await trend("5d")).toMatchObject([{ runs: 4, changes: [] }]);
});

it("leaves the verdict on a large apply to the diff, rather than hold up its exit", async () => {
  const { cwd, run } = history();
  const names = range(1500).map((at) => `r${at}`);
  const logs = range(6).map((at) => [`${at}.log`, tinyLog(Date.now() - DAY_MS + at * 60_000).whole(...names)]);
  writeFiles(cwd, Object.fromEntries(logs));
  const [last, ...earlier] = logs.map(([name]) => name).reverse();
  await run(["trace", "--quiet", "--project", "shop", ...earlier]);
  const { stderr } = await run(["trace", "--project", "shop", last]);
  expect(stderr).toMatch(/usual +too large to compare now; see "tfwalk diff --baseline/);
  expect((await run(GATE)).stdout).toMatch(/^Within noise/);
});

itWith(["terraform"], "gives one answer in the summary and the diff for an apply whose change got slow", async () => {
  const { cwd, run } = history();
  writeFiles(cwd, {
    "main.tf": `variable "seconds" {}
resource "terraform_data" "step" {
  triggers_replace = timestamp()
  provisioner "local-exec" { command = "sleep \${var.seconds}" }
}`,
  });
  const apply = (seconds) =>
    run(["run", "--", program("terraform"), "apply", "-auto-approve", `-var=seconds=${seconds}`]);
  for (const _ of range(6)) await apply(0.3);
  const { stderr } = await apply(5);
  const [, median] = /usual +no, slower: \S+, against a median of (\S+) in 6 earlier runs/.exec(stderr) ?? [];
  expect(median, stderr).toBeDefined();
  expect((await run(["diff", "--baseline"])).stdout).toMatch(`against a median of ${median} in 6 earlier runs`);
});
