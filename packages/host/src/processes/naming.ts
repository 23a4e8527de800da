// What a process may be called. Its arguments and its title can hold anything, so a name must be that of a real file.
import { readlinkSync } from "node:fs";
import path from "node:path";
import { isShell } from "@tfwalk/model";
import { isFile } from "./is-file.ts";
import { orNothing, readText, type Stat } from "./proc.ts";

export interface Naming {
  program: string;
  /** Its program's file. */
  file: string;
  /** For telling Terraform's own helpers from other children. They never leave. */
  args: string[];
}

const INTERPRETER = /^(?:python|pypy|node|nodejs|ruby|perl|php|pwsh|lua|tclsh|bun|deno|java)[\d.]*$/;
/** Flags that take no value and leave the script to be the next word. After any other, that word may be anything. */
const SHELL_FLAG = /^(?:-[euvxlf]+o?|-o|--|--norc|--noprofile|--posix|pipefail|errexit|nounset|xtrace)$/;
const INTERPRETER_FLAG = /^(?:-[uBEIOsSwT]+|--|-jar|-File|-NoProfile|-NonInteractive|--[\w-]+=.*)$/;
/** One file that is many programs, by the name that it is called by. */
const MULTI_CALL = /^(?:busybox|toybox|coreutils)$/;
const COMMAND_LENGTH = 15;

/** `sh` and `python3` are links to `dash` and `python3.11`. The kernel takes `command` from the link's name. */
function programOf(file: string, called: string, command: string): string {
  if (MULTI_CALL.test(file)) return called === command || isShell(called) ? called : file;
  const isShorter = file.startsWith(called) && (called === command || /^[\d.]+$/.test(file.slice(called.length)));
  return called && (isShorter || (isShell(called) && isShell(file))) ? called : file;
}

/** `command` is the name in its `stat`. */
export function nameProcess(pid: number, command: string): Naming | undefined {
  const file = orNothing(() => readlinkSync(`/proc/${pid}/exe`))?.replace(/ \(deleted\)$/, "");
  if (!file) return undefined;
  const [called = "", ...args] = (readText(`/proc/${pid}/cmdline`) ?? "").replace(/\0$/, "").split("\0");
  return { program: programOf(path.basename(file), path.basename(called), command), file, args };
}

function operandOf({ program, args }: Naming, command: string): string | undefined {
  // The kernel names a process for the script whose first line started it, and gives that as an argument.
  const started =
    command !== program.slice(0, COMMAND_LENGTH) &&
    args.slice(0, 2).find((arg) => path.basename(arg).slice(0, COMMAND_LENGTH) === command);
  const flag = isShell(program) ? SHELL_FLAG : INTERPRETER.test(program) ? INTERPRETER_FLAG : undefined;
  const operand = started || (flag && args.find((arg) => !flag.test(arg)));
  return operand && !operand.startsWith("-") ? operand : undefined;
}

/** Many scripts begin with `cd`, so the path is also tried from the directory of the process's parent. */
export async function scriptOf(naming: Naming, { command, parent }: Stat, pid: number): Promise<string | undefined> {
  const operand = operandOf(naming, command);
  if (!operand) return undefined;
  const places = path.isAbsolute(operand) ? [operand] : [pid, parent].map((each) => `/proc/${each}/cwd/${operand}`);
  return (await Promise.all(places.map(isFile))).includes(true) ? path.basename(operand) : undefined;
}
