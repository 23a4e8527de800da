import { execFileSync } from "node:child_process";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { isolatedEnv, scratchDirectory, writeFiles } from "../../../test/support/workspace.ts";
import { attributesOfPath, parsePathTemplate } from "../src/context/path-template.ts";
import { runContext } from "../src/context/run-context.ts";

describe("a run's project", () => {
  async function projectOf({ remote = "", inGit = true, env = {}, known = {} }) {
    const home = scratchDirectory();
    writeFiles(home, { "clone/live/dns/main.tf": "" });
    const git = (...args) => execFileSync("git", args, { cwd: path.join(home, "clone"), env: isolatedEnv(home) });
    if (inGit) git("init", "-q");
    if (remote) git("remote", "add", "origin", remote);
    const { resource } = await runContext(isolatedEnv(home, env), path.join(home, "clone/live/dns"), known);
    return resource["terraform.project"];
  }
  const atlantis = { BASE_REPO_NAME: "infra", PROJECT_NAME: "zones" };

  it.each([
    ["shop", { env: { ...atlantis, OTEL_RESOURCE_ATTRIBUTES: "terraform.project=x" }, known: { project: "shop" } }],
    ["shop/dns", { known: { project: "shop", inJob: "../dns" } }],
    ["x", { env: { ...atlantis, OTEL_RESOURCE_ATTRIBUTES: "terraform.project=x" } }],
    ["infra/zones", { env: atlantis, remote: "/srv/estate.git" }],
    ["infra/live/dns", { env: { ...atlantis, PROJECT_NAME: "" } }],
    ["estate/live/dns", { remote: "https://ci:token@git.example/shop/estate.git?key=k" }],
    ["estate/live/dns", { remote: "/srv/estate.git" }],
    ["estate/live/dns", { env: { PATH: "/nowhere", GITLAB_CI: "1", CI_PROJECT_URL: "https://git.example/estate" } }],
    ["clone/live/dns", {}],
    ["dns", { inGit: false }],
  ])("is %s given %j", async (expected, setting) => expect(await projectOf(setting)).toBe(expected));
});

describe("a CI job's id", () => {
  const idOf = async (env) => (await runContext(env)).resource["terraform.job.id"];
  it.each([
    ["GITHUB_ACTIONS", ["GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT", "GITHUB_JOB", "RUNNER_TRACKING_ID"]],
    ["GITLAB_CI", ["CI_JOB_ID"]],
    ["JENKINS_URL", ["BUILD_NUMBER", "JOB_NAME", "WORKSPACE"]],
    ["CIRCLECI", ["CIRCLE_BUILD_NUM", "CIRCLE_NODE_INDEX"]],
    ["BUILDKITE", ["BUILDKITE_JOB_ID"]],
    ["TF_BUILD", ["SYSTEM_JOBID", "BUILD_BUILDID", "SYSTEM_JOBATTEMPT"]],
    ["BITBUCKET_BUILD_NUMBER", ["BITBUCKET_STEP_UUID", "BITBUCKET_STEP_RUN_NUMBER"]],
  ])("under %s is the same in each step, and differs with each of %s", async (marker, names) => {
    const env = Object.fromEntries([marker, ...names].map((name) => [name, "1"]));
    const id = await idOf(env);
    expect(id).toMatch(/^[0-9a-f]{32}$/);
    expect(await idOf({ ...env, GITHUB_ACTION: "step2", STAGE_NAME: "apply" })).toBe(id);
    for (const name of names) expect(await idOf({ ...env, [name]: "2" })).not.toBe(id);
  });
});

describe("a path template", () => {
  it.each([
    ["logs/{team}/{pr}/*.log", "/srv/logs/edge/12/default.log", { team: "edge", pr: "12" }],
    ["logs/{team}/**/pr-{pr}.log", "/logs/edge/a/b/pr-12.log", { team: "edge", pr: "12" }],
    ["/a+b (1)/{team}.log", "/a+b (1)/edge.log", { team: "edge" }],
    ["./{team}/*.log", "edge/a.log", { team: "edge" }],
    ["logs/{team}/*.log", "/srv/oldlogs/edge/a.log", undefined],
    ["logs/{team}/*.log", "/logs/edge/deeper/a.log", undefined],
    ["/logs/{team}/*.log", "/srv/logs/edge/a.log", undefined],
  ])("%s takes from %s: %j", (template, file, expected) => {
    const attributes = attributesOfPath(parsePathTemplate(template), file);
    expect(attributes && Object.fromEntries(attributes)).toEqual(expected);
  });

  it.each([
    ["logs/*.log", "names in braces"],
    ["logs/{team/*.log", "unmatched"],
    ["{team}/*.{log,txt}", "does not name an attribute"],
    ["{team}/{team}", "twice"],
  ])("%s is refused", (template, reason) => expect(() => parsePathTemplate(template)).toThrow(reason));
});
