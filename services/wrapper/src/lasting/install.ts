import { chmodSync, lstatSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { isTerraform } from "@tfwalk/host/context/program-output";
import { entryArguments } from "@tfwalk/host/self";
import { isShim, realProgram } from "../find-program.ts";
import { chooseInterpreter } from "../interpreter.ts";
import { namesIn } from "../spool/shim-directory.ts";
import { BEHIND_WRAPPER, type Shim, shimScript, WRAPPER_VARIABLES } from "./script.ts";

export const isShimName = (name: string): boolean =>
  name === path.basename(name) && isTerraform(name) && !/[-_]bin$/.test(name);

/** A shim for a program that is not there would make a tool choose it, or not download it. */
export function namesOnPath(env: NodeJS.ProcessEnv = process.env): string[] {
  const names = (env.PATH ?? "").split(path.delimiter).flatMap(namesIn).filter(isShimName);
  return [...new Set(names)].filter((name) => realProgram(name, env)).sort();
}

function write(shim: Shim): void {
  const { directory, name } = shim;
  // A shell reads a script as it goes, so one that is running must keep its text.
  const draft = path.join(directory, `.${name}.${process.pid}`);
  writeFileSync(draft, shimScript(shim), { flag: "wx" });
  chmodSync(draft, 0o755);
  renameSync(draft, path.join(directory, name));

  const link = path.join(directory, BEHIND_WRAPPER, `${name}-bin`);
  if (!WRAPPER_VARIABLES[name] || lstatSync(link, { throwIfNoEntry: false })) return;
  mkdirSync(path.dirname(link), { recursive: true });
  symlinkSync(`../${name}`, link);
}

/** Writes a shim for each name, or with none given for each that is on PATH. Returns the names. */
export function installLastingShims(directory: string, given: string[]): string[] {
  if (process.platform === "win32") throw new Error("there are no shims for Windows");
  const names = given.length > 0 ? [...new Set(given)] : namesOnPath();
  if (names.length === 0) throw new Error("no terraform or tofu is on PATH. Install it first, or give its name");

  mkdirSync(directory, { recursive: true });
  for (const name of names) {
    const file = path.join(directory, name);
    const existing = lstatSync(file, { throwIfNoEntry: false });
    if (existing && !(existing.isFile() && isShim(file))) {
      throw new Error(`its ${name} is not a shim of tfwalk's. Give the shims a directory of their own`);
    }
  }
  const interpreter = chooseInterpreter(directory);
  const tfwalk = [process.execPath, ...entryArguments];
  for (const name of names) {
    const found = realProgram(name);
    write({ interpreter, directory, name, lastSeen: found && path.resolve(found), tfwalk });
  }
  return names;
}
