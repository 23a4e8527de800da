// What a process may be called. Its arguments and its title can hold anything, so a name must be that of a real file.
import { readlinkSync, realpathSync, statSync } from "node:fs";
import path from "node:path";
import { isShell } from "@tfwalk/model";
import { orNothing, readText } from "./proc.ts";

export interface Naming {
  program: string;
  script?: string;
  /** Its program's file. */
  file: string;
  /** For telling Terraform's own helpers from other children. They never leave. */
  args: string[];
}

const INTERPRETER = /^(?:python|pypy|node|nodejs|ruby|perl|php|pwsh|lua|tclsh|bun|deno|java)[\d.]*$/;
/** Flags that take no value and leave the script to be the next word. After any other, that word may be anything. */
const SHELL_FLAG = /^(?:-[euvxlf]+o?|-o|--|--norc|--noprofile|--posix|pipefail|errexit|nounset|xtrace)$/;
const INTERPRETER_FLAG = /^(?:-[uBEIOsSwT]+|--|-jar|-File|-NoProfile|-NonInteractive|--[\w-]+=.*)$/;
const COMMAND_LENGTH = 15;

const isFile = (pid: number, file: string): boolean =>
  orNothing(() => statSync(path.isAbsolute(file) ? file : `/proc/${pid}/cwd/${file}`).isFile()) ?? false;

/** `sh` and `python3` are links to `dash` and `python3.11`. */
function isNameOf(file: string, called: string): boolean {
  const directories = [path.dirname(file), ...(process.env.PATH ?? "").split(path.delimiter)];
  const places = path.isAbsolute(called) ? [called] : directories.map((each) => path.join(each, path.basename(called)));
  return places.some((place) => orNothing(() => realpathSync.native(place)) === file);
}

function scriptOf(pid: number, program: string, args: string[], command: string): string | undefined {
  // The kernel names a process for the script whose first line started it, and gives that as an argument.
  const started = args.slice(0, 2).find((arg) => path.basename(arg).slice(0, COMMAND_LENGTH) === command);
  if (started && command !== program.slice(0, COMMAND_LENGTH) && isFile(pid, started)) return started;
  const flag = isShell(program) ? SHELL_FLAG : INTERPRETER.test(program) ? INTERPRETER_FLAG : undefined;
  const operand = flag && args.find((arg) => !flag.test(arg));
  return operand && !operand.startsWith("-") && isFile(pid, operand) ? operand : undefined;
}

/** `command` is the name in its `stat`. */
export function nameProcess(pid: number, command: string): Naming | undefined {
  const file = orNothing(() => readlinkSync(`/proc/${pid}/exe`))?.replace(/ \(deleted\)$/, "");
  if (!file) return undefined;
  const [called = "", ...args] = (readText(`/proc/${pid}/cmdline`) ?? "").replace(/\0$/, "").split("\0");
  const program = path.basename(called && isNameOf(file, called) ? called : file);
  const script = scriptOf(pid, program, args, command);
  return { program, script: script && path.basename(script), file, args };
}
