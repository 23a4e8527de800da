// Arguments, variables and paths that are not UTF-8. Node cannot give a child those, so bash does.
import { mkdirSync, readdirSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { describeWith, program } from "./support/programs.ts";
import { runsOf } from "./support/spans.ts";
import { isolatedEnv, scratchDirectory, tfwalkCommand, writeFiles } from "./support/workspace.ts";
import { QUICK_APPLY, tracedIn } from "./support/wrapping.ts";

const EVERY_BYTE = `$'${Array.from({ length: 255 }, (_, at) => `\\x${(at + 1).toString(16).padStart(2, "0")}`).join("")}\\n'`;

const WAYS = {
  "tfwalk run": "$TFWALK run --quiet --",
  "a shim of tfwalk run": "$TFWALK run --quiet -- env",
  "a lasting shim": 'env PATH="$HOME/shims:$PATH"',
};

function bashIn(cwd) {
  mkdirSync(path.join(cwd, "tmp"));
  const env = { TFWALK: tfwalkCommand.join(" "), TFWALK_OUT: `${cwd}/trace.jsonl`, TMPDIR: `${cwd}/tmp` };
  return (script) =>
    execa("bash", ["-c", script], { cwd, env: isolatedEnv(cwd, env), extendEnv: false, encoding: "latin1" });
}

describe.runIf(process.platform === "linux").each(Object.entries(WAYS))("under %s", (_, prefix) => {
  it("a program gets every byte of its arguments and variables, and its descriptors", async () => {
    const cwd = scratchDirectory();
    writeFiles(cwd, {
      "bin/terraform": `#!${process.execPath}
        const read = (file) => require("node:fs").readFileSync(file, "latin1").split("\\0");
        const variables = read("/proc/self/environ").filter((entry) => /^(TF_VAR|LC_ALL|SHELLOPTS)/.test(entry)).sort();
        const seen = [read("/proc/self/cmdline").slice(2), variables, read(0), read(4)];
        process.stdout.write(JSON.stringify(seen), "latin1");
        process.exitCode = 3;`,
    });
    const bash = bashIn(cwd);
    await bash("chmod +x bin/terraform; PATH=$PWD/bin $TFWALK shims shims");
    const variables = `TF_VAR_a=${EVERY_BYTE} TF_VAR_b-c=$'caf\\xe9' $'TF_VAR_\\xff=é' TF_VAR_d-e=1 LC_ALL=xx_XX SHELLOPTS=errexit`;
    const run = async (way) => {
      const { stdout, stderr } = await bash(`PATH=$PWD/bin:$PATH
        echo in | env ${variables} ${way} terraform plan ${EVERY_BYTE} $'\\xe9' $'\\xe8' "" é$'\\xc3' $'\\uFFFD' 4<<<four; echo " $?"`);
      return { stdout, stderr };
    };
    const bare = await run("");
    expect(bare.stdout).toMatch(/"\xe9","\xe8".*caf\xe9.*four.* 3$/s);
    expect(await run(prefix)).toEqual(bare);
  });

  describeWith(["terraform"], "Terraform", () => {
    it("is traced, and writes the user's log, where its path and its directory are not UTF-8", async () => {
      const cwd = scratchDirectory();
      writeFiles(cwd, { "main.tf": QUICK_APPLY });
      const { stdout, stderr } = await bashIn(cwd)(`set -e
        mkdir $'bin\\xe9' $'work\\xe9'; ln -s ${program("terraform")} $'bin\\xe9'; mv main.tf $'work\\xe9'
        PATH=$PWD/$'bin\\xe9':$PATH; $TFWALK shims shims terraform 2>/dev/null; cd $'work\\xe9'
        TF_LOG=info TF_LOG_PATH=$'my\\xe9.log' ${prefix} terraform apply -auto-approve
        grep -c 'Terraform version' $'my\\xe9.log'`);
      expect([stdout, stderr]).toEqual([expect.stringMatching(/Apply complete.*\n1$/s), ""]);
      expect(runsOf(tracedIn(cwd))).toMatchObject([{ attributes: { "process.exit.code": 0 } }]);
      expect(readdirSync(cwd).filter((name) => name.startsWith("work"))).toHaveLength(1);
    });
  });
});
