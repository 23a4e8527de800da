import { symlinkSync } from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { readConfiguration } from "../../src/config/index.ts";
import { LIMITS } from "../../src/config/limits.ts";
import { block, call, configurationOf, directoryOf, resource } from "./support.ts";

const ESTATE = {
  "main.tf": `terraform {
  backend "s3" { bucket = "hunter2" }
}
# é 😀 resource "null_resource" "comment" {}
provider "aws" {
  alias                       = "far"
  secret_key                  = "hunter2"
  skip_credentials_validation = true
}
provider aws {}
variable "x" {}
output "x" { value = <<-TEXT
  module "text" {}
  TEXT
}
module "a" {
  source     = "./modules/a"
  for_each   = var.x
  depends_on = [null_resource.r["hunter2"]]
}
resource "null_resource" "r" {}
check "up" {
  data "http" "scoped" {}
}
`,
  "modules/a/main.tf": `locals {\n  w = 1\n  x = 2\n}\ndata "http" "x" {}\n${call("b", "../b")}`,
  "modules/b/b.tf": resource("deep"),
};

describe("places", () => {
  it.each([
    ["provider.aws.far", "main.tf:5"],
    ['provider["registry.terraform.io/hashicorp/aws"].far', "main.tf:5"],
    ["provider.aws", "main.tf:10"],
    ["var.x", "main.tf:11"],
    ["output.x (expand)", "main.tf:12"],
    ["module.a", "main.tf:16"],
    ["data.http.scoped", "main.tf:23"],
    ["module.a.local.x", "modules/a/main.tf:3"],
    ["module.a.data.http.x", "modules/a/main.tf:5"],
    ["module.a.module.b", "modules/a/main.tf:6"],
    ['module.a["k.(\\"]"].module.b.null_resource.deep[2] (destroy)', "modules/b/b.tf:1"],
  ])("finds %s", async (address, expected) => {
    const { file, line } = (await configurationOf(ESTATE)).fileLineOf(address);
    expect(`${file}:${line}`).toBe(expected);
  });

  it("gives names and positions, and no other text", async () => {
    const configuration = await configurationOf(ESTATE);
    expect(configuration.gaps).toEqual([]);
    expect(configuration.backend).toEqual({ file: "main.tf", line: 2 });
    const skips = (provider) => configuration.fileLineOfArgument(provider, "skip_credentials_validation") !== undefined;
    expect(["provider.aws.far", "provider.aws", "provider.google"].map(skips)).toEqual([true, false, false]);
    expect(
      configuration.fileLineOf("null_resource.comment") ?? configuration.fileLineOf("module.text"),
    ).toBeUndefined();
    expect(configuration.dependsOn("module.a")).toEqual({
      address: "module.a",
      source: { file: "main.tf", line: 19 },
      targets: ["null_resource.r"],
    });
  });

  it("reads a byte-order mark and CRLF", async () => {
    const configuration = await configurationOf({
      ...ESTATE,
      "main.tf": `\ufeff${ESTATE["main.tf"].replaceAll("\n", "\r\n")}`,
    });
    expect(configuration.fileLineOf("null_resource.r")).toEqual({ file: "main.tf", line: 21 });
  });

  it("applies override files last", async () => {
    const configuration = await configurationOf({
      "a_override.tf": `locals { x = 2 }\n${call("m", "./new")}provider "aws" { skip_region_validation = true }\n`,
      "main.tf": `\n\nlocals { x = 1 }\n${call("m", "./old")}${block('provider "aws"', "skip_metadata_api_check = true")}`,
      "new/main.tf": resource("r"),
    });
    expect(configuration.fileLineOf("local.x")).toEqual({ file: "a_override.tf", line: 1 });
    expect(configuration.fileLineOf("module.m")).toEqual({ file: "main.tf", line: 4 });
    expect(configuration.fileLineOf("module.m.null_resource.r").file).toBe("new/main.tf");
    expect(configuration.fileLineOfArgument("provider.aws", "skip_region_validation").file).toBe("a_override.tf");
    expect(configuration.fileLineOfArgument("provider.aws", "skip_metadata_api_check").file).toBe("main.tf");
  });

  it("prefers a .tofu file for OpenTofu only", async () => {
    const files = { "main.tf": resource("r"), "main.tofu": resource("r"), ".#main.tf": "{{" };
    expect((await configurationOf(files, { tool: "terraform" })).fileLineOf("null_resource.r").file).toBe("main.tf");
    expect((await configurationOf(files, { tool: "opentofu" })).fileLineOf("null_resource.r").file).toBe("main.tofu");
  });

  it.each([undefined, "elsewhere"])("follows init's manifest, with TF_DATA_DIR=%s", async (dataDirectory) => {
    const modules = `${dataDirectory ?? ".terraform"}/modules`;
    const files = {
      "main.tf": call("a", "./a"),
      "a/main.tf": call("vpc", "acme/vpc/aws"),
      [`${modules}/modules.json`]: JSON.stringify({ Modules: [{ Key: "a.vpc", Dir: `${modules}/a.vpc` }] }),
      [`${modules}/a.vpc/main.tf`]: call("sub", "./sub"),
      [`${modules}/a.vpc/sub/main.tf`]: resource("r"),
    };
    const configuration = await configurationOf(files, { dataDirectory });
    expect(configuration.fileLineOf("module.a.module.vpc.module.sub.null_resource.r")).toEqual({
      file: `${modules}/a.vpc/sub/main.tf`,
      line: 1,
      downloaded: true,
    });
  });
});

