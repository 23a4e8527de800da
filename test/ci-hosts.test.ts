import { appendFileSync, cpSync, existsSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { githubJob, pathWithNoNode } from "./support/github-runner.ts";
import { startKafka } from "./support/kafka.ts";
import { freePort } from "./support/ports.ts";
import { describeWith, itWith, program } from "./support/programs.ts";
import { COMMIT, startRelease, TAG } from "./support/release.ts";
import { savedRuns } from "./support/saved-runs.ts";
import { startServe } from "./support/serve.ts";
import { unlessDocker } from "./support/server-process.ts";
import { soon } from "./support/shared-servers.ts";
import {
  isolatedEnv,
  repositoryRoot,
  scratchDirectory,
  tfwalk,
  tfwalkScript,
  writeFiles,
} from "./support/workspace.ts";
import { QUICK_APPLY, readIn } from "./support/wrapping.ts";

const EXAMPLE = "deploy/ci/github-pull-request.yml";
const ODD_NAME = "live/a b,$(touch ran)";
const FAILS = `
resource "terraform_data" "broken" {
  for_each = toset(["x\\n::error::forged %0A ##[error]forged"])
  provisioner "local-exec" { command = "sleep 1; exit 1" }
}`;

/** If it is ever started, it leaves this file in the job's home. */
const TAMPERED = '#!/bin/sh\ntouch "$HOME/ran"\n';

function checkout(rootModule, text) {
  const directory = path.join(scratchDirectory(), "estate");
  writeFiles(directory, { [`${rootModule}/main.tf`]: text });
  return directory;
}

const exitCodes = (job) =>
  savedRuns(job.env.TFWALK_STATE).map(({ attributes }) => [
    attributes["terraform.command"],
    attributes["process.exit.code"],
  ]);

/** A `serve` that is yet to start, and the two variables of a team's job. */
async function fleet(...rights) {
  const [home, port] = [scratchDirectory(), String(await freePort())];
  const { stdout } = await tfwalk(["token", "create", "ci", "--projects", "estate/*", ...rights], { cwd: home });
  return {
    variables: { TFWALK_SERVER: `http://127.0.0.1:${port}`, TFWALK_TOKEN: stdout.trim() },
    async start() {
      const server = await startServe(["--port", port], { home });
      onTestFinished(() => server.kill().then(() => {}));
      return async () => (await server.json("/api/runs")).runs.map((run) => `${run.project} ${run.command}`).sort();
    },
  };
}

/** The lines that the runner would obey. */
const commandsIn = (log) =>
  log
    .replace(/^::stop-commands::(.+)\n[\s\S]*?^::\1::$/gm, "")
    .split("\n")
    .filter(Boolean);

describeWith(["terraform"], "the GitHub action", () => {
  itWith(["actionlint"], "passes actionlint, with its example", async () => {
    const cwd = scratchDirectory();
    const example = readIn(repositoryRoot, EXAMPLE).replace("OWNER/tfwalk@COMMIT", "./");
    writeFiles(cwd, { ".git/HEAD": "", ".github/workflows/plan.yml": example });
    for (const name of ["action.yml", "deploy/ci"]) {
      cpSync(path.join(repositoryRoot, name), path.join(cwd, name), { recursive: true });
    }
    const lint = async () => (await execa(program("actionlint"), { cwd, all: true, reject: false })).all;
    expect(await lint()).toBe("");
    appendFileSync(path.join(cwd, "action.yml"), "  pre: missing.mjs\n");
    expect(await lint()).toContain("missing.mjs");
  });

  it("runs the example, explains its steps together, and ships at the end what the server was down for", async () => {
    const { steps, env } = parse(readIn(repositoryRoot, EXAMPLE)).jobs.plan;
    const { variables, start } = await fleet("--send");
    expect(Object.keys(env)).toEqual(expect.arrayContaining(Object.keys(variables)));
    const job = githubJob(checkout("live/dns", QUICK_APPLY));
    await execa("git", ["init"], { cwd: job.env.GITHUB_WORKSPACE });
    Object.assign(job.env, variables);
    job.install("terraform");
    const action = await job.useTfwalk(steps.find((step) => step.with).with);
    for (const step of steps.filter(({ run }) => run)) {
      expect((await job.run(step.run, step["working-directory"])).exitCode).toBe(0);
    }
    const stored = await start();
    const { summary, exitCode, stdout } = await action.post();
    await soon(stored).toEqual(["estate/live/dns init", "estate/live/dns plan"]);
    expect(commandsIn(action.stdout)).toEqual([`::add-mask::${variables.TFWALK_TOKEN}`]);
    expect(stdout + summary).not.toContain(variables.TFWALK_TOKEN);
    expect([exitCode, stdout.includes("title=tfwalk::")]).toEqual([0, false]);
    for (const name of ["terraform init", "terraform plan"]) expect(summary).toContain(name);
    expect(savedRuns(job.env.TFWALK_STATE)[1].resource["vcs.change.id"]).toBe("7");
    expect((await job.run("tfwalk report --json")).stdout).toContain('"runs"');
  });

  it("holds a job against the server's runs, and sends none with a token that only reads", async () => {
    const { steps } = parse(readIn(repositoryRoot, "deploy/ci/github-baseline-server.yml")).jobs.plan;
    const { variables, start } = await fleet("--read");
    const [stored, job] = [await start(), githubJob(checkout(".", QUICK_APPLY))];
    Object.assign(job.env, variables);
    job.install("terraform");
    const action = await job.useTfwalk();
    await job.run("terraform plan");
    const gate = await job.run(steps.at(-1).run);
    expect(gate).toMatchObject({ exitCode: 0, summary: expect.stringContaining("too little history") });
    expect((await action.post()).stdout).not.toContain("::warning title=tfwalk::");
    expect(await stored()).toEqual([]);
  });

  it("holds a job against those that its cache has", async () => {
    const { steps, env } = parse(readIn(repositoryRoot, "deploy/ci/github-baseline-cache.yml")).jobs.plan;
    const workspace = checkout("live/dns", QUICK_APPLY);
    const gates = [];
    for (const number of ["1", "2"]) {
      const job = githubJob(workspace);
      Object.assign(job.env, env, { GITHUB_RUN_ID: number, GITHUB_REF: "refs/heads/main" });
      job.install("terraform");
      await job.useTfwalk(steps.find((step) => step.with?.history).with);
      for (const step of steps.filter(({ run }) => run)) {
        expect((await job.run(step.run, step["working-directory"])).exitCode).toBe(0);
      }
      gates.push(JSON.parse((await job.run("tfwalk diff --baseline --json")).stdout).runs);
    }
    expect(gates).toMatchObject([0, 1].map((runs) => [{ baseline: { command: "plan", runs } }]));
  });

  for (const [tool, wrapper] of [
    ["terraform", true],
    ["tofu", true],
    ["terraform", false],
  ]) {
    itWith([tool], `records ${tool}'s own exit code ${wrapper ? "behind" : "without"} the wrapper`, async () => {
      const job = githubJob(checkout(".", QUICK_APPLY));
      job.install(tool, { wrapper });
      const both = async () => [await job.run(`${tool} plan -detailed-exitcode`), await job.run(`${tool} show -json`)];
      const before = await both();
      await job.useTfwalk();
      expect(await both()).toEqual(before);
      const outputs = { exitcode: "2", stderr: "", stdout: expect.stringContaining("1 to add") };
      expect(before[0]).toMatchObject(wrapper ? { exitCode: 0, outputs } : { exitCode: 2 });
      expect(exitCodes(job)).toEqual([["plan", 2]]);
      const wrapped = await job.run(`tfwalk run --quiet -- ${tool} plan -detailed-exitcode`);
      expect(wrapped).toEqual(before[0]);
      expect(exitCodes(job).slice(1)).toEqual([["plan", 2]]);
    });
  }

  it("annotates a failed step, and keeps inputs and the log's text from being obeyed", async () => {
    const workspace = checkout(ODD_NAME, FAILS);
    const job = githubJob(workspace);
    job.install("terraform");
    const action = await job.useTfwalk({ "working-directory": ODD_NAME });
    expect(await job.run("terraform apply -auto-approve", ODD_NAME)).toMatchObject({
      exitCode: 1,
      outputs: { exitcode: "1" },
    });
    const { stdout, summary, exitCode } = await action.post();
    expect([exitCode, readdirSync(workspace)]).toEqual([0, ["live"]]);
    expect(summary).toContain("terraform_data.broken");
    expect(commandsIn(stdout)).toContainEqual(
      expect.stringContaining("::error file=live/a b%2C$(touch ran)/main.tf,line=2,"),
    );
    for (const line of commandsIn(stdout)) expect(line).toMatch(/^::(error|warning|notice) [^:]*title=tfwalk%3A/);
  });

  it("writes only what is asked for", async () => {
    const job = githubJob(checkout(".", FAILS));
    job.install("terraform");
    const action = await job.useTfwalk({ summary: "false", annotations: "false" });
    await job.run("terraform apply -auto-approve");
    const { stdout, summary } = await action.post();
    expect([commandsIn(stdout), summary]).toEqual([[], ""]);
    expect(stdout).toContain("tfwalk: terraform apply");
  });

  itWith(unlessDocker("kafka", "java"), "ships at the end what Kafka could not take before", async () => {
    const kafka = await startKafka();
    onTestFinished(kafka.stop);
    const job = githubJob(checkout(".", QUICK_APPLY));
    job.install("terraform");
    job.env.TFWALK_BROKERS = kafka.brokers;
    const action = await job.useTfwalk();
    await kafka.kill();
    expect(await job.run("terraform plan")).toMatchObject({ exitCode: 0, stderr: "" });
    await kafka.start();
    const { stdout, summary } = await action.post();
    const [topic] = await kafka.withAdmin((admin) => admin.listTopics());
    expect(await kafka.read(topic)).not.toEqual([]);
    expect(stdout).not.toContain("::warning title=tfwalk::");
    expect(summary).toContain("terraform plan");
  });

  it.each([
    ["has a wrong sum", { file: TAMPERED, summed: "another file" }, [expect.stringContaining("does not match")]],
    ["does not start", { file: "#!/bin/sh\nexit 127" }, []],
  ])("uses its own checkout when the release %s", async (_, release, warnings) => {
    const job = githubJob(checkout(".", QUICK_APPLY));
    Object.assign(job.env, (await startRelease(release)).usedAt(TAG));
    job.install("terraform");
    const action = await job.useTfwalk();
    await job.run("terraform plan");
    expect([commandsIn(action.stdout), existsSync(path.join(job.env.HOME, "ran"))]).toEqual([warnings, false]);
    expect((await action.post()).summary).toContain("terraform plan");
  });

  it("warns, and fails no job, when it comes too early, too late or with a wrong directory", async () => {
    const warning = (text) => ({
      exitCode: 0,
      stdout: expect.stringMatching(`(^|\n)::warning title=tfwalk::.*${text}`),
    });
    const job = githubJob(checkout(".", QUICK_APPLY));
    const early = await job.useTfwalk();
    expect(early).toMatchObject(warning("no terraform or tofu is on PATH"));
    expect(await early.post()).toMatchObject({ exitCode: 0, stdout: "" });
    job.install("terraform");
    const action = await job.useTfwalk({ "working-directory": "none\n::error::forged" });
    expect(await action.post()).toMatchObject(warning("Nothing was traced"));
    await job.run("terraform plan");
    const post = await action.post();
    expect(post).toMatchObject(warning("no .tf or .tofu file"));
    expect(post.stdout).not.toMatch(/^::error/m);
  });
});

describeWith(["terraform"], "the GitHub action, in a fresh checkout on a runner with no Node", () => {
  async function use(variables, inputs = {}, programs = {}) {
    const [job, fresh, bin] = [githubJob(checkout(".", QUICK_APPLY)), scratchDirectory(), pathWithNoNode()];
    for (const name of ["action.yml", "package.json", "deploy/ci", "scripts"]) {
      cpSync(path.join(repositoryRoot, name), path.join(fresh, name), { recursive: true });
    }
    for (const [name, text] of Object.entries(programs)) writeFileSync(path.join(bin, name), text, { mode: 0o755 });
    Object.assign(job.env, variables, { PATH: bin });
    job.install("terraform", { wrapper: false });
    const action = await job.useTfwalk(inputs, fresh);
    expect([action.exitCode, (await job.run("terraform plan")).exitCode]).toEqual([0, 0]);
    return { job, said: commandsIn(action.stdout), log: action.stdout, ...(await action.post()) };
  }

  it.each([
    ["its tag", TAG, { immutable: false, token: "of-the-job" }, {}],
    ["its commit", COMMIT, {}, {}],
    ["its tag, with a token for a private copy", TAG, { token: "own" }, { token: "own" }],
  ])("takes the release by %s", async (_, ref, release, inputs) => {
    const { job, said, summary } = await use((await startRelease(release)).usedAt(ref), inputs);
    expect([said, summary]).toEqual([[], expect.stringContaining("terraform plan")]);
    expect((await job.run("command -v node npm || tfwalk --version")).stdout).toBe(`${TAG.slice(1)}\n`);
  });

  it.each([
    ["this commit is not that of", "d".repeat(40), {}],
    ["is not immutable", COMMIT, { immutable: false }],
    ["nor a commit", "main", {}],
    ["does not match SHA256SUMS", TAG, { summed: "another file" }],
    ["has no tfwalk-", TAG, { name: "tfwalk-other" }],
    ["answers 404", TAG, { token: "own" }],
  ])("runs no released file, and says so in a sentence: %s", async (reason, ref, release) => {
    const { job, said, exitCode } = await use((await startRelease({ file: TAMPERED, ...release })).usedAt(ref));
    expect(said.at(-1)).toMatch(new RegExp(`^::warning .* because there is no npm on PATH\\. [^%]*${reason}[^%]*\\.$`));
    expect([exitCode, existsSync(path.join(job.env.HOME, "ran"))]).toEqual([0, false]);
  });

  it("keeps the output of a failed build to the log, when GitHub is away too", async () => {
    const away = { ...(await startRelease()).usedAt(TAG), GITHUB_API_URL: `http://127.0.0.1:${await freePort()}` };
    const { said, log } = await use(away, {}, { npm: "#!/bin/sh\necho no registry >&2; exit 1" });
    expect(said).toEqual([expect.stringMatching(/^[^%]*the build failed[^%]*cannot be reached \(ECONNREFUSED\)\.$/)]);
    expect(log).toContain("no registry");
  });
});

itWith(
  ["actionlint"],
  "the release workflow passes actionlint, and the job that may write runs none of our code",
  async () => {
    const file = ".github/workflows/release.yml";
    await execa(program("actionlint"), [file], { cwd: repositoryRoot });
    const { permissions, jobs } = parse(readIn(repositoryRoot, file));
    expect([permissions, jobs.build.permissions]).toEqual([{}, { contents: "read" }]);
    expect(JSON.stringify(jobs.publish.steps)).not.toMatch(/checkout|npm/);
  },
);

describeWith(["terraform"], "the GitLab template", () => {
  const template = parse(readIn(repositoryRoot, "deploy/ci/gitlab.yml"))[".tfwalk"];

  /** As the runner does: one shell for `before_script` and `script`, and a new one for `after_script`. */
  async function gitlabJob(cwd, script, variables, programs, between?) {
    const bin = pathWithNoNode();
    for (const [name, target] of Object.entries({ terraform: program("terraform"), ...programs })) {
      symlinkSync(target, path.join(bin, name));
    }
    const env = isolatedEnv(scratchDirectory(), {
      PATH: bin,
      GITLAB_CI: "true",
      CI_PROJECT_DIR: cwd,
      CI_PROJECT_PATH: "acme/estate",
      CI_PROJECT_URL: "https://gitlab.example/acme/estate",
      CI_PIPELINE_ID: "12",
      CI_JOB_ID: "34",
      CI_JOB_NAME: "apply",
      CI_JOB_URL: "https://gitlab.example/acme/estate/-/jobs/34",
      ...variables,
    });
    const shell = (lines) => execa("sh", ["-ec", lines.join("\n")], { cwd, env, extendEnv: false, reject: false });
    const job = await shell([...template.before_script, ...script]);
    await between?.();
    return [job, await shell(template.after_script)];
  }

  it("leaves a report and its code quality after a failed script", async () => {
    const cwd = checkout(ODD_NAME, FAILS);
    const script = ['cd "$TFWALK_CHDIR"', "terraform init", "terraform apply -auto-approve"];
    const programs = { node: process.execPath, tfwalk: tfwalkScript };
    const [job, after] = await gitlabJob(cwd, script, { TFWALK_CHDIR: ODD_NAME }, programs);
    expect([job.exitCode, after.exitCode]).toEqual([1, 0]);
    for (const text of [after.stdout, ...template.artifacts.paths.map((file) => readIn(cwd, file))]) {
      for (const name of ["terraform init", "terraform_data.broken"]) expect(text).toContain(name);
    }
    expect(JSON.parse(readIn(cwd, template.artifacts.reports.codequality))).toContainEqual(
      expect.objectContaining({ severity: "major", location: { path: `${ODD_NAME}/main.tf`, lines: { begin: 2 } } }),
    );
    expect([readdirSync(`${cwd}.tmp`), existsSync(path.join(cwd, "ran"))]).toEqual([[], false]);
  });

  it("ships at the end what the server was down for, and gives a fork's merge request no token", async () => {
    const { variables, start } = await fleet("--send");
    const [cwd, programs] = [checkout(".", QUICK_APPLY), { node: process.execPath, tfwalk: tfwalkScript }];
    const from = (id) => ({ ...variables, CI_MERGE_REQUEST_PROJECT_ID: "1", CI_MERGE_REQUEST_SOURCE_PROJECT_ID: id });
    let stored = async () => [];
    const own = await gitlabJob(cwd, ["terraform plan"], from("1"), programs, async () => {
      stored = await start();
    });
    await soon(stored).toEqual(["estate plan"]);
    const fork = await gitlabJob(cwd, ["env"], from("2"), programs);
    expect(fork[0].stdout).toContain("TFWALK_SERVER=");
    for (const { stdout, stderr } of [...own, ...fork]) expect(stdout + stderr).not.toContain(variables.TFWALK_TOKEN);
  });

  it("keeps history in the directory that it caches", async () => {
    const { variables, cache } = parse(readIn(repositoryRoot, "deploy/ci/gitlab.yml"))[".tfwalk-history"];
    const [cwd, programs] = [checkout(".", QUICK_APPLY), { node: process.execPath, tfwalk: tfwalkScript }];
    const [first] = await gitlabJob(cwd, ["terraform plan"], variables, programs);
    const script = ["terraform plan >/dev/null", "tfwalk diff --baseline --threshold 20% --json"];
    const [job] = await gitlabJob(cwd, script, { ...variables, CI_JOB_ID: "35" }, programs);
    expect(JSON.parse(job.stdout).runs).toMatchObject([{ baseline: { runs: 1 } }]);
    expect([first, job].map(({ stderr }) => stderr.includes("no history was restored"))).toEqual([true, false]);
    expect(JSON.parse(readIn(cwd, template.artifacts.reports.codequality))).toContainEqual(
      expect.objectContaining({ description: expect.stringMatching(/^Not judged: estate plan: too little history/) }),
    );
    expect(readdirSync(path.join(cwd, cache[0].paths[0]))).toContain("runs.db");
  });

  it("takes TFWALK_RELEASE with no Node, and joins the gate's warning to the findings", async () => {
    const [cwd, { files }] = [checkout(".", FAILS), await startRelease()];
    const script = ["terraform plan", "tfwalk diff --baseline --threshold 20%", "terraform apply -auto-approve"];
    await gitlabJob(cwd, script, { TFWALK_RELEASE: `${files}/` }, {});
    const issues = JSON.parse(readIn(cwd, template.artifacts.reports.codequality));
    expect([issues[0].location.path, issues.at(-1).description]).toEqual([
      "main.tf",
      expect.stringMatching(/^Not judged/),
    ]);
  });

  it.each([
    ["does not match SHA256SUMS", { file: TAMPERED, summed: "another file" }],
    ["cannot be downloaded", { name: "tfwalk-other" }],
    ["does not start", { file: "#!/bin/sh\nexit 127" }],
  ])("runs the job untraced when the release %s", async (reason, release) => {
    const [cwd, { files }] = [checkout(".", QUICK_APPLY), await startRelease(release)];
    const [job, after] = await gitlabJob(cwd, ["terraform plan"], { TFWALK_RELEASE: files, HOME: cwd }, {});
    expect([job.exitCode, after.exitCode, existsSync(path.join(cwd, "ran"))]).toEqual([0, 0, false]);
    expect(job.stderr).toMatch(new RegExp(`^tfwalk: .*${reason}.*will not be traced`, "ms"));
  });

  it("installs tfwalk from TFWALK_PACKAGE when there is no release", async () => {
    const [cwd, source] = [checkout(".", QUICK_APPLY), scratchDirectory()];
    const { name, version, type, bin } = JSON.parse(readIn(repositoryRoot, "package.json"));
    writeFiles(source, { "package.json": JSON.stringify({ name, version, type, bin }) });
    cpSync(path.dirname(tfwalkScript), path.join(source, "dist"), { recursive: true });
    const programs = { node: process.execPath, npm: path.join(path.dirname(process.execPath), "npm") };
    const { files } = await startRelease({ name: "tfwalk-other" });
    const variables = { TFWALK_RELEASE: files, TFWALK_PACKAGE: source, npm_config_offline: "true" };
    await gitlabJob(cwd, ["terraform plan"], variables, programs);
    expect(readIn(cwd, "tfwalk-report.md")).toContain("terraform plan");
  });

  it("runs the job where tfwalk is missing", async () => {
    const [job, after] = await gitlabJob(checkout(".", QUICK_APPLY), ["terraform plan"], {}, {});
    expect([job.exitCode, after.exitCode]).toEqual([0, 0]);
    expect(job.stdout).toContain("1 to add");
    expect(job.stderr).toContain("will not be traced");
  });
});
