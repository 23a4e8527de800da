import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { describeWith, itWith, program } from "./support/programs.ts";
import { initialisedConfiguration, requiredProviders, tfwalk, writeFiles } from "./support/workspace.ts";
import { configuration, pathWith, readIn, wrap } from "./support/wrapping.ts";

/** The provider refuses the key before it makes any request. */
const VPN = `${requiredProviders("aws")}
provider "aws" {
  region                      = "eu-west-1"
  access_key                  = "unused"
  secret_key                  = "unused"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  skip_metadata_api_check     = true
}
variable "psk" { sensitive = true }
resource "aws_vpn_connection" "office" {
  customer_gateway_id   = "cgw-1"
  type                  = "ipsec.1"
  vpn_gateway_id        = "vgw-1"
  tunnel1_preshared_key = var.psk
}`;

const USERS = `
resource "terraform_data" "user" {
  for_each = toset(["ann@example.com"])
}`;

const keysIn = (text) => [...new Set(text.match(/(?<=\[\\?"#)\w{12}/g))];

async function everyView(cwd, ...source) {
  const formats = [["--markdown"], ["--json"], ["--html", "-"], ["--annotations", "github"]];
  const reports = await Promise.all(formats.map((format) => tfwalk(["report", ...source, ...format], { cwd })));
  return reports.map(({ stdout }) => stdout).join("\n");
}

describeWith(["terraform"], "with no flags", () => {
  itWith(["providers"], "a provider's error leaves without the value that it quotes", async () => {
    const cwd = await initialisedConfiguration({ "main.tf": VPN, "terraform.tfvars": 'psk = "hunter2"' });
    const { stderr } = await wrap(cwd, [program("terraform"), "plan"], { flags: ["--keep-log", "tf.log"] });
    const readable = "expected length of tunnel1_preshared_key to be in the range (8 - 64), got ***";
    expect(readIn(cwd, "tf.log")).toContain("got hunter2");

    const left = [
      readIn(cwd, "trace.jsonl"),
      stderr.replace(/^(?!tfwalk:).*$/gm, ""),
      await everyView(cwd),
      (await tfwalk(["runs", "--json"], { cwd })).stdout,
      await everyView(cwd, "tf.log"),
    ];
    for (const text of left) {
      expect(text).toContain(readable);
      expect(text).not.toContain("hunter2");
    }
  });

  it.each([
    ["itself", "terraform plan", { "terraform.tfvars": 'phrase = "open the gate"' }],
    ["through a script", "terraform plan -var-file=given.vars; true", { "given.vars": 'phrase = "open the gate"' }],
    [
      "by TF_CLI_ARGS",
      `TF_CLI_ARGS_plan='-var-file="a b.vars"' terraform plan; true`,
      { "a b.vars": 'phrase = "open the gate"' },
    ],
  ])("run knows a sensitive value of a file that Terraform is given %s", async (_, line, files) => {
    const cwd = configuration(`
variable "phrase" { sensitive = true }
resource "terraform_data" "gate" { for_each = toset([nonsensitive(var.phrase)]) }`);
    writeFiles(cwd, files);
    const command = line.includes(";") ? ["sh", "-c", line] : line.split(" ");
    await wrap(cwd, command, { env: { PATH: pathWith("terraform") } });
    expect(keysIn(readIn(cwd, "trace.jsonl"))).toHaveLength(1);
    expect(readIn(cwd, "trace.jsonl")).not.toContain("open the gate");
  });

  it("run leaves a pipe of variables to Terraform", async () => {
    const cwd = configuration(
      'variable "phrase" { sensitive = true }\noutput "length" { value = nonsensitive(length(var.phrase)) }',
    );
    const script = `terraform plan -input=false -no-color -var-file=<(sleep 1; echo 'phrase = "open the gate"')`;
    const { stdout, exitCode } = await wrap(cwd, ["bash", "-c", script], { env: { PATH: pathWith("terraform") } });
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining("length = 13")]);
  });

  it("every command hides a key behind the state directory's salt", async () => {
    const cwd = configuration(USERS);
    await wrap(cwd, [program("terraform"), "plan"], { flags: ["--keep-log", "tf.log"] });
    const [key] = keysIn(readIn(cwd, "trace.jsonl"));
    expect(createHash("sha256").update("ann@example.com").digest("hex")).not.toContain(key);

    const keysOf = async (...args) => keysIn((await tfwalk(args, { cwd })).stdout);
    expect(await keysOf("trace", "tf.log", "--out", "-")).toEqual([key]);
    expect(await keysOf("tail", "tf.log", "--once", "--out", "-")).toEqual([key]);
    expect(await keysOf("trace", "tf.log", "--out", "-", "--state", "other")).toEqual([expect.not.stringMatching(key)]);
    const { stdout } = await tfwalk(["report", "tf.log", "--lines", `terraform_data.user["#${key}"]`], { cwd });
    expect(stdout).toContain("ann@example.com");
    const salt = readIn(cwd, ".local/state/tfwalk/salt").trim();
    expect(readFileSync(path.join(cwd, ".local/state/tfwalk/history/runs.db")).includes(salt)).toBe(false);
  });
});
