// The part of GitHub's runner that an action meets: its variables, and the files through which steps talk.
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { parse } from "yaml";
import { program } from "./programs.ts";
import { isolatedEnv, repositoryRoot, scratchDirectory } from "./workspace.ts";

const FILES = ["GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"];
const namesIn = (text) =>
  Object.fromEntries([...text.matchAll(/^(\w+)<<(.+)\n([\s\S]*?)\n\2$/gm)].map(([, name, , value]) => [name, value]));

/** What the wrappers of setup-terraform and setup-opentofu are seen to do. */
const standIn = (tool, variable) => `#!${process.execPath}
const ran = require("child_process").spawnSync(process.env.${variable} + "/${tool}-bin", process.argv.slice(2));
process.stdout.write(ran.stdout);
process.stderr.write(ran.stderr);
for (const [name, value] of [["stdout", ran.stdout], ["stderr", ran.stderr], ["exitcode", ran.status]])
  require("fs").appendFileSync(process.env.GITHUB_OUTPUT, name + "<<END\\n" + value + "\\nEND\\n");
process.exitCode = [0, 2].includes(ran.status) ? 0 : 1;`;

/** A PATH with the system's programs but no Node, as on most runners' images. */
export function pathWithNoNode() {
  const bin = scratchDirectory();
  const hidden = new Set(["node", "nodejs", "npm", "npx", "tfwalk", "terraform"]);
  for (const directory of ["/usr/bin", "/bin"]) {
    for (const name of readdirSync(directory).filter((name) => !hidden.has(name))) {
      symlinkSync(path.join(directory, name), path.join(bin, name));
      hidden.add(name);
    }
  }
  return bin;
}

export function githubJob(workspace) {
  const temporary = scratchDirectory();
  const env = isolatedEnv(temporary, {
    PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`,
    RUNNER_TEMP: temporary,
    GITHUB_ACTIONS: "true",
    GITHUB_WORKSPACE: workspace,
    GITHUB_SERVER_URL: "https://github.example",
    GITHUB_REPOSITORY: "acme/estate",
    GITHUB_WORKFLOW: "plan",
    GITHUB_JOB: "plan",
    GITHUB_RUN_ID: "1234",
    GITHUB_RUN_ATTEMPT: "1",
    GITHUB_REF: "refs/pull/7/merge",
    GITHUB_SHA: "a".repeat(40),
  });

  async function step(command, args, { directory = ".", variables = {} } = {}) {
    const own = scratchDirectory();
    const files = Object.fromEntries(FILES.map((name) => [name, path.join(own, name)]));
    for (const file of Object.values(files)) writeFileSync(file, "");
    const options = { cwd: path.join(workspace, directory), extendEnv: false, reject: false, stripFinalNewline: false };
    const { stdout, stderr, exitCode } = await execa(command, args, {
      ...options,
      env: { ...env, ...files, ...variables },
    });
    const [added, paths, state, outputs, summary] = FILES.map((name) => readFileSync(files[name], "utf8"));
    Object.assign(env, namesIn(added), { PATH: paths.replaceAll("\n", ":") + env.PATH });
    return { stdout, stderr, exitCode, summary, state: namesIn(state), outputs: namesIn(outputs) };
  }

  return {
    env,
    run: (script, directory?) => step("bash", ["-e", "-c", script], { directory }),

    /** `TFWALK_TEST_TERRAFORM_WRAPPER` or `TFWALK_TEST_TOFU_WRAPPER` may name the real wrapper, built from its source. */
    install(tool, { wrapper = true } = {}) {
      const [home, variable] = [path.join(temporary, tool), `${tool.toUpperCase()}_CLI_PATH`];
      mkdirSync(home);
      symlinkSync(program(tool), path.join(home, wrapper ? `${tool}-bin` : tool));
      env.PATH = `${home}:${env.PATH}`;
      if (!wrapper) return;
      const real = process.env[`TFWALK_TEST_${tool.toUpperCase()}_WRAPPER`];
      writeFileSync(path.join(home, tool), real ? readFileSync(real) : standIn(tool, variable), { mode: 0o755 });
      env[variable] = home;
    },

    /** Runs the action's main script. The result's `post` runs its last. */
    async useTfwalk(given = {}, checkout = process.env.TFWALK_TEST_ACTION_CHECKOUT ?? repositoryRoot) {
      const { inputs, runs } = parse(readFileSync(path.join(checkout, "action.yml"), "utf8"));
      const variables = Object.fromEntries(
        Object.entries(inputs).map(([name, input]) => [
          `INPUT_${name.toUpperCase()}`,
          given[name] ?? input.default.replace(/^\$\{\{ github.token }}$/, "of-the-job"),
        ]),
      );
      const script = (file) => step(process.execPath, [path.join(checkout, file)], { variables });
      const main = await script(runs.main);
      for (const [name, value] of Object.entries(main.state)) variables[`STATE_${name}`] = value;
      return { ...main, post: () => script(runs.post) };
    },
  };
}
