// What only the executable can get wrong. Every other suite runs against it too, where TFWALK_BIN names it.
import { createHash } from "node:crypto";
import { copyFileSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import which from "which";
import { executable, tfwalkScript } from "./support/built.ts";
import { describeWith, program } from "./support/programs.ts";
import { startServe } from "./support/serve.ts";
import { isolatedEnv, scratchDirectory, writeFiles } from "./support/workspace.ts";
import { configuration } from "./support/wrapping.ts";

const SLOW_APPLY = 'resource "terraform_data" "slow" {\n  provisioner "local-exec" { command = "sleep 1" }\n}';

/** A copy of the executable, on a PATH that has only it, Terraform and `sleep`. */
function withNoNode(cwd, variables = {}) {
  const bin = scratchDirectory();
  copyFileSync(executable, `${bin}/tfwalk`);
  for (const file of [program("terraform"), which.sync("sleep")]) symlinkSync(file, `${bin}/${path.basename(file)}`);
  const env = isolatedEnv(cwd, { PATH: bin, ...variables });
  return { bin, env, start: execa({ cwd, env, extendEnv: false }) };
}

describeWith(["terraform"], "the executable", () => {
  it("traces, stores and explains a run, with the grammar and the page that it holds", async () => {
    const cwd = configuration(SLOW_APPLY);
    const { start } = withNoNode(cwd);
    expect((await start`tfwalk run -- terraform apply -auto-approve`).stderr).not.toContain("warning");
    expect((await start`tfwalk report`).stdout).toMatch(/terraform_data\.slow took .* main\.tf:1/);
    expect((await start`tfwalk report --html -`).stdout).toMatch(/^<!doctype html>.*terraform_data\.slow/is);

    const server = await startServe([], { home: cwd });
    onTestFinished(() => server.kill());
    expect((await server.json("/api/runs")).runs).toHaveLength(1);
    expect((await server.get("/page.js")).status).toBe(200);
  });

  it("shares a history with the package", async () => {
    const cwd = configuration(SLOW_APPLY);
    const { start } = withNoNode(cwd);
    const inPackage = [process.execPath, tfwalkScript];
    await start`tfwalk run -- terraform plan`;
    await start`${inPackage} run -- terraform apply -auto-approve`;
    const { stdout } = await start`tfwalk runs --json`;
    expect(JSON.parse(stdout).runs).toHaveLength(2);
    expect((await start`${inPackage} runs --json`).stdout).toBe(stdout);
    for (const { id } of JSON.parse(stdout).runs) {
      expect((await start`tfwalk report ${id} --json`).stdout).toBe(
        (await start`${inPackage} report ${id} --json`).stdout,
      );
    }
  });

  it("writes shims that trace, and that start Terraform alone once it has gone", async () => {
    const cwd = configuration(SLOW_APPLY);
    const { start, bin } = withNoNode(cwd);
    await start`tfwalk shims shims`;
    await start`shims/terraform plan`;
    expect(JSON.parse((await start`tfwalk runs --json`).stdout).runs).toHaveLength(1);
    writeFiles(cwd, { "as-shim.js": 'console.log("ready")' });
    expect((await start({ env: { BUN_BE_BUN: "1" } })`shims/terraform plan`).stdout).toContain("1 to add");
    await execa`rm ${bin}/tfwalk`;
    expect(await start`shims/terraform plan`).toMatchObject({
      stdout: expect.stringContaining("1 to add"),
      stderr: "",
    });
  });

  it("takes no setting and no code from the working directory", async () => {
    const cwd = configuration('variable "from" { default = "nowhere" }\noutput "from" { value = var.from }');
    const planted = 'require("node:fs").writeFileSync(process.env.HOME + "/planted-ran", "");';
    const variables = "TF_VAR_from=dotenv\nTFWALK_OUT=dotenv.jsonl\n";
    writeFiles(cwd, {
      ...Object.fromEntries([".env", ".env.local", ".env.production", ".env.development"].map((it) => [it, variables])),
      "planted.cjs": planted,
      "empty.log": "",
      "bunfig.toml": 'preload = ["./planted.cjs"]',
      "package.json": "not JSON",
      "tsconfig.json": "not JSON",
      // What the bundled packages look for, and do without.
      ...Object.fromEntries(
        ["pg-native", "picomatch", "supports-color"].map((it) => [`node_modules/${it}/index.js`, planted]),
      ),
    });
    const { start } = withNoNode(cwd);
    expect((await start`tfwalk run -- terraform plan -no-color`).stdout).toContain('from = "nowhere"');
    await expect(start`tfwalk tail --once ${"*.log"}`).rejects.toThrow("No Terraform run is in *.log");
    expect(["planted-ran", "dotenv.jsonl"].filter((file) => existsSync(path.join(cwd, file)))).toEqual([]);
  });

  it("comes with its sum, and the notices of its runtime and its packages", () => {
    const beside = (file) => readFileSync(path.join(path.dirname(executable), file), "utf8");
    const sum = createHash("sha256").update(readFileSync(executable)).digest("hex");
    expect(beside("SHA256SUMS")).toContain(`${sum}  ${path.basename(executable)}\n`);
    for (const name of ["JavaScriptCore", "kafkajs", "preact", "tree-sitter-hcl"])
      expect(beside("THIRD_PARTY_NOTICES.txt")).toContain(name);
  });
});
