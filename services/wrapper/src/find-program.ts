import { accessSync, constants, readFileSync, statSync } from "node:fs";
import path from "node:path";
import which from "which";
import { MARK } from "./lasting/script.ts";
import { toBytes } from "./raw-bytes.ts";
import { RUN_MARK } from "./shim-script.ts";

/** Far above any shim, and far below any Terraform. */
const MAX_SCRIPT_BYTES = 2 ** 18;

function isProgram(file: string): boolean {
  try {
    accessSync(toBytes(file), constants.X_OK);
    return statSync(toBytes(file)).isFile();
  } catch {
    return false;
  }
}

/** Each program that this command could mean, in the order of PATH. `which` cannot find a path that is not UTF-8. */
export function findPrograms(command: string, env: NodeJS.ProcessEnv): string[] {
  if (process.platform === "win32") return [...(which.sync(command, { all: true, nothrow: true }) ?? [])];
  const places = env.PATH?.split(path.delimiter) ?? [];
  return (command.includes("/") ? [command] : places.map((place) => `${place || "."}/${command}`)).filter(isProgram);
}

/** Undefined for a large file, or one that can only be executed. */
export function scriptText(file: string): string | undefined {
  try {
    return statSync(toBytes(file)).size < MAX_SCRIPT_BYTES ? readFileSync(toBytes(file), "utf8") : undefined;
  } catch {
    return undefined;
  }
}

export const isShim = (file: string): boolean => [MARK, RUN_MARK].includes(scriptText(file)?.split("\n", 2)[1] ?? "");

/** The program that this command starts. Behind a shim that is the next of its name on PATH, or else the first. */
export function realProgram(command: string, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const [found] = findPrograms(command, env);
  if (!found || !isShim(found)) return found;
  const all = findPrograms(path.basename(found), env);
  return [...all.slice(all.indexOf(found) + 1), ...all].find((file) => !isShim(file));
}
