// Node can give a child only UTF-8. Anything else goes by way of a shell, which reads it from a pipe and then becomes
// the child, with the same pid.
import { type ChildProcess, spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { hasRawBytes, toBytes } from "./raw-bytes.ts";
import { findBash, quote } from "./shell.ts";

export interface Launch {
  command: string;
  /** The name by which the user called it, where `command` is what that led to. */
  argv0?: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  stdio: ("inherit" | "ignore" | number)[];
}

/** A shell sets these for itself, or acts on them. `env` sets them after it. */
const SHELLS_OWN = ["PWD", "OLDPWD", "SHLVL", "_", "LC_ALL", "IFS", "OPTIND", "PS1", "PS2", "SHELLOPTS", "BASHOPTS"];

function spawnByShell({ command, args, env, stdio }: Launch): ChildProcess {
  const bash = findBash();
  // Others can read the arguments of `env`, so it gets only the variables that have no other way.
  const [inherited, exported, byEnv]: [NodeJS.ProcessEnv, string[], string[]] = [{ LC_ALL: "C" }, [], []];
  for (const [name, value] of Object.entries(env)) {
    if (value === undefined) continue;
    const variable = `${name}=${value}`;
    const isShellName = /^[a-z_]\w*$/i.test(name);
    if (SHELLS_OWN.includes(name) || (!isShellName && (!bash || hasRawBytes(variable)))) byEnv.push(variable);
    else if (hasRawBytes(value)) exported.push(`export ${quote(variable)}`);
    else inherited[name] = value;
  }
  // `env` would take a program with "=" in its path for one more variable.
  const program = command.includes("=") ? ["nice", "-n", "0", command] : [command];
  const words = ["/usr/bin/env", ...SHELLS_OWN.flatMap((name) => ["-u", name]), "--", ...byEnv, ...program, ...args];

  const pipe = stdio.includes("ignore") ? stdio.indexOf("ignore") : stdio.length;
  const child = spawn(bash ?? "/bin/sh", [...(bash ? ["-p"] : []), "-c", `eval "$(command -p cat <&${pipe})"`], {
    env: inherited,
    stdio: [...stdio.slice(0, pipe), "pipe", ...stdio.slice(pipe + 1)],
  });
  // In braces, so that nothing is run of a text that was cut short.
  const script = ["{", ...exported, `exec ${words.map(quote).join(" ")} ${pipe}<&-`, "}"].join("\n");
  (child.stdio[pipe] as Writable | undefined)?.on("error", () => {}).end(toBytes(script));
  return child;
}

/** Takes strings that may hold raw bytes. */
export function spawnExactly(launch: Launch): ChildProcess {
  const { command, argv0, args, env, stdio } = launch;
  const texts = [command, ...args, ...Object.entries(env).flat()];
  if (process.platform === "linux" && texts.some((text) => text && hasRawBytes(text))) return spawnByShell(launch);
  return spawn(command, args, { argv0, env, stdio });
}
