import { mkdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { execa, execaSync } from "execa";
import { expect, it } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { savedRuns } from "./support/saved-runs.ts";
import {
  isolatedEnv,
  repositoryRoot,
  scratchDirectory,
  tfwalk,
  tfwalkScript,
  writeFiles,
} from "./support/workspace.ts";

const recipe = path.join(repositoryRoot, "deploy/atlantis");
const noNamespace = execaSync("unshare", ["-rn", "ip", "link"], { reject: false }).failed;

const FILES = {
  "atlantis.yaml": `version: 3
projects:
  - { name: dns, dir: live/dns }
  - { dir: live/old, terraform_version: v0.13.7 }
  - { name: broken, dir: live/broken }
`,
  "live/dns/main.tf": `resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "sleep 3" }
}`,
  "live/old/main.tf": 'output "pinned" { value = 1 }',
  "live/broken/main.tf": 'output "wrong" { value = var.missing }',
};

/** The pinned version is where Atlantis keeps those that it has downloaded. */
async function session(repository, traced) {
  const home = scratchDirectory();
  const links = {
    "bin/terraform": program("terraform"),
    "bin/node": process.execPath,
    "bin/tfwalk": tfwalkScript,
    ".atlantis/bin/terraform0.13.7": program("terraform-0.13"),
  };
  for (const [link, target] of Object.entries(links)) {
    mkdirSync(path.dirname(path.join(home, link)), { recursive: true });
    symlinkSync(target, path.join(home, link));
  }
  const state = path.join(home, "serve");
  const create = ["token", "create", "atlantis", "--projects", "estate/*", "--send", "--state", state];
  const env = isolatedEnv(home, {
    PATH: `${home}/bin:${recipe}:/usr/sbin:/usr/bin:/sbin:/bin`,
    ...(traced && {
      ATLANTIS_REPO_CONFIG: path.join(recipe, "repos.yaml"),
      TFWALK_SERVER: "http://127.0.0.1:4680",
      TFWALK_TOKEN: (await tfwalk(create, { cwd: home })).stdout.trim(),
      SERVE_STATE: state,
    }),
  });
  const driver = [
    process.execPath,
    fileURLToPath(new URL("./support/atlantis-session.mjs", import.meta.url)),
    repository,
  ];
  const command = [...driver, ...(traced ? ["with-tfwalk"] : []), program("atlantis")];
  const { stdout } = await execa("unshare", ["-rn", ...command], { env, extendEnv: false, timeout: 80_000 });
  return { ...JSON.parse(stdout.replaceAll(home, "")), runs: savedRuns(path.join(home, ".atlantis/tfwalk")) };
}

/** Without the findings, the folding of long output, and what differs between any two runs. */
const theRest = (comment) =>
  comment
    .replace(/^# tfwalk: .*\n(# .*\n)*/gm, "")
    .replace(/<details><summary>Show Output<\/summary>|<\/details>/g, "")
    .replace(/[^\s"]*\/(terraform[\d.]*) /g, "$1 ")
    .replace(/after \d+s \[id=.*\]/g, "")
    .split("\n")
    .filter(Boolean);

it.each([
  [[], {}, "kept"],
  [["--allow-fork-prs=false"], {}, "kept"],
  [["--allow-fork-prs"], {}, ""],
  [[], { ATLANTIS_ALLOW_FORK_PRS: "true" }, ""],
])("Atlantis with %j and %j has the token only if it takes no fork's pull request", async (flags, variables, token) => {
  const env = isolatedEnv(scratchDirectory(), { PATH: "/usr/bin:/bin", TFWALK_TOKEN: "kept", ...variables });
  const atlantis = ["sh", "-c", 'printf %s "$TFWALK_TOKEN"', "server", ...flags];
  const { stdout, stderr } = await execa(path.join(recipe, "with-tfwalk"), atlantis, { env, extendEnv: false });
  expect([stdout, stderr.includes("a fork's pull request")]).toEqual([token, !token]);
});

describeWith(["atlantis", "terraform", "terraform-0.13"], "the Atlantis recipe", () => {
  it.skipIf(noNamespace)("traces plain and pinned projects, and adds only the findings to the comments", async () => {
    const repository = scratchDirectory();
    writeFiles(repository, FILES);
    const git = (...args) => execa("git", args, { cwd: repository, env: isolatedEnv(repository), extendEnv: false });
    await git("init", "--initial-branch=change");
    await git("add", ".");
    await git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=Change");
    const revision = (await git("rev-parse", "HEAD")).stdout;

    const plain = await session(repository, false);
    const { plan, apply, runs, sent } = await session(repository, true);

    // The verdict wraps before its version, or not, by the digits of its time.
    expect(plan.match(/^# tfwalk: terraform plan succeeded[^)]*/gm), plan).toEqual([
      expect.stringContaining("1.15.5"),
      expect.stringContaining("0.13.7"),
    ]);
    expect(`${plan}${apply}`.match(/^# At least \S+ to apply 1 change/gm)).toHaveLength(1);
    expect(apply.match(/^# tfwalk: terraform apply succeeded/gm)).toHaveLength(2);
    expect(apply).toMatch(/^# 1\..*terraform_data\.slow took .*main\.tf:1/m);
    expect(plain.plan).toContain("Reference to undeclared input variable");
    expect(theRest(plan)).toEqual(theRest(plain.plan));
    expect(theRest(apply)).toEqual(theRest(plain.apply));

    const described = runs.map(({ attributes, resource }) =>
      [resource["terraform.project"], attributes["terraform.command"], attributes["process.exit.code"]].join(" "),
    );
    expect(described.sort()).toEqual([
      ...["estate/broken init 0", "estate/broken plan 1"],
      ...["estate/dns apply 0", "estate/dns init 0", "estate/dns plan 0"],
      ...["estate/live/old apply 0", "estate/live/old init 0", "estate/live/old plan 0"],
    ]);
    expect(sent.map(({ project, command }) => `${project} ${command}`).sort()).toEqual(
      described.map((run) => run.slice(0, -2)),
    );
    for (const { resource } of runs) {
      expect(resource).toMatchObject({ "vcs.change.id": "7", "vcs.ref.head.revision": revision });
    }
  });
});
