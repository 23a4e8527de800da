// Whatever inherits the settings of `tfwalk run` must end, and print, as it does without them.
import { spawnSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { describeWith, itWith, program } from "./support/programs.ts";
import { runsOf } from "./support/spans.ts";
import { isolatedEnv, scratchDirectory, tfwalk, tfwalkCommand, writeFiles } from "./support/workspace.ts";
import { fileAppears, readIn, tracedIn } from "./support/wrapping.ts";

const OLD = ["terraform-0.11", "terraform-0.12", "terraform-0.13"];
const AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups";
/** Bare 0.11 hands this to its provisioners, whose Terraform then prints its log. Old versions also wait on 3, 4 and 5. */
const COOKIE = "cccf35992f8f3cd8d1d28f0109dd953e26664531";
const isRoot = spawnSync("sh", ["-c", `${AS_NOBODY} true && unshare --mount true`]).status === 0;

/** The `inner` configuration is planned by what inherits. Every user can reach all of it, and the program. */
function site(tool) {
  const root = scratchDirectory();
  const at = (name) => path.join(root, name);
  for (const name of ["bin", "tmp", "other-tmp", "inner"]) mkdirSync(at(name));
  writeFiles(root, { "inner/main.tf": 'variable "password" {}' });
  for (const name of [".", "bin", "tmp", "other-tmp", "inner"]) chmodSync(at(name), 0o777);
  const name = path.basename(program(tool));
  try {
    linkSync(program(tool), at(`bin/${name}`));
  } catch {
    copyFileSync(program(tool), at(`bin/${name}`));
  }
  const env = isolatedEnv(root, { PATH: `${at("bin")}:/usr/bin:/bin`, TMPDIR: at("tmp"), TOOL: name });
  const start = (command, more = {}) =>
    execa(command[0], command.slice(1), { cwd: root, env: { ...env, ...more }, extendEnv: false, reject: false });
  const wrapped = (command, more) =>
    start([...tfwalkCommand, "run", "--quiet", "--out", "trace.jsonl", "--", ...command], more);
  return { root, at, name, start, wrapped };
}

/** Each is a bash script, in which `plan` is the arguments of a plan, and FULL the path of the program. */
const HEIRS = {
  "changes user": `${AS_NOBODY} $TOOL $plan`,
  "changes user, and gives the full path": `${AS_NOBODY} $FULL $plan`,
  "passes TF_* into a container": `unshare --mount sh -c 'mount -t tmpfs none $TMPDIR && exec $FULL $0' "$plan"`,
  "passes on only TF_LOG": 'env -i PATH=$PATH HOME=$HOME CHECKPOINT_DISABLE=1 TF_LOG="$TF_LOG" $TOOL $plan',
  "unsets TF_LOG_PATH": "unset TF_LOG_PATH; $TOOL $plan",
  "sets a TF_LOG_PATH of its own": "TF_LOG_PATH=own.log $TOOL $plan; cat own.log 2>/dev/null; rm -f own.log",
  "asks for a log of its own": "TF_LOG=info $TOOL $plan 2>&1 | grep -c 'CLI args'",
  "goes on in the background": `$TOOL -version >/dev/null
    { until [ -e ../ended -o ! -e main.tf ]; do sleep 0.1; done; $TOOL $plan; echo "exit $?"; touch ../done; } >../later 2>&1 &`,
};
const SPLIT_BY_FULL_PATH = Object.fromEntries(
  Object.entries(HEIRS)
    .filter(([what]) => /TF_LOG|own|background/.test(what))
    .map(([what, script]) => [`${what}, and gives the full path`, script.replaceAll("$TOOL", "$FULL")]),
);

/** What the heir printed, without tfwalk and with it. */
async function compare(tool, heir, commandIn, { env = {}, wrap = ({ wrapped }) => wrapped } = {}) {
  const place = site(tool);
  const { root, at, name, start } = place;
  writeFiles(root, {
    "heir.sh": `export FULL=${at(`bin/${name}`)}; plan='plan -no-color -lock=false -var password=hunter2'
      unset ${COOKIE}; exec >printed 2>&1 3>&- 4>&- 5>&-; cd inner; ${heir}
      echo "exit $?"`,
  });
  const command = await commandIn(place);
  const results = [];
  for (const run of [start, await wrap(place)]) {
    for (const file of ["ended", "done", "later", "terraform.tfstate"]) rmSync(at(file), { force: true });
    const { exitCode, stderr } = await run(command, env);
    writeFiles(root, { ended: "" });
    if (heir.includes("../done")) await fileAppears(root, "done");
    const printed = readIn(root, "printed") + (existsSync(at("later")) ? readIn(root, "later") : "");
    results.push({ exitCode, stderr, printed });
  }
  const [bare, traced] = results;
  expect(bare).toMatchObject({ exitCode: 0, printed: expect.stringMatching(/No changes|^1$/m) });
  return { ...place, bare, traced };
}

const byScript = () => ["bash", "heir.sh"];

const byProvisioner = (tool) =>
  async function configure({ root, at, name, start }) {
    const type = OLD.includes(tool) ? "null_resource" : "terraform_data";
    writeFiles(root, {
      "main.tf": `resource "${type}" "outer" {\n provisioner "local-exec" {\n command = "bash heir.sh"\n }\n}`,
    });
    if (OLD.includes(tool)) {
      const modern = path.join(program("providers"), "registry.terraform.io/hashicorp/null/3.3.0");
      const flat = {
        "terraform-0.11": path.dirname(program("terraform-0.11")),
        "terraform-0.12": path.join(modern, readdirSync(modern)[0]),
      };
      const { exitCode, stderr } = await start([
        at(`bin/${name}`),
        "init",
        `-plugin-dir=${flat[tool] ?? program("providers")}`,
      ]);
      expect(exitCode, stderr).toBe(0);
    }
    return [name, "apply", "-auto-approve"];
  };

const possible = (heirs) => Object.entries(heirs).filter(([, script]) => isRoot || !/setpriv|unshare/.test(script));

for (const tool of ["terraform", "tofu", ...OLD]) {
  describeWith([tool, "providers"], `${tool} prints and ends as it does without tfwalk`, () => {
    // The others take the same way through tfwalk as one of these two.
    const chosen = (heirs) =>
      possible(heirs).filter(([what]) => /^terraform(-0.13)?$/.test(tool) || /user,|container|background$/.test(what));

    it.each(chosen({ ...HEIRS, ...SPLIT_BY_FULL_PATH }))("below a script that %s", async (_, heir) => {
      const { bare, traced } = await compare(tool, heir, byScript);
      expect(traced).toEqual(bare);
    });

    const { "passes TF_* into a container": container, ...others } = HEIRS;
    const heirs = {
      ...others,
      "goes on in the background by the full path":
        SPLIT_BY_FULL_PATH["goes on in the background, and gives the full path"],
      ...(!OLD.includes(tool) && { "passes TF_* into a container": container }),
    };
    it.each(chosen(heirs))("below a provisioner that %s", async (_, heir) => {
      const { root, bare, traced } = await compare(tool, heir, byProvisioner(tool));
      expect(traced).toEqual(bare);
      expect(tracedIn(root).some((span) => /\.outer$/.test(span.attributes["terraform.address"]))).toBe(true);
    });
  });
}

for (const tool of ["terraform", "terraform-0.13"]) {
  describeWith([tool, "providers"], `a provisioner of ${tool}`, () => {
    const through = {
      "a shim of tfwalk run":
        ({ wrapped }) =>
        (command, env) =>
          wrapped(["env", ...command], env),
      async "a lasting shim"({ start, at }) {
        await start([...tfwalkCommand, "shims", at("shims")]);
        const PATH = `${at("shims")}:${at("bin")}:/usr/bin:/bin`;
        return (command, env) => start(command, { ...env, PATH, TFWALK_OUT: at("trace.jsonl") });
      },
    };
    describe.each(Object.entries(through))("under %s", (_, wrap) => {
      const heirs = possible(HEIRS).filter(([what]) => /user,|unsets|background/.test(what));
      it.each(heirs)("comes to no harm when it %s", async (_, heir) => {
        const { root, bare, traced } = await compare(tool, heir, byProvisioner(tool), { wrap });
        expect(traced).toEqual(bare);
        expect(runsOf(tracedIn(root)).map((run) => run.attributes["process.exit.code"])).toContain(0);
      });
    });
  });
}

describeWith(["terraform"], "the log that the user asked for", () => {
  const levels = ({ printed }) => printed.match(/\[[A-Z]+\]|"@level":"\w+"/g)?.sort();

  it.each(possible(HEIRS).filter(([what]) => /user|container/.test(what)))(
    "on standard error has the same lines below a script that %s",
    async (_, heir) => {
      const { bare, traced } = await compare("terraform", heir, byScript, { env: { TF_LOG: "info" } });
      expect(levels(bare)).toContain("[INFO]");
      expect(levels(traced)).toEqual(levels(bare));
    },
  );

  it("has the lines of a provisioner's Terraform once, at that level", async () => {
    const log = path.join(scratchDirectory(), "mine.log");
    const env = { TF_LOG: "info", TF_LOG_PATH: log };
    await compare("terraform", "$TOOL $plan", byProvisioner("terraform"), { env });
    const text = readIn(path.dirname(log), "mine.log");
    // One of each without tfwalk, and one with it.
    expect(
      text
        .match(/CLI command args: \S+"\w+/g)
        .map((line) => line.split('"')[1])
        .sort(),
    ).toEqual(["apply", "apply", "plan", "plan"]);
    expect(text).not.toMatch(/\[(TRACE|DEBUG)\]/);
  });
});

describeWith(["terraform"], "a wrapped script", () => {
  it.runIf(isRoot)("that changes user can still start what TG_TF_PATH names", async () => {
    const place = await compare("terraform", `${AS_NOBODY} $TG_TF_PATH $plan`, byScript, {
      wrap:
        ({ wrapped, at }) =>
        (command) =>
          wrapped(command, { TG_TF_PATH: at("bin/terraform") }),
      env: { TG_TF_PATH: "terraform" },
    });
    expect(place.traced).toEqual(place.bare);
  });

  it.each([
    ["says so", "sleep 600 &"],
    ["has written its title over its variables", `perl -e '$0 = "worker"; open F, ">../ready"; sleep 600' &`],
  ])("frees no name that it gave to a process left behind, which %s", async (_, start) => {
    const { root, at, wrapped } = site("terraform");
    const script = `cd inner; exec >/dev/null 2>&1; ${start} echo $! "$TF_TEMP_LOG_PATH" >../left
      ${start.includes("ready") ? "until [ -e ../ready ]; do sleep 0.05; done" : ""}`;
    await wrapped(["bash", "-c", script]);
    const [pid, log] = readIn(root, "left").trim().split(" ");
    onTestFinished(() => void process.kill(Number(pid)));
    expect(readdirSync(at("tmp"))).toEqual([expect.stringMatching(/-shims$/)]);
    expect(realpathSync(log)).toBe("/dev/null");
  });

  it("gets a shim for a name with a version in it", async () => {
    const { root, at, wrapped } = site("terraform");
    symlinkSync("terraform", at("bin/terraform1.15.5"));
    await wrapped(["bash", "-c", "terraform1.15.5 -chdir=inner plan -var password=x"]);
    expect(runsOf(tracedIn(root)).map((run) => run.attributes["process.exit.code"])).toEqual([0]);
  });

  it("may set variables that tfwalk's runtime cannot start with", async () => {
    const { root, bare, traced } = await compare(
      "terraform",
      "NODE_OPTIONS=--no-such-flag BUN_BE_BUN=1 $TOOL $plan",
      byScript,
    );
    expect([traced, runsOf(tracedIn(root)).length]).toEqual([bare, 1]);
  });

  it("leaves its shims to a process in the background, and a later run removes them", async () => {
    const { at, wrapped } = await compare("terraform", HEIRS["goes on in the background"], byScript);
    expect(readdirSync(at("tmp"))).toEqual([expect.stringMatching(/-shims$/)]);
    await expect.poll(() => wrapped(["true"]).then(() => readdirSync(at("tmp"))), { timeout: 30_000 }).toEqual([]);
  });
});

describeWith(["terraform", "terraform-0.13"], "a script named terraform", () => {
  async function launch(tool, files = {}, line = `exec ${program(tool)} "$@"`, env = {}, next = "/usr/bin") {
    const cwd = scratchDirectory();
    writeFiles(cwd, { "main.tf": "", "bin/terraform": `#!/bin/sh\necho >>started\n${line}\n`, ...files });
    chmodSync(path.join(cwd, "bin/terraform"), 0o755);
    const flags = ["--out", "trace.jsonl", "--keep-log", "kept.log"];
    const result = await tfwalk(["run", ...flags, "--", "terraform", "plan"], {
      cwd,
      env: { PATH: `${cwd}/bin:${next}:/usr/bin:/bin`, ...env },
    });
    expect([result.exitCode, readIn(cwd, "started")]).toEqual([0, "\n"]);
    return { cwd, stderr: result.stderr };
  }

  it.each([
    ["terraform", {}, "1.15.5"],
    ["terraform", { ".terraform-version": "0.13.7\n" }, "1.15.5"],
    ["terraform-0.13", { ".terraform-version": "0.13.7\n" }, "0.13.7"],
    ["terraform-0.13", { ".tool-versions": "nodejs 22\nterraform 0.13.7\n" }, "0.13.7"],
  ])("is started once, and its %s is traced beside %j", async (tool, files, version) => {
    const { cwd } = await launch(tool, files);
    expect(runsOf(tracedIn(cwd)).map((run) => run.attributes["terraform.version"])).toEqual([version]);
  });

  it.each(["bash -c 'type -ap terraform'", `bash -c 'ty''pe -ap terraform'`])(
    "is started once though it starts the second of its name that %s lists",
    async (list) => {
      const real = path.dirname(program("terraform"));
      const line = `[ $(wc -l <started) = 1 ] || exit 9; sleep 0.3; exec "$(${list} | sed -n 2p)" "$@"`;
      const { cwd } = await launch("terraform", {}, line, {}, real);
      expect(runsOf(tracedIn(cwd))).toHaveLength(1);
    },
  );

  it("is said to be untraced where nothing tells that it starts an old version", async () => {
    expect((await launch("terraform-0.13")).stderr).toMatch(/^tfwalk: nothing to trace: .* up to 1\.0.*$/);
  });

  it("still writes the user's log then", async () => {
    const { cwd } = await launch("terraform-0.13", {}, undefined, { TF_LOG: "trace", TF_LOG_PATH: "mine.log" });
    expect(readIn(cwd, "mine.log")).toContain("Terraform version: 0.13.7");
  });

  it("may pass on TF_LOG alone, as into a container", async () => {
    const line = `exec env -i CHECKPOINT_DISABLE=1 HOME=$HOME TF_LOG=$TF_LOG ${program("terraform")} "$@"`;
    expect((await launch("terraform", {}, line)).stderr).toMatch(/^tfwalk: nothing to trace.*$/);
  });

  itWith(["tofu"], "is told from the program itself, whatever that is called", async () => {
    const { kindOf } = await import("../services/wrapper/src/program-kind.ts");
    const directory = scratchDirectory();
    symlinkSync(program("terraform-0.13"), path.join(directory, "tf"));
    symlinkSync(process.execPath, path.join(directory, "terraform"));
    const commands = [program("terraform"), program("tofu"), "tf", "terraform", process.execPath];
    expect(commands.map((command) => kindOf(command, { PATH: directory }))).toEqual([
      "current",
      "current",
      "old",
      "launcher",
      "script",
    ]);
  });
});
