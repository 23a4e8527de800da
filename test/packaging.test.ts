import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { brokenLinks } from "./support/links.ts";
import { findProgram } from "./support/programs.ts";
import { startServe } from "./support/serve.ts";
import { runsOf } from "./support/spans.ts";
import { isolatedEnv, repositoryRoot, scratchDirectory, writeFiles } from "./support/workspace.ts";
import { QUICK_APPLY, tracedIn } from "./support/wrapping.ts";

// These installs are real, so the user's registry settings and cache are kept, but nothing of the npm that runs these tests.
const ownSettings = /^npm_config_(registry|cache|userconfig|globalconfig)$/i;
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_/i.test(name) || ownSettings.test(name))),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_update_notifier: "false",
};
const npm = (cwd, args, extra = {}) => execa("npm", args, { cwd, env: { ...env, ...extra }, extendEnv: false });

/** A repository of the working tree as it is now, with nothing installed or built. */
async function freshClone() {
  const clone = scratchDirectory();
  const { stdout } = await execa("git", ["ls-files", "-z", "-co", "--exclude-standard"], { cwd: repositoryRoot });
  for (const file of stdout.split("\0").filter((name) => name && existsSync(path.join(repositoryRoot, name)))) {
    cpSync(path.join(repositoryRoot, file), path.join(clone, file));
  }
  const git = execa({ cwd: clone, env: isolatedEnv(clone), extendEnv: false });
  await git`git init -q`;
  await git`git add -A`;
  await git`git -c user.name=test -c user.email=test@example.com commit -q -m Copy`;
  return clone;
}

/** An install can report success and leave a dead link, so the binary is run: its worker, shim and report page too. */
async function expectWorkingInstall(prefix) {
  const cwd = scratchDirectory();
  const run = execa({ cwd, env: isolatedEnv(cwd, { TG_TF_PATH: "/bin/sh" }), extendEnv: false });
  const bin = path.join(prefix, "bin/tfwalk");
  const log = path.join(repositoryRoot, "examples/estate/apply.log.gz");
  await run(bin, ["trace", log, "--out", "trace.jsonl"]);
  expect(runsOf(tracedIn(cwd))).toHaveLength(1);

  await run(bin, [
    "run",
    "--out",
    "trace.jsonl",
    "--",
    "sh",
    "-c",
    `"$TG_TF_PATH" -c 'gzip -dc "$0" >>"$TF_TEMP_LOG_PATH"' "$0"`,
    log,
  ]);
  expect(runsOf(tracedIn(cwd))).toMatchObject([{ attributes: { "process.exit.code": 0 } }]);
  await run(bin, ["report", "--html", "report.html"]);
  expect(readdirSync(cwd)).toContain("report.html");

  // Only the HCL parser, from its WASM files, can place a provider block.
  const explained = await run(bin, ["report", log, "--chdir", path.dirname(log), "--json"]);
  expect(JSON.parse(explained.stdout).runs[0].findings[0].source).toMatchObject({ file: "main.tf", line: 27 });

  const installed = path.join(prefix, "lib/node_modules/tfwalk");
  const terraform = findProgram("terraform");
  if (terraform) {
    writeFiles(cwd, { "main.tf": QUICK_APPLY });
    expect((await run(bin, ["run", "--", terraform, "plan"])).stderr).toContain("plan: success");
  }
  const { runs } = JSON.parse((await run(bin, ["runs", "--json"])).stdout);
  expect(runs).toHaveLength(terraform ? 3 : 2);
  const server = await startServe([], { home: cwd, script: bin });
  onTestFinished(() => server.kill().then(() => {}));
  expect((await server.json("/api/runs")).runs).toEqual(runs);
  for (const route of ["/", "/page.js"]) expect((await server.get(route)).status).toBe(200);

  const pages = readdirSync(installed, { recursive: true }).filter((name) => /^(docs\/.*|[A-Z]+)\.md$/.test(name));
  expect([pages.includes("docs/reference/commands.md"), brokenLinks(installed, pages)]).toEqual([true, []]);
  expect(existsSync(path.join(installed, "LICENSE"))).toBe(true);
  const notices = readFileSync(path.join(installed, "dist/THIRD_PARTY_NOTICES.txt"), "utf8");
  // One of the program's packages, one of the page's, and one that only builds them.
  expect(["kafkajs", "d3-shape", "esbuild"].map((name) => notices.includes(`\n${name} `))).toEqual([true, true, false]);
}

describe.runIf(existsSync(path.join(repositoryRoot, ".git")))("from a fresh clone", { timeout: 400_000 }, () => {
  it("npm start installs, builds and explains the bundled log, and npm pack gives a package that works", async () => {
    const clone = await freshClone();
    const own = scratchDirectory();
    const { stdout, stderr } = await npm(clone, ["start"], {
      TFWALK_STATE: own,
      XDG_STATE_HOME: own,
      TFWALK_PROJECT: "users-own",
      OTEL_RESOURCE_ATTRIBUTES: "team=users-own",
    });
    expect(readdirSync(own)).toEqual([]);
    expect(readFileSync(path.join(clone, "demo/trace.jsonl"), "utf8")).not.toContain("users-own");
    expect(stdout).toContain("time_sleep.database");
    expect(stderr).toMatch(/demo\/report.html.*npm run example .*prints\s*$/s);
    expect(existsSync(path.join(clone, "demo/report.html"))).toBe(true);

    const prefix = scratchDirectory();
    const packed = await npm(clone, ["pack", "--silent", "--pack-destination", prefix]);
    rmSync(clone, { recursive: true });
    await npm(prefix, ["install", "--global", "--prefix", prefix, `./${packed.stdout}`]);
    await expectWorkingInstall(prefix);
  });

  it("npm install --global git+file gives a command that works", async () => {
    const prefix = scratchDirectory();
    await npm(prefix, ["install", "--global", "--prefix", prefix, `git+file://${await freshClone()}`]);
    await expectWorkingInstall(prefix);
  });
});
