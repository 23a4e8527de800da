import { rmSync } from "node:fs";
import path from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { eventually, useBrowser } from "./support/browser.ts";
import { describeWith, program } from "./support/programs.ts";
import { serveFleet, startServe } from "./support/serve.ts";
import { SERVER_PROGRAMS, sharedPostgres, sharedServers, soon } from "./support/shared-servers.ts";
import {
  initialisedConfiguration,
  requiredProviders,
  scratchDirectory,
  tfwalk,
  writeFiles,
} from "./support/workspace.ts";

const sleeper = (name, ms, more = "") => `resource "time_sleep" "${name}" {\ncreate_duration = "${ms}ms"\n${more}\n}\n`;

describeWith(["terraform", "tofu", "providers"], "tfwalk estimate", () => {
  it.each(["terraform", "tofu"])("times what a plan of %s changes, in its order", async (tool) => {
    const files = (round, more = "") => ({
      "main.tf": `${requiredProviders("time")}
        ${sleeper("db", 2000, `triggers = { round = ${round} }`)}
        locals { id = time_sleep.db.id }
        ${sleeper("app", 1000, "triggers = { db = local.id }")}
        ${sleeper("same", 3000)}${more}`,
    });
    const cwd = await initialisedConfiguration(files(1), { tool });
    const run = (...args) => tfwalk(["run", "--", program(tool), ...args], { cwd, reject: true });
    const estimate = (...flags) => tfwalk(["estimate", ...flags], { cwd });
    expect((await estimate()).stderr).toMatch(/no plan of \S+ is stored yet/);
    await run("apply", "-auto-approve");
    await run("plan");
    expect(JSON.parse((await estimate("--json")).stdout)).toMatchObject({ changes: 0, unknown: [], criticalPath: [] });

    writeFiles(cwd, files(2, 'resource "terraform_data" "new" {}'));
    const { stderr } = await run("plan", "-out=saved");
    expect(stderr).toMatch(/estimate +(At least|skipped, to avoid)/);
    expect((await estimate("saved")).stderr).toContain("is a saved plan");
    const { changes, unknown, criticalPath, estimateMs } = JSON.parse((await estimate("--json")).stdout);
    expect([changes, unknown]).toEqual([3, ["terraform_data.new", "time_sleep.app", "time_sleep.db"]]);
    expect(criticalPath.map(({ name, action, basis }) => [name, action, basis])).toEqual([
      ["time_sleep.app", "delete", undefined],
      ["time_sleep.db", "delete", undefined],
      ["time_sleep.db", "create", "resource"],
      ["time_sleep.app", "create", "resource"],
    ]);
    expect(estimateMs).toBeGreaterThan(3000);
    expect((await estimate()).stdout).toMatch(/^At least \S+ to apply 3 changes/);
    expect((await tfwalk(["report", "--markdown"], { cwd })).stdout).toMatch(/Estimate.*At least.*`time_sleep.db`/);
  });
});

describeWith(["terraform"], "a project with two workspaces", () => {
  it("has each one's estimate go by its own applies", async () => {
    const cwd = scratchDirectory();
    const sleep = 'provisioner "local-exec" { command = terraform.workspace == "prod" ? "sleep 2" : "true" }';
    writeFiles(cwd, { "main.tf": `resource "terraform_data" "db" {\n${sleep}\n}` });
    const run = (workspace, ...args) =>
      tfwalk(["run", "--", program("terraform"), ...args], { cwd, env: { TF_WORKSPACE: workspace }, reject: true });
    await run("prod", "apply", "-auto-approve");
    await run("default", "apply", "-auto-approve");
    await run("prod", "plan", "-replace=terraform_data.db");
    const { workspace, criticalPath } = JSON.parse((await tfwalk(["estimate", "--json"], { cwd })).stdout);
    expect([workspace, criticalPath.at(-1).samples]).toEqual(["prod", 1]);
    expect(criticalPath.at(-1).durationMs).toBeGreaterThan(1900);
  });
});

describeWith(["terraform", "chromium"], "the page of a plan", () => {
  const browser = useBrowser();

  it("has its estimate", async () => {
    const cwd = scratchDirectory();
    writeFiles(cwd, { "main.tf": 'resource "terraform_data" "db" {}' });
    await tfwalk(["run", "--", program("terraform"), "plan"], { cwd, reject: true });
    const server = await startServe([], { home: cwd });
    onTestFinished(() => server.stop());
    const [{ id }] = (await server.json("/api/runs")).runs;
    const page = await browser.open(server.link);
    await page.getByText("Nothing is running").waitFor();
    await page.goto(`${server.url}/#/runs/${id}`);
    await eventually(() => page.getByLabel("Estimate").allTextContents()).toEqual([
      expect.stringContaining("terraform_data.db"),
    ]);
  });
});

/** Two seconds of work wait behind a gate, which is open once the file `open` exists. */
const GATED = {
  "main.tf": `
    resource "terraform_data" "first" {}
    resource "terraform_data" "gate" {
      depends_on = [terraform_data.first]
      provisioner "local-exec" { command = "until [ -e open ]; do sleep 0.1; done" }
    }
    resource "terraform_data" "behind" {
      count      = 3
      depends_on = [terraform_data.gate]
      provisioner "local-exec" { command = "sleep 2" }
    }`,
};

