// Scratch directories, the built command, and real Terraform configurations that never leave the machine.
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { tfwalkCommand, tfwalkScript } from "./built.ts";
import { program } from "./programs.ts";
import { removeDirectory } from "./server-process.ts";

export const repositoryRoot = fileURLToPath(new URL("../..", import.meta.url));
export { tfwalkCommand, tfwalkScript };

/** A directory that goes when the current test ends. */
export function scratchDirectory() {
  const directory = mkdtempSync(path.join(tmpdir(), "tfwalk-test-"));
  onTestFinished(() => removeDirectory(directory));
  return directory;
}

/** The whole environment for a child: nothing of the developer's own reaches it but PATH. */
export const isolatedEnv = (home, extra = {}) => ({
  PATH: process.env.PATH,
  HOME: home,
  CHECKPOINT_DISABLE: "1",
  AWS_EC2_METADATA_DISABLED: "true",
  ...extra,
});

/** Starts the built command. The result is awaited for its exit, and never rejects. */
export function tfwalk(args, { cwd = scratchDirectory(), env = {}, ...options } = {}) {
  return execa(tfwalkCommand[0], [...tfwalkCommand.slice(1), ...args], {
    cwd,
    env: isolatedEnv(cwd, env),
    extendEnv: false,
    reject: false,
    ...options,
  });
}

export function writeFiles(directory, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
    writeFileSync(path.join(directory, name), text);
  }
}

/** OpenTofu would look for a bare provider name in its own registry, so each is given its full address. */
export const requiredProviders = (...names) =>
  `terraform {\n  required_providers {\n${names.map((name) => `    ${name} = { source = "registry.terraform.io/hashicorp/${name}" }\n`).join("")}  }\n}\n`;

/** Writes a configuration to a scratch directory and initialises it from the local providers. */
export async function initialisedConfiguration(
  files,
  { tool = "terraform", pluginDirectory = program("providers") } = {},
) {
  const directory = scratchDirectory();
  writeFiles(directory, files);
  await execa(program(tool), ["init", "-input=false", `-plugin-dir=${pluginDirectory}`], {
    cwd: directory,
    env: isolatedEnv(directory),
    extendEnv: false,
  });
  return directory;
}