describe("what cannot be read", () => {
  it("is no configuration if there are no files", async () => {
    expect(await configurationOf({ "README.md": "" })).toBeUndefined();
    expect(await readConfiguration(path.join(directoryOf({}), "missing"))).toBeUndefined();
  });

  it("is named, and the rest is read", async () => {
    const root = directoryOf({
      "broken.tf": 'resource "null_resource" "half" {\n  a = [\n',
      "cdk.tf.json": "{",
      "empty.tf": "",
      "huge.tf": " ".repeat(LIMITS.fileBytes + 1),
      "main.tf": resource("r") + call("far", "acme/far/aws") + call("loop", "./loop"),
    });
    symlinkSync(".", path.join(root, "loop"));
    symlinkSync("self.tf", path.join(root, "self.tf"));
    const configuration = await readConfiguration(root);
    expect(Object.fromEntries(configuration.gaps.map(({ what, reason }) => [what, reason]))).toEqual({
      "broken.tf": "syntax",
      "cdk.tf.json": "syntax",
      "huge.tf": "too_large",
      "self.tf": "unreadable",
      "module.far": "not_installed",
      "module.loop": "cycle",
    });
    expect(configuration.fileLineOf("null_resource.r")).toEqual({ file: "main.tf", line: 1 });
  });

  it("stops at calls that multiply without end", async () => {
    const level = (at) => [`m${at}/main.tf`, call("a", `../m${at + 1}`) + call("b", `../m${at + 1}`)];
    const levels = Object.fromEntries(Array.from({ length: 40 }, (_, at) => level(at)));
    const { gaps } = await configurationOf({ "main.tf": call("a", "./m0"), ...levels, "m40/main.tf": "" });
    expect(new Set(gaps.map(({ reason }) => reason))).toEqual(new Set(["too_many_modules"]));
  });
});

describe("whether it is the log's configuration", () => {
  const here = { address: "null_resource.r[0]", file: "main.tf", line: 21 };
  const gone = { address: "null_resource.gone", file: "more.tf.json", line: 1 };

  it.each([
    ["a resource is where the log says", [here], true],
    ["the log places nothing", [], false],
    ["one has moved", [here, { address: "module.a.data.http.x", file: "modules/a/main.tf", line: 4 }], false],
    ["one is gone", [here, gone], false],
  ])("%s", async (_, logged, expected) => {
    expect((await configurationOf(ESTATE)).matches(logged)).toBe(expected);
  });

  it("does not hold a file that was not read against it", async () => {
    expect((await configurationOf({ ...ESTATE, "more.tf.json": "{" })).matches([here, gone])).toBe(true);
  });
});
