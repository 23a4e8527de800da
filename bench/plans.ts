// The plans that are timed. Nothing in them waits on a remote API, so the cost of tracing has nowhere to hide.
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import path from "node:path";
import { execa } from "execa";
import { program } from "../test/support/find-program.ts";

const PROVIDERS =
  'terraform {\n  required_providers {\n    null = { source = "registry.terraform.io/hashicorp/null" }\n  }\n}\n';

const repeat = (count: number, text: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => text(index)).join("");

const layers = (depth: number, width: number): string =>
  repeat(depth * width, (index) => {
    const after = index < width ? '"first"' : `null_resource.r${index - width}.id`;
    return `resource "null_resource" "r${index}" {\n  triggers = { after = ${after} }\n}\n`;
  });

export const SHAPES = {
  "ten layers": { ".": PROVIDERS + layers(10, 50) },
  "50 modules of ten": {
    ".": repeat(50, (index) => `module "m${index}" {\n  source = "./unit"\n}\n`),
    unit: PROVIDERS + layers(10, 1),
  },
};

/** Its plan reads each resource from the stand-in at `endpoint`, once they have been applied. */
export const awsParameters = (count: number, endpoint: string): string => `provider "aws" {
  region                  = "eu-west-1"
  access_key              = "stand-in"
  secret_key              = "stand-in"
  skip_metadata_api_check = true
  endpoints {
    ssm = "${endpoint}"
    sts = "${endpoint}"
  }
}

resource "aws_ssm_parameter" "setting" {
  count = ${count}
  name  = "/shop/setting/\${count.index}"
  type  = "String"
  value = "value \${count.index}"
}
`;

export type Tool = "terraform" | "tofu";

/** A directory that is ready for the plan, and its command. `modules` has the text of each folder. */
export async function preparePlan(tool: Tool, modules: Record<string, string>, { directory, env }) {
  const cwd = mkdtempSync(path.join(directory, tool));
  for (const [folder, text] of Object.entries(modules)) {
    mkdirSync(path.join(cwd, folder), { recursive: true });
    writeFileSync(path.join(cwd, folder, "main.tf"), text);
  }
  await execa(program(tool), ["init", `-plugin-dir=${program("providers")}`], { cwd, env, extendEnv: false });
  return { cwd, plan: [program(tool), "plan", "-input=false"] };
}
