// The log of a real apply of many resources. It is too large for the repository, so it is recorded once on each machine.
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { execa } from "execa";
import { program, toolsDirectory } from "./find-program.ts";
import { temporaryDirectory } from "./server-process.ts";

const PER_MODULE = 10;
const PROVIDERS =
  'terraform {\n  required_providers {\n    null = { source = "registry.terraform.io/hashicorp/null" }\n  }\n}\n';

const repeat = (count, text) => Array.from({ length: count }, (_, index) => text(index)).join("");

/** Each resource is needed by two more. */
const unit = `${PROVIDERS}variable "name" {}
variable "upstream" {}
locals { name = upper(var.name) }
output "id" { value = null_resource.r${PER_MODULE - 1}.id }
${repeat(PER_MODULE, (index) => {
  const after = index === 0 ? "var.upstream" : `null_resource.r${Math.floor((index - 1) / 2)}.id`;
  return `resource "null_resource" "r${index}" {\n  triggers = { name = local.name, after = ${after} }\n}\n`;
})}`;

/** Each module is needed by four more. */
const root = (modules) =>
  repeat(modules, (index) => {
    const upstream = index === 0 ? '"first"' : `module.m${Math.floor((index - 1) / 4)}.id`;
    return `module "m${index}" {\n  source = "./unit"\n  name = "m${index}"\n  upstream = ${upstream}\n}\n`;
  });

async function record(resources, file) {
  const cwd = temporaryDirectory("estate");
  const partial = `${file}.${process.pid}`;
  try {
    await mkdir(path.join(cwd, "unit"));
    await writeFile(path.join(cwd, "unit/main.tf"), unit);
    await writeFile(path.join(cwd, "main.tf"), root(resources / PER_MODULE));
    const env = { HOME: cwd, TZ: "UTC", CHECKPOINT_DISABLE: "1" };
    const terraform = (args, more = {}) =>
      execa(program("terraform"), args, { cwd, env: { ...env, ...more }, extendEnv: false, stdout: "ignore" });
    await terraform(["init", `-plugin-dir=${program("providers")}`]);
    await terraform(["apply", "-auto-approve", "-no-color"], { TF_LOG: "trace", TF_LOG_PATH: "apply.log" });
    await mkdir(path.dirname(file), { recursive: true });
    await pipeline(createReadStream(path.join(cwd, "apply.log")), createGzip(), createWriteStream(partial));
    await rename(partial, file);
  } finally {
    await rm(cwd, { recursive: true, force: true });
    await rm(partial, { force: true });
  }
}

/** The path of the gzipped log. It needs `terraform` and `providers`; 300 resources take seconds, and 3,000 minutes. */
export async function estateLog(resources: number): Promise<string> {
  const file = path.join(toolsDirectory, "logs", `apply-${resources}.log.gz`);
  if (!existsSync(file)) {
    process.stderr.write(`Recording an apply of ${resources} resources, once, to ${file}\n`);
    await record(resources, file);
  }
  return file;
}
