// Two shapes of 500 resources. Nothing in them waits on an API, so the cost of tracing has nowhere to hide.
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
  "ten layers": { ".": layers(10, 50) },
  "50 modules of ten": {
    ".": repeat(50, (index) => `module "m${index}" {\n  source = "./unit"\n}\n`),
    unit: layers(10, 1),
  },
};

export type Tool = "terraform" | "tofu";

/** A directory that is ready for the plan, and its command. */
export async function preparePlan(tool: Tool, shape: keyof typeof SHAPES, { directory, env }) {
  const cwd = mkdtempSync(path.join(directory, tool));
  for (const [folder, text] of Object.entries(SHAPES[shape])) {
    mkdirSync(path.join(cwd, folder), { recursive: true });
    writeFileSync(path.join(cwd, folder, "main.tf"), PROVIDERS + text);
  }
  await execa(program(tool), ["init", `-plugin-dir=${program("providers")}`], { cwd, env, extendEnv: false });
  return { cwd, plan: [program(tool), "plan", "-input=false"] };
}