/** Takes two applies past their gate: one with no history, and one that waits for approval. */
async function watchApplies(cwd, wrap, look, isStored = async () => {}) {
  const open = () => writeFiles(cwd, { open: "" });
  const running = async () => (await look()).runs.find(({ status }) => status === "running");
  onTestFinished(open);
  writeFiles(cwd, GATED);
  await wrap(["plan", "-out=plan"]);
  const saved = wrap(["apply", "plan"]);
  await soon(running).toMatchObject({ resources: { done: 1, working: 1, total: 5 } });
  expect(Object.keys(await running())).not.toContain("remainingMs");
  open();
  await saved;
  await isStored();

  for (const file of ["open", "terraform.tfstate"]) rmSync(path.join(cwd, file));
  const asking = wrap(["apply"], { stdin: "pipe" });
  onTestFinished(() => void asking.stdin.end());
  await soon(running).toMatchObject({
    phase: "wait for approval",
    resources: { done: 0, total: 5 },
    remainingMs: expect.any(Number),
  });
  const { remainingMs: wholeMs } = await running();
  expect(wholeMs).toBeGreaterThan(1800);
  asking.stdin.end("yes\n");
  await soon(running).toMatchObject({ resources: { done: 1, working: 1 }, remainingMs: expect.any(Number) });
  // The gate is late, and the longer it stays so the more is left.
  const {
    open: [gate],
  } = await running();
  await soon(async () => (await running()).remainingMs).toBeGreaterThan(wholeMs - gate.usualMs + 1000);
  expect(Object.keys(await running())).not.toContain("progress");
  open();
  await asking;
}

describeWith(["terraform", "tofu"], "an apply on this machine", () => {
  it.each(["terraform", "tofu"])("of %s shows its count, and with history its time left", async (tool) => {
    const cwd = scratchDirectory();
    const wrap = (args, options) => tfwalk(["run", "--", program(tool), ...args], { cwd, ...options });
    await watchApplies(cwd, wrap, async () => JSON.parse((await tfwalk(["top", "--json"], { cwd })).stdout));
  });

  it("shows no time left while work is stuck", async () => {
    const cwd = scratchDirectory();
    const apply = (...flags) =>
      tfwalk(["run", ...flags, "--", program("terraform"), "apply", "-auto-approve"], { cwd });
    const running = async () => JSON.parse((await tfwalk(["top", "--json"], { cwd })).stdout).runs[0];
    const open = () => writeFiles(cwd, { open: "" });
    writeFiles(cwd, { ...GATED, open: "" });
    await apply();
    for (const file of ["open", "terraform.tfstate"]) rmSync(path.join(cwd, file));
    onTestFinished(open);
    const applying = apply("--stalled", "5m,terraform_data=4s");
    await soon(running).toMatchObject({ open: [{ name: "terraform_data.gate", stuck: true }] });
    expect(Object.keys(await running())).not.toContain("remainingMs");
    open();
    await applying;
  });

  it("lends its times through serve to a plan that the server does not have", async () => {
    const [cwd, runner] = [scratchDirectory(), scratchDirectory()];
    const wrap = (where, ...args) =>
      tfwalk(["run", "--project=shop", "--out=trace", "--", program("terraform"), ...args], { cwd: where });
    for (const each of [cwd, runner]) writeFiles(each, { ...GATED, open: "" });
    await Promise.all([wrap(cwd, "apply", "-auto-approve"), wrap(runner, "plan")]);
    const server = await startServe([], { home: cwd });
    onTestFinished(() => server.stop());
    const env = { TFWALK_TOKEN: server.token, TFWALK_PROJECT: "shop" };
    const estimate = async (...args) =>
      JSON.parse((await tfwalk(["estimate", "--json", ...args], { cwd: runner, env })).stdout);
    expect((await estimate()).unknown).toHaveLength(5);
    const lent = await estimate("--server", server.url);
    expect(lent).toMatchObject({ changes: 5, unknown: [], bases: { resource: 5 } });
    expect(await estimate("trace", "--server", server.url)).toEqual(lent);
  });
});

describeWith([...SERVER_PROGRAMS, "postgres", "terraform"], "an apply of a fleet", () => {
  const [servers, postgres] = [sharedServers(), sharedPostgres()];

  it("shows its count and its time left through serve", async () => {
    const pipeline = servers.pipeline({ TFWALK_DATABASE: await postgres.createDatabase() });
    const [server] = await Promise.all([serveFleet(pipeline), pipeline.parser()]);
    const wrap = (args, options) => pipeline.run(["run", "--", program("terraform"), ...args], options);
    const isStored = () => soon(async () => (await server.json("/api/runs?result=success")).runs).toHaveLength(2);
    await watchApplies(pipeline.directory, wrap, () => server.json("/api/live"), isStored);
    expect(await server.json("/api/estimate")).toMatchObject({ changes: 5, unknown: [] });
  });
});
