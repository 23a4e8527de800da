// Processes that share a log cannot be told apart, and only a parent learns an exit status. So where the command is
// not Terraform itself, stand-ins on PATH start each Terraform with a log of its own.
import { accessSync, constants, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { isTerraform } from "@tfwalk/context/program-output";
import which from "which";
import { behindSetupWrapper } from "./setup-wrapper.ts";
import type { Spool } from "./spool/spool.ts";

const TOOLS = ["terraform", "tofu"];
const TERRAGRUNT_VARIABLES = ["TG_TF_PATH", "TERRAGRUNT_TFPATH"];

export interface ShimConfig {
  spool: string;
  /** Where the wrapped command was started. */
  root: string;
  /** The directory of shims on PATH. */
  bin: string;
  /** A name to find on the rest of PATH, or a path. */
  tool: string;
  /** What tfwalk changed, so that a script's own later changes can be told apart. Null is unset. */
  changed: Record<string, [original: string | null, ours: string | null]>;
}

export const needsShims = (command: string): boolean =>
  !isTerraform(command) || behindSetupWrapper(command, process.env) !== undefined;

/** Terragrunt's flag would beat the variable that names a shim, so it is turned into that variable. */
export function moveTfPathToVariable(
  command: string,
  args: string[],
  env: NodeJS.ProcessEnv,
): [string[], NodeJS.ProcessEnv] {
  const at = path.basename(command) === "terragrunt" ? args.findIndex((arg) => /^--?tf-path(=|$)/.test(arg)) : -1;
  if (at === -1 || args.slice(0, at).includes("--")) return [args, env];
  const joined = /=(.*)/s.exec(args[at] ?? "")?.[1];
  const tool = joined ?? args[at + 1];
  return tool ? [args.toSpliced(at, joined ? 1 : 2), { ...env, TG_TF_PATH: tool }] : [args, env];
}

/**
 * Returns the further variables that put the shims to use. A shim is run by Node and not by `sh`, which on Debian
 * drops variables such as `TF_VAR_my-name`.
 */
export function installShims(
  spool: Spool,
  shimModule: URL,
  env: NodeJS.ProcessEnv,
  logOverrides: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  if (process.platform === "win32") return {};
  const bin = path.join(spool.directory, "bin");
  // A `#!` line has little room and no quoting, and Node's own path may need both.
  // The link is hidden from Terragrunt, which would copy all of Node with a unit that has TMPDIR inside it.
  const node = path.join(spool.directory, ".bin", "node");
  if (/[\s:]/.test(node) || node.length > 120) throw new Error(`${spool.directory} cannot be named in a #! line`);
  mkdirSync(path.dirname(node));
  symlinkSync(process.execPath, node);

  const shims: { tool: string; file: string }[] = [];
  const overrides: NodeJS.ProcessEnv = {};
  for (const tool of TOOLS.filter((name) => which.sync(name, { nothrow: true }))) {
    const behind = behindSetupWrapper(tool, env);
    const directory = behind ? path.join(spool.directory, behind.variable) : bin;
    if (behind) overrides[behind.variable] = directory;
    shims.push({ tool: behind?.program ?? tool, file: path.join(directory, path.basename(behind?.program ?? tool)) });
  }
  for (const variable of TERRAGRUNT_VARIABLES) {
    const tool = env[variable];
    if (!tool || TOOLS.includes(tool)) continue;
    overrides[variable] = path.join(spool.directory, variable, path.basename(tool));
    shims.push({ tool, file: overrides[variable] });
  }

  const changed: ShimConfig["changed"] = {};
  for (const [name, ours] of Object.entries({ ...logOverrides, ...overrides })) {
    changed[name] = [env[name] ?? null, ours ?? null];
  }
  for (const { tool, file } of shims) {
    const config: ShimConfig = { spool: spool.directory, root: process.cwd(), bin, tool, changed };
    const call = `import(${JSON.stringify(shimModule)}).then((shim) => shim.runShim(${JSON.stringify(config)}));`;
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, `#!${node}\n${call}\n`, { mode: 0o700 });
    // Fails where the temporary directory is mounted noexec.
    accessSync(file, constants.X_OK);
  }
  return env.PATH ? { ...overrides, PATH: `${bin}${path.delimiter}${env.PATH}` } : overrides;
}
